"""Writing suffixes in each convention."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.normalising.suffixes import CONVENTIONS, in_convention
from untidy import UNTIDY_TEXT, script


@pytest.mark.parametrize(
    ("convention", "expected"), [("nnbsp", "har^a_yin"), ("mvs", "har^a^yin"), ("space", "har^a yin")]
)
def test_suffixes_come_out_in_any_convention(convention, expected):
    written = in_convention(script("har^a_yin 1_000"), convention)
    assert written == script(f"{expected} 1_000")
    assert normalize(written, "mn") == script("har^a_yin 1_000")


@given(text=UNTIDY_TEXT, convention=st.sampled_from(list(CONVENTIONS)))
def test_a_convention_changes_nothing_but_connectors(text, convention):
    def without_gaps(line):
        return line.translate(dict.fromkeys(map(ord, CONVENTIONS.values())))

    normalized = normalize(text, "mn")
    assert without_gaps(in_convention(normalized, convention)) == without_gaps(normalized)
