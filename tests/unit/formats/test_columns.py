"""Headers, titles and the column of each language, in every layout of a table."""

import pytest

import toy
from corpus_files import PAIRS, TABLES, pairs, read, tsv, write
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats.entries import EXTRA_COLUMN, MISSING_COLUMN

LAYOUTS = {
    "header": lambda rows: [["Mongolian", "Chinese"], *rows],
    "native header": lambda rows: [["蒙古文", "中文"], *rows],
    "roles": lambda rows: [["source", "target"], *rows],
    "title": lambda rows: [["Толь бичиг 2024"], [], *rows],
    "padded title": lambda rows: [["Exported strings", ""], *rows],
    "title and header": lambda rows: [["蒙汉语料", ""], ["text_mn", "text_zh"], *rows],
    "blank rows": lambda rows: [[], rows[0], ["", ""], *rows[1:], [], []],
    "other order": lambda rows: [row[::-1] for row in rows],
    "extra columns": lambda rows: [[f"s{i}", zh, "in English", mn, ""] for i, (mn, zh) in enumerate(rows)],
    "notes": lambda rows: [
        ["id", "mn", "备注", "zh"],
        *([str(i), mn, "已校对", zh] for i, (mn, zh) in enumerate(rows)),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_rows(tmp_path, layout):
    for name, convert in TABLES.items():
        assert pairs(write(tmp_path / name, convert(LAYOUTS[layout](PAIRS)))) == PAIRS, name


def test_columns_of_other_languages_go_by_name_or_order(tmp_path):
    path = write(tmp_path / "a.tsv", tsv([["1", "山", "ᠠᠭᠤᠯᠠ", "a hill", "уул"]]))
    assert pairs(path, languages=["en", "mn_Cyrl", "mn_Mong", "zh"]) == [["a hill", "уул", "ᠠᠭᠤᠯᠠ", "山"]]
    assert pairs(f"_,zh,_,_,mn={path}") == [["山", "уул"]]
    assert pairs(write(path, "w1 w2\t1 2\n"), languages=["aa", "bb", "cc"]) == [["w1 w2", "1 2"]]
    assert pairs(write(path, "bb\taa\nx\ty\n"), languages=["aa", "bb"]) == [["y", "x"]]


def test_ragged_rows_are_marked(tmp_path):
    _, entries = read(write(tmp_path / "a.tsv", tsv([*PAIRS, ["ганц"], ["нэг", "一", "半"], ["нэг", "一", "", "ok"]])))
    assert [entry.fault for entry in entries[5:]] == [MISSING_COLUMN, EXTRA_COLUMN, ""]


def test_cp1251_passes_for_gb18030_until_its_script_is_checked(tmp_path):
    toy.write_lines(tmp_path / "c.zh", ["书", "名"])
    write(tmp_path / "c.mn", "номууд\nнэрс\n".encode("cp1251"))
    with pytest.raises(UserError, match=r"c\.mn, line 1: no column of mn .* only Han.*--encoding"):
        read(tmp_path / "c")
    assert pairs(tmp_path / "c", encoding="utf-8,cp1251") == [["номууд", "书"], ["нэрс", "名"]]
