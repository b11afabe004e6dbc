"""Which rows the filters drop, and for what reason."""

import pytest

from fairseq_xlm_mnzh.corpus.splitting import drop_duplicates
from fairseq_xlm_mnzh.corpus.staged_corpus import TEST
from fairseq_xlm_mnzh.errors import UserError
from staged_corpora import DIRTY, staged
from untidy import script


def test_each_row_is_dropped_for_its_reason(tmp_path):
    first, second = staged(tmp_path, "a", DIRTY), staged(tmp_path, "b", ["书\tНОМ", "新\tшинэ"])
    drop_duplicates([first, second])
    assert dict(zip(DIRTY, map(first.reason, range(len(first))), strict=True)) == DIRTY
    assert second.dropped_counts() == {"duplicate": 1}


def test_a_reason_can_be_turned_off(tmp_path):
    assert set(staged(tmp_path, "a", DIRTY, keep=["wrong-script"], most_ratio=9).dropped_counts()) == {
        *("empty", "untranslated", "too few columns")
    }


def test_a_test_set_loses_no_row(tmp_path):
    lines = [line for line in DIRTY if "\t" in line]
    test = staged(tmp_path, "a", lines, TEST)
    drop_duplicates([test])
    assert ["\t".join(row) for _, row in test.as_given(test.splits == TEST)] == lines
    assert test.kept_faults == {"empty": 2, "untranslated": 1, "wrong-script": 3, "proportion": 1}
    with pytest.raises(UserError, match="line 11: this row has too few columns"):
        staged(tmp_path, "b", DIRTY, TEST)


def test_a_file_in_menksoft_is_converted_and_counted(tmp_path):
    rows = staged(tmp_path, "a", [script("nom\t书"), "\ue315\ue27b\t一", "\ue2b1\ue289\ue2f3\t书"])
    drop_duplicates([rows])
    assert rows.stats["mn"].repairs == {"Menksoft's private-use codes": 2}
    assert rows.dropped_counts() == {"duplicate": 1}
