"""Text on which a pattern that backtracks would take hours. Each case takes well under a second."""

import time
from contextlib import suppress

import pytest

from fairseq_xlm_mnzh.corpus.dropped import as_cell
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats.sources import ReadingOptions, parallel_source
from fairseq_xlm_mnzh.scoring.comparison_page import System, comparison_page
from fairseq_xlm_mnzh.training.report.logs import read_log
from packaged_models.bare_form import bare
from packaged_models.corpora import chinese_sentences

LENGTH = 400_000


@pytest.fixture(autouse=True)
def is_quick():
    start = time.process_time()
    yield
    assert time.process_time() - start < 10


@pytest.mark.parametrize(
    ("opening", "unit"),
    [
        *[("", unit) for unit in ("<!-- a -->\n", "<?a?>", "<!DOCTYPE a[]>", " ", '""', '"a"\t', '"\n')],
        *[("<!DOCTYPE a[", "] "), ('["', '" ,'), ("{", " ")],
        *[("<doc><seg>", unit) for unit in ("<![CDATA[", "&a", "</seg ", "</seg><!--", "</seg><doc ")],
        *[("<doc><seg ", unit) for unit in ("a", 'a="', "a ")],
    ],
)
def test_a_corpus_is_read_or_refused(tmp_path, opening, unit):
    path = tmp_path / "corpus.txt"
    path.write_text(f"{opening}{unit * (LENGTH // len(unit))}>\nном\t书\n")
    with suppress(UserError):
        assert all(len(entry.texts) <= 2 for entry in parallel_source(str(path), ReadingOptions(["mn", "zh"])).entries)


@pytest.mark.parametrize("unit", [" ", ".", "(", "1", "ab"])
def test_rows_are_tidied(tmp_path, unit):
    text = f"({unit * (LENGTH // len(unit))}书"
    assert as_cell(text) == bare(text, set()) == text
    (tmp_path / "zh.txt").write_text(f"{text}\n你好（hello）。\n")
    assert chinese_sentences(tmp_path / "zh.txt")[-1] == "你好。"


def test_a_log_is_read(tmp_path):
    (tmp_path / "log").write_text(f"2024-01-01 00:00:00 | INFO | valid | {'a' * LENGTH} | loss 2 | num_updates 3\n")
    assert read_log(tmp_path / "log").validation["loss"] == {3: 2}


def test_two_long_translations_are_compared():
    first, second = System("a", ["书书水" * 3000]), System("b", ["水书" * 4000])
    assert "<mark>" in comparison_page(first, second, [["书"]], None, "zh", [])
