"""Sheets, documents, labels and monolingual text."""

import json

import pytest

import toy
from corpus_files import PAIRS, read, tmx, tsv, write, xlsx
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats.sources import ReadingOptions, monolingual_source


def test_all_sheets_with_the_languages_are_read(tmp_path):
    source, entries = read(
        write(tmp_path / "a.xlsx", xlsx([["About", 1]], PAIRS[:2], [row[::-1] for row in PAIRS[2:]]))
    )
    assert [entry.texts for entry in entries] == PAIRS
    assert source.notes == {"sheets without these languages, not read": 1}


def test_documents_and_labels_come_from_the_format_a_column_or_a_side_file(tmp_path):
    def documents(path):
        return [entry.document for entry in read(path)[1] if not entry.fault]

    expected = list("00011")
    assert documents(write(tmp_path / "a.tmx", tmx(PAIRS))) == expected
    rows = [[document, *pair] for document, pair in zip(expected, PAIRS, strict=True)]
    assert documents(write(tmp_path / "b.tsv", tsv([["doc_id", "mn", "zh"], *rows]))) == expected
    assert documents(f"doc,mn,zh={write(tmp_path / 'c.tsv', tsv(rows))}") == expected
    toy.write_lines(tmp_path / "d.docid", expected)
    toy.write_lines(tmp_path / "d.intent", "abcde")
    _, entries = read(write(tmp_path / "d.tsv", tsv(PAIRS)), label_extension="intent")
    assert [entry.document + entry.label for entry in entries] == ["0a", "0b", "0c", "1d", "1e"]
    with pytest.raises(UserError, match=r"d\.docid has 5 lines but .*d\.tsv has 4 rows"):
        read(write(tmp_path / "d.tsv", tsv(PAIRS[:4])))


def test_monolingual_text_keeps_tabs_commas_and_documents(tmp_path):
    for name, content in [
        ("a.txt", "一\t二,三\n四\n\n\n五\n"),
        (
            "a.jsonl",
            "".join(
                json.dumps({"doc": doc, "text": text}) + "\n" for doc, text in ((1, "一\t二,三"), (1, "四"), (2, "五"))
            ),
        ),
    ]:
        entries = list(
            monolingual_source(f"zh={write(tmp_path / name, content)}", ReadingOptions(["mn", "zh"])).entries
        )
        assert [entry.texts for entry in entries] == [["一\t二,三"], ["四"], ["五"]]
        assert entries[0].document == entries[1].document != entries[2].document
