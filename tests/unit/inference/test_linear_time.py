"""Input that would take minutes to translate in quadratic time."""

import pytest

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.text.form.codes import take_codes
from fairseq_xlm_mnzh.text.protecting.finding import find_protected
from fairseq_xlm_mnzh.text.sentences import split_sentences


def test_a_long_run_of_spaces_is_translated_in_linear_time():
    spaced, plain = Translator.load().translate(["гэрэл асаа." + " " * 300_000 + "баярлалаа", "гэрэл асаа. баярлалаа"])
    assert spaced == plain


@pytest.mark.parametrize("unit", ["1,", "a.", "<a ", "`", "{{", "“", "报", "/", "www.", "😀", "* ", "a@", "1 "])
def test_no_pattern_takes_quadratic_time(unit):
    line = unit * 20_000
    assert "".join(split_sentences(line)) == line
    assert all(span.start < span.end for span in find_protected(take_codes(line).text, "zh", "mn"))
