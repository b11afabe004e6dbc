"""Every format, encoding and layout gives the same rows, or a message that names the cause."""

import csv
import gzip
import io
import json
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import polib
import pytest

import toy
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats import limits
from fairseq_xlm_mnzh.formats.entries import EXTRA_COLUMN, MISSING_COLUMN
from fairseq_xlm_mnzh.formats.plain_text import read_lines
from fairseq_xlm_mnzh.formats.references import read_versions
from fairseq_xlm_mnzh.formats.sources import ReadingOptions, monolingual_source, parallel_source

PAIRS = [
    ["монгол", "蒙古语"],  # a first row that looks like a header
    ['"Хадгал" гэж дар, дараа нь хаа', "按“保存”, 然后关闭"],
    ["ᠨᠣᠮ\u202fᠤᠨ ᠰᠠᠩ; <b> & %1$s", '图书馆; <b> & "%1$s"'],
    ['"Тийм"', "是"],
    ["Өнөөдөр бороотой", "今天下雨"],
]


def read(argument, languages=("mn", "zh"), **options):
    source = parallel_source(str(argument), ReadingOptions(languages, **options))
    return source, list(source.entries)


def pairs(argument, **options):
    return [entry.texts for entry in read(argument, **options)[1] if not entry.fault]


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def delimited(delimiter, **options):
    def convert(rows):
        file = io.StringIO()
        csv.writer(file, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
        return file.getvalue()

    return convert


def xlsx(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def tmx(rows, doctype=""):
    units = "".join(
        f'<tu><prop type="x-document">{i // 3}</prop><tuv xml:lang="zh-TW"><seg>繁</seg></tuv>'
        f'<tuv xml:lang="ZH-CN"><seg>{escape(zh)}</seg></tuv><tuv lang="mn"><seg>{escape(mn)}</seg></tuv></tu>\n'
        for i, (mn, zh) in enumerate(rows)
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}<tmx><header/><body>\n{units}</body></tmx>'


def xliff_1(rows, source="zh", target="mn"):
    units = "".join(
        f'<trans-unit id="{len(first)}"><source>{escape(first)}</source><target>{escape(second)}</target>'
        "<alt-trans><target>өөр</target></alt-trans></trans-unit>\n"
        for second, first in rows
    ).replace("%1$s", '<x equiv-text="%1$s"/>')
    file = f'<file original="app" source-language="{source}" target-language="{target}"><body>{units}</body></file>'
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2">{file}</xliff>'


def xliff_2(rows):
    segments = "".join(f"<segment><source>{escape(a)}</source><target>{escape(b)}</target></segment>" for a, b in rows)
    return f'<xliff srcLang="mn" trgLang="zh"><file id="f"><unit id="1">{segments}</unit></file></xliff>'


def po(rows):
    catalogue = polib.POFile()
    catalogue.extend(polib.POEntry(msgid=source, msgstr=target) for target, source in rows)
    catalogue.append(polib.POEntry(msgid="草稿", msgstr="ноорог", flags=["fuzzy"]))
    return str(catalogue)


def segs(lines):
    return "".join(f'<seg id="{number}">{line}</seg>\n' for number, line in enumerate(lines, 1))


def wmt(rows):
    mn, zh = (segs(map(escape, side)) for side in zip(*rows, strict=True))
    sides = f'<src lang="mn"><p>{mn}</p></src><ref lang="zh">{zh}</ref><hyp system="a" lang="zh">{zh}</hyp>'
    return f'<?xml version="1.0"?><dataset><collection><doc id="d">{sides}</doc></collection></dataset>'


def jsonl(rows):
    return "".join(json.dumps({"id": 7, "translation": {"zh": zh, "mn": mn}}) + "\n\n" for mn, zh in rows)


TABLES = {
    "a.tsv": tsv,
    "excel.txt": delimited("\t"),
    "a.csv": delimited(","),
    "semicolons.csv": delimited(";"),
    "quoted.csv": delimited(",", quoting=csv.QUOTE_ALL),
    "stated.csv": lambda rows: "sep=;\n" + delimited(";")(rows),
    "a.xlsx": xlsx,
}
FORMATS = TABLES | {
    "bars.txt": lambda rows: "".join(" ||| ".join(row) + "\n" for row in rows),
    "a.jsonl": jsonl,
    "a.json": lambda rows: json.dumps([{"src": mn, "tgt": zh} for mn, zh in rows], indent=1),
    "a.tmx": tmx,
    "a.xlf": xliff_1,
    "a.xliff": xliff_2,
    "a.po": po,
    "wmt.xml": wmt,
}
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


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_rows(tmp_path, layout):
    for name, convert in TABLES.items():
        assert pairs(write(tmp_path / name, convert(LAYOUTS[layout](PAIRS)))) == PAIRS, name


def test_nothing_else_ends_a_line(tmp_path):
    line = "a\u2028b\x85c\x0bd\re\x1c"
    assert list(read_lines(toy.write_lines(tmp_path / "f", [line, f"\ufeff{line}"]))) == [line, line]


def test_a_cell_may_hold_a_line_end_and_lines_keep_their_numbers(tmp_path):
    for name in ("a.csv", "excel.txt"):
        _, entries = read(write(tmp_path / name, TABLES[name]([["нэг\nхоёр", "一二"], ["гурав", "三"]])))
        assert [(entry.line, entry.texts[0]) for entry in entries] == [(1, "нэг\nхоёр"), (3, "гурав")]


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


def test_a_ccmt_test_set_is_joined_and_gives_all_its_references(tmp_path):
    mongolian, chinese = zip(*PAIRS, strict=True)  # with a bare & and <, as in SGML
    write(tmp_path / "src.xml", f'<srcset srclang="mn">\n<DOC docid="news"><p>\n{segs(mongolian)}</p></DOC></srcset>')
    documents = [
        f'<DOC docid="news" site="{site}">{segs(lines)}</DOC>' for site, lines in enumerate([chinese, "一二三四五"])
    ]
    write(tmp_path / "ref.xml", f'<?xml version="1.0"?><refset trglang="zh">{"".join(documents)}</refset>')
    source, entries = read(f"zh={tmp_path / 'ref.xml'},mn={tmp_path / 'src.xml'}")
    assert [(entry.document, entry.texts) for entry in entries] == [("news", pair) for pair in PAIRS]
    assert source.notes == {"references after the first, not read": 1}
    assert read_versions(str(tmp_path / "ref.xml")) == [list(chinese), list("一二三四五")]


@pytest.mark.parametrize("convert", [po, xliff_1])
def test_two_catalogues_are_joined_by_message(tmp_path, convert):
    write(tmp_path / "a", convert([("Нээх", "Open"), ("Ганц", "Alone"), ("Хаах", "Close it")]))
    write(tmp_path / "b", convert([("关闭", "Close it"), ("打开", "Open")]))
    source, entries = read(f"mn={tmp_path / 'a'},zh={tmp_path / 'b'}")
    assert [entry.texts for entry in entries] == [["Нээх", "打开"], ["Хаах", "关闭"]]
    assert source.notes["messages that are repeated or not in every file, not read"] == 1


def test_line_aligned_files_must_match_but_for_blank_lines_at_the_end(tmp_path):
    toy.write_lines(tmp_path / "c.mn", ["а\tб", "", "в"])
    write(tmp_path / "c.en.gz", gzip.compress(b"c\n\nd\n\n\n"))
    source, entries = read(tmp_path / "c", ["mn", "zh", "en"])
    assert (source.languages, [entry.texts for entry in entries]) == (("mn", "en"), [["а\tб", "c"], ["в", "d"]])
    toy.write_lines(tmp_path / "c.en", "cdefg")
    with pytest.raises(UserError, match=r"c\.mn has 3 lines but .*c\.en has 5 lines"):
        read(tmp_path / "c", ["mn", "en"])


def test_columns_of_other_languages_go_by_name_or_order(tmp_path):
    path = write(tmp_path / "a.tsv", tsv([["1", "山", "ᠠᠭᠤᠯᠠ", "a hill", "уул"]]))
    assert pairs(path, languages=["en", "mn_Cyrl", "mn_Mong", "zh"]) == [["a hill", "уул", "ᠠᠭᠤᠯᠠ", "山"]]
    assert pairs(f"_,zh,_,_,mn={path}") == [["山", "уул"]]
    assert pairs(write(path, "w1 w2\t1 2\n"), languages=["aa", "bb", "cc"]) == [["w1 w2", "1 2"]]
    assert pairs(write(path, "bb\taa\nx\ty\n"), languages=["aa", "bb"]) == [["y", "x"]]


def test_ragged_rows_are_marked(tmp_path):
    _, entries = read(write(tmp_path / "a.tsv", tsv([*PAIRS, ["ганц"], ["нэг", "一", "半"], ["нэг", "一", "", "ok"]])))
    assert [entry.fault for entry in entries[5:]] == [MISSING_COLUMN, EXTRA_COLUMN, ""]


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


def test_cp1251_passes_for_gb18030_until_its_script_is_checked(tmp_path):
    toy.write_lines(tmp_path / "c.zh", ["书", "名"])
    write(tmp_path / "c.mn", "номууд\nнэрс\n".encode("cp1251"))
    with pytest.raises(UserError, match=r"c\.mn, line 1: no column of mn .* only Han.*--encoding"):
        read(tmp_path / "c")
    assert pairs(tmp_path / "c", encoding="utf-8,cp1251") == [["номууд", "书"], ["нэрс", "名"]]


def test_plain_entities_are_read(tmp_path):
    content = tmx([["NAME нээх", "打开"]], '<!DOCTYPE tmx SYSTEM "tmx14.dtd" [<!ENTITY app "Файл">]>')
    assert pairs(write(tmp_path / "a.tmx", content.replace("NAME", "&app;"))) == [["Файл нээх", "打开"]]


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
