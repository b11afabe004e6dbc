"""Under mn_Mong and mn_Cyrl, each row of a file goes to the language of its script."""

import pytest

import toy
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats.both_scripts import sources_by_script
from fairseq_xlm_mnzh.formats.glossaries import read_glossary
from fairseq_xlm_mnzh.formats.sources import ReadingOptions, monolingual_source, parallel_source

LANGUAGES = ["mn_Mong", "mn_Cyrl", "zh"]
ROWS = [["ном", "书"], ["ᠠᠭᠤᠯᠠ", "山"], ["ус", "水"], ["ᠭᠡᠷ", "家"]]
EXPECTED = {("mn_Mong", "zh"): ROWS[1::2], ("mn_Cyrl", "zh"): ROWS[::2]}


def sources(*arguments, read=parallel_source):
    return sources_by_script(list(map(str, arguments)), read, ReadingOptions(LANGUAGES))


def rows(*arguments, **options):
    found = sources(*arguments, **options)
    assert len({source.languages for source in found}) == len(found)
    return {source.languages: [entry.texts for entry in source.entries if not entry.fault] for source in found}


def test_a_table_keeps_its_line_numbers_and_loses_no_row(tmp_path):
    path = toy.write_pairs(tmp_path / "a.tsv", [["mn", "zh"], *ROWS, ["OK", "好"]])
    assert [[entry.line for entry in source.entries] for source in sources(path)] == [[1, 3, 5, 6], [2, 4]]
    toy.write_pairs(path, ROWS)
    assert rows(path) == rows(f"mn,zh={path}") == rows(f"mn_Cyrl,zh={path}", f"mn_Mong,zh={path}") == EXPECTED


def test_a_script_may_first_come_late(tmp_path):
    path = toy.write_pairs(tmp_path / "a.tsv", [ROWS[0]] * 1100 + [ROWS[1]])
    assert rows(path)["mn_Mong", "zh"] == [ROWS[1]]


def test_rows_may_have_either_column_or_both(tmp_path):
    lines = ["ном\t\t书", "\tᠠᠭᠤᠯᠠ\t山", "ус\tᠤᠰᠤ\t水"]
    expected = {tuple(LANGUAGES): [["ᠤᠰᠤ", "ус", "水"]], ("mn_Mong", "zh"): [ROWS[1]], ("mn_Cyrl", "zh"): [ROWS[0]]}
    assert rows(toy.write_lines(tmp_path / "a.tsv", lines)) == expected
    units = [
        "".join(
            f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>'
            for tag, text in zip(("mn-MN", "mn-Mong", "zh"), line.split("\t"), strict=True)
            if text
        )
        for line in lines
    ]
    tmx = ["<tmx><body>", *(f"<tu>{unit}</tu>" for unit in units), "</body></tmx>"]
    assert rows(toy.write_lines(tmp_path / "a.tmx", tmx)) == expected


def test_line_aligned_and_monolingual_files(tmp_path):
    mongolian = toy.write_lines(tmp_path / "a.mn", [row[0] for row in ROWS])
    chinese = toy.write_lines(tmp_path / "a.zh", [row[1] for row in ROWS])
    assert rows(tmp_path / "a") == rows(f"mn={mongolian},zh={chinese}") == EXPECTED
    assert rows(f"zh={chinese},mn_Cyrl={mongolian}") == EXPECTED
    expected = {languages[:1]: [row[:1] for row in own] for languages, own in EXPECTED.items()}
    assert rows(f"mn={mongolian}", read=monolingual_source) == expected
    assert rows(f"mn_Mong={mongolian}", read=monolingual_source) == expected
    assert rows(f"zh={chinese}", read=monolingual_source) == {("zh",): [row[1:] for row in ROWS]}


def test_a_file_wholly_in_the_other_script_is_refused(tmp_path):
    with pytest.raises(UserError, match="no column of mn_Mong"):
        sources(f"mn_Mong={toy.write_lines(tmp_path / 'a', ['ном'])}", read=monolingual_source)


def test_a_glossary_serves_each_script_with_its_own_entries(tmp_path):
    path = str(toy.write_pairs(tmp_path / "a.tsv", [*ROWS, ["NATO", "北约"]]))
    assert read_glossary(path, LANGUAGES, "zh", "mn_Cyrl") == [("书", "ном"), ("水", "ус"), ("北约", "NATO")]
    assert read_glossary(path, LANGUAGES, "mn_Mong", "zh") == [("ᠠᠭᠤᠯᠠ", "山"), ("ᠭᠡᠷ", "家"), ("NATO", "北约")]
