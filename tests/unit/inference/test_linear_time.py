"""Text that is built to make a pattern or a loop take quadratic time, at sizes where that would take minutes."""

import re
import signal
from collections import Counter
from contextlib import contextmanager

import pytest

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.formats.glossaries import alternatives
from fairseq_xlm_mnzh.text.conversion.from_cyrillic import cyrillic_pieces
from fairseq_xlm_mnzh.text.conversion.from_traditional import traditional_pieces
from fairseq_xlm_mnzh.text.form.codes import take_codes
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.pipeline import Language
from fairseq_xlm_mnzh.text.protecting.finding import find_protected
from fairseq_xlm_mnzh.text.protecting.slots import protected_spans
from fairseq_xlm_mnzh.text.sentences import shared_out, split_sentences
from fairseq_xlm_mnzh.text.terms.glossary import Glossary
from fairseq_xlm_mnzh.text.tokenising.word_pieces import split_greedily
from fairseq_xlm_mnzh.text.translation_memory import TranslationMemory

SIZE = 40_000  # characters
SECONDS = 10  # of this process's own time, so that a busy machine changes little


@contextmanager
def in_bounded_time():
    def stop(*_):
        pytest.fail(f"This took over {SECONDS} seconds.")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def test_the_bound_stops_a_pattern_that_never_ends(monkeypatch):
    monkeypatch.setitem(globals(), "SECONDS", 0.05)
    with pytest.raises(pytest.fail.Exception, match="took over"), in_bounded_time():
        re.match("(a+)+b", "a" * 100)


UNITS = [
    *("1,", "1 ", "a.", "a@", "/", "www.", "a-b", " -a", "А-1", "1万", "нэг ", "报", "“", "(", "[a](", "`", "{{", "{%"),
    *("<a ", '<a "', "<!--", "<code>", "<b>", "<b>1</b>", "1<sup>", "~~", "* ", "😀", "1) ", "一、", "\u0301", "\xad"),
    *("ᠠ", "ᠠ\u202f", "\u00a0"),
]


@pytest.mark.parametrize("unit", UNITS)
def test_no_stage_takes_quadratic_time(unit):
    line = f"ном ᠨᠣᠮ {unit * (SIZE // len(unit))} ном"
    with in_bounded_time():
        assert "".join(split_sentences(line)) == line
        marked = take_codes(line, brackets="()[]")
        for language in ("mn", "zh"):
            assert all(span.start < span.end for span in find_protected(marked.text, language, copied=marked.copied))
            assert normalize(line, language).startswith("ном")
        assert cyrillic_pieces(line, Counter()) and traditional_pieces(line, Counter())
        assert alternatives(f"{line};")[0].startswith("ном")


@pytest.mark.parametrize("unit", [" ", "<script ", "<style>", "<p a='"])
def test_a_line_is_cut_into_sentences_in_linear_time(unit):
    pipeline = Translator.load().pipeline("mn")
    with in_bounded_time():
        (line,) = pipeline.split_and_preprocess([f"гэрэл асаа. {unit * (4 * SIZE // len(unit))}"])
    assert line.sentences[0].segment.text.strip() == "гэрэл асаа."


def test_many_terms_among_many_numbers_take_linear_time():
    with in_bounded_time():
        text = "ном 1 " * 20_000
        spans = protected_spans(text, Glossary([("ном", "书")], Language("mn")), find_protected(text, "mn"))
    assert [span.value for span in spans] == ["书", "1"] * 20_000


def test_a_long_text_is_shared_among_many_cues_in_linear_time():
    with in_bounded_time():
        assert shared_out("ном " * 30_000, [1] * 30_000) == ["ном"] * 30_000


def test_a_long_word_is_cut_into_public_pieces_in_linear_time():
    with in_bounded_time():
        assert len(list(split_greedily(f"▁{'a' * 10_000}{'▁' * SIZE}", {"▁a", "a"}))) == 10_000


def test_entries_that_differ_only_in_a_number_take_linear_time():
    count = 8000
    with in_bounded_time():
        memory = TranslationMemory([(f"{n} файл", f"{n}个文件，第{n + 1}批") for n in range(count)], "mn", "zh")
        found = [memory.translation(f"{n} файл") for n in range(count + 100)]
    assert found == [f"{n}个文件，第{n + 1}批" for n in range(count)] + [None] * 100
