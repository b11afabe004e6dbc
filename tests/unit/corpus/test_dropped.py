"""The cells of dropped.tsv."""

import csv

from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.corpus.dropped import as_cell, from_cell


@given(st.text("=+-@\"'\\ \t\r\nnt1а书"))
def test_any_text_is_one_harmless_cell(text):
    cell = as_cell(text)
    assert from_cell(cell) == text
    assert not cell.lstrip().startswith(tuple('=+-@"'))
    assert next(csv.reader([f"a\t{cell}\tb\n"], csv.excel_tab)) == ["a", cell, "b"]
