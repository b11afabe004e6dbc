"""Translator's arguments, its manual, and what it imports."""

import re
import sys

import pytest

from fairseq_xlm_mnzh import Translator
from running import COLD, REPOSITORY, run
from variants import MODEL, SOURCES


@pytest.fixture(scope="module")
def stored():
    return Translator.load(MODEL)


def test_a_string_is_one_text(stored):
    text, expected = "\n".join(SOURCES[:2]), stored.translate(SOURCES[:2])
    assert [found.text for found in stored.translate_in_detail(text)] == ["\n".join(expected)]
    assert [found.text for found in stored.translate_lines(text)] == expected


def test_an_unknown_option_is_refused_before_any_line_is_read(stored):
    with pytest.raises(TypeError, match="no option 'beams'"):
        stored.translate_lines(SOURCES, beams=2)


def test_the_manuals_example_prints_what_it_says(capsys):
    page = (REPOSITORY / "docs/python.md").read_text(encoding="utf-8")
    code, printed = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", page, re.DOTALL).groups()
    exec(code, {})
    assert capsys.readouterr().out == printed


def test_translating_and_serving_import_nothing_that_only_training_needs():
    script = (
        "import sys; from fairseq_xlm_mnzh.cli.main import main; import fairseq_xlm_mnzh.server.app;"
        "main(['translate']); print(*sys.modules)"
    )
    translation, modules = run(sys.executable, "-c", script, stdin="打开灯", env=COLD).stdout.splitlines()
    assert "гэр" in translation
    assert not {"fairseq", "omegaconf", "gensim", "matplotlib", "scipy"} & set(modules.split())
