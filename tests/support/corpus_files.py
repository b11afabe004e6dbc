"""The same pairs in every format, and reading them back."""

import csv
import io
import json
from xml.sax.saxutils import escape

import openpyxl
import polib

from fairseq_xlm_mnzh.formats.sources import ReadingOptions, parallel_source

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
