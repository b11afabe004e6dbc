"""Every format gives the same rows, or a message that names the cause."""

import gzip
import io
import zipfile

import pytest

from corpus_files import FORMATS, PAIRS, TABLES, pairs, read, tmx, tsv, write, xlsx
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats import file_types, limits
from fairseq_xlm_mnzh.formats.table import Record, Table
from fairseq_xlm_mnzh.formats.text_format import TextFormat

SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "gb18030": lambda text: text.encode("gb18030"),
    "gzip": lambda text: gzip.compress(text.encode("gb18030")),
}


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


LAUGHS = '<!DOCTYPE tmx [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]>'
REFUSALS = {
    "damaged.tsv": (tsv(PAIRS).encode() + b"\xff\t\xfe\n", "line 6: this is not UTF-8 text"),
    "binary.tsv": (b"\x80\xff" * 50, "line 1: this is not UTF-8 text"),
    "cut.tsv.gz": (gzip.compress(tsv(PAIRS).encode())[:-9], "cut short"),
    "empty.tsv": ("\n \n", "has no text"),
    "spaces.tsv": ("сайн 好\nмуу 坏\n", "line 1: no column of"),
    "two.tsv": (tsv([[mn, zh, zh] for mn, zh in PAIRS]), r"columns 2 and 3 could each be zh.*mn,_,zh=FILE"),
    "open.csv": ('нэг,一\nхоёр,二\n"гурав,三\n', "line 3: a quotation mark opens a cell"),
    "long.tsv": ("нэг\t一\n" + "а" * (limits.LONGEST_LINE + 1), "line 2: this is longer than 1,000,000"),
    "bad.jsonl": ('{"mn": "нэг", "zh": "一"}\n{"mn": \n', "line 2: this is not JSON"),
    "half.jsonl": ('{"mn": "нэг\\ud800", "zh": "一"}\n', "line 1: .* half of a character"),
    "bad.po": ('msgid "一"\nmsgstr "нэг"\nwhat\n', "line 3: this is not valid PO"),
    "cut.tmx": (tmx(PAIRS)[:-30], r"line \d: this is not well-formed XML"),
    "laughs.tmx": (tmx(PAIRS, LAUGHS), "line 2: XML entities"),
    "external.tmx": (tmx(PAIRS, '<!DOCTYPE tmx [<!ENTITY a SYSTEM "secret.txt">]>'), "line 2: XML entities"),
    "page.xml": ("<html></html>", "is not TMX, XLIFF, or XML with <seg>"),
    "open.sgm": ('<srcset>\n<seg id="1">нэг\n<seg id="2">хоёр</seg>', "line 2: this <seg> has no </seg>"),
    "old.xls": (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as xlsx or CSV"),
    "files.zip": (zipped("a.tsv", "a"), "is a zip archive"),
    "cut.xlsx": (xlsx(PAIRS)[:900], "is damaged"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_rows_by_name_or_by_content(tmp_path, name):
    content = FORMATS[name](PAIRS)
    assert pairs(write(tmp_path / name, content)) == PAIRS
    assert pairs(write(tmp_path / "unnamed.gz", gzip.compress((tmp_path / name).read_bytes()))) == PAIRS


@pytest.mark.parametrize("saving", SAVINGS)
def test_each_way_of_saving_gives_the_rows(tmp_path, saving):
    for name in FORMATS.keys() - {"a.xlsx"}:
        assert pairs(write(tmp_path / name, SAVINGS[saving](FORMATS[name](PAIRS)))) == PAIRS, name
    for side, language in enumerate(("mn", "zh")):
        write(tmp_path / f"aligned.{language}", SAVINGS[saving]("".join(f"{row[side]}\n" for row in PAIRS)))
    assert pairs(tmp_path / "aligned") == PAIRS


def test_a_cell_may_hold_a_line_end_and_lines_keep_their_numbers(tmp_path):
    for name in ("a.csv", "excel.txt"):
        _, entries = read(write(tmp_path / name, TABLES[name]([["нэг\nхоёр", "一二"], ["гурав", "三"]])))
        assert [(entry.line, entry.texts[0]) for entry in entries] == [(1, "нэг\nхоёр"), (3, "гурав")]


def test_plain_entities_are_read(tmp_path):
    content = tmx([["NAME нээх", "打开"]], '<!DOCTYPE tmx SYSTEM "tmx14.dtd" [<!ENTITY app "Файл">]>')
    assert pairs(write(tmp_path / "a.tmx", content.replace("NAME", "&app;"))) == [["Файл нээх", "打开"]]


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name):
    content, message = REFUSALS[name]
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(write(tmp_path / name, content))


def test_an_archive_that_swells_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_BYTES", 1_000_000)
    content = b"a\tb\n" * 1_000_000
    for name, packed in (("a.tsv.gz", gzip.compress(content)), ("a.xlsx", zipped("xl/workbook.xml", content))):
        with pytest.raises(UserError, match="unpacks to over 200 times"):
            read(write(tmp_path / name, packed))


def test_a_new_format_needs_only_an_entry_in_the_list(tmp_path, monkeypatch):
    def read_arrows(text):
        sides = (line.split(" => ") for line in text.file.lines())
        records = (Record(number, {"source": a, "target": b}) for number, (a, b) in enumerate(sides, 1))
        return Table.of_records(text.file.name, records)

    arrows = TextFormat(recognises=lambda text: text.extension == ".arrows", read=read_arrows)
    monkeypatch.setattr(file_types, "FORMATS", [arrows, *file_types.FORMATS])
    content = "".join(f"{zh} => {mn}\n" for mn, zh in PAIRS)
    assert pairs(write(tmp_path / "a.arrows.gz", gzip.compress(content.encode("gb18030")))) == PAIRS
