"""A workbook's formulas keep their values, and all its other text is translated. The examples are model-written."""

import io
import re

import openpyxl
import pytest
from openpyxl.formatting.rule import CellIsRule, FormulaRule
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from documents import lines_of, part, skipped, through_libreoffice, translated, with_parts, written

ROWS = [
    ["нэр", "тоо", "тайлбар"],
    ["улаан гэрэл", 1, "нэг"],
    ["гэрэл", 2, "хоёр"],
    ["А-12", 100, "гурав"],
    ["Б-12", 300, "Данс!B2"],
]
# Each formula, with the cells of text that must stay for it.
FORMULAS = {
    'COUNTIF(A2:A3,"*гэрэл*")': "A2 A3",
    'COUNTIF(A:A,"<>гэрэл")': "A1 A2 A3 A4 A5",
    'SEARCH("гэрэл",A2)+LEN($C$3)': "A2 C3",
    "INDIRECT(C5)": "C5",
    'INDIRECT("\'"&"Данс"&"\'!C"&B3)': "C2",
    'SUM(INDIRECT("B"&ROW()+1))': "",
    'VLOOKUP("Б-12",A4:C5,2,FALSE)': "A4 A5",
    'VLOOKUP(A4,Данс!A4:C5,3,FALSE)': "A4 A5 C4 C5",
    'SUMIF(A2:A3,"гэрэл",B1:B2)': "A2 A3",
    "SUM(A1:C5)+COUNTA(A:A)": "",
    'IF(A2="","",B2*2)': "",
    "SUMPRODUCT((C2:C3=C2)*B2:B3)": "C2 C3",
    "OFFSET(A1,1,2)": "C2",
    "LEN(OFFSET(A1,B2,0))": "A1 A2 A3 A4 A5",
    'MATCH("хоёр",Тэмдэг,0)': "C2 C3",
    "SUM(Хүснэгт[тоо])": "B1",
    'COUNTIF(Хүснэгт[тайлбар],"н*")': "C1 C2 C3 C4 C5",
}  # fmt: skip


def merging(line):
    """Translate as badly as a model may: by losing what told two texts apart."""
    return "同"


def workbook(path, formula=None, change=lambda sheet: None):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Данс"
    for row in ROWS:
        sheet.append(row)
    sheet.add_table(Table(displayName="Хүснэгт", ref="A1:C5"))
    book.defined_names["Тэмдэг"] = DefinedName("Тэмдэг", attr_text="Данс!$C$2:$C$3")
    sheet["E1"], sheet["E2"] = formula and f"={formula}", "гэрэл"
    change(sheet)
    book.save(path)
    return path


def left_in(content):
    cells = (
        cell for row in openpyxl.load_workbook(io.BytesIO(content)).active for cell in row if cell.data_type == "s"
    )
    return " ".join(sorted(cell.coordinate for cell in cells if "同" not in cell.value))


@pytest.mark.parametrize("formula", FORMULAS)
def test_just_the_cells_that_a_formula_reads_are_left_and_counted(tmp_path, formula):
    result, document = translated(workbook(tmp_path / "a.xlsx", formula), merging)
    assert left_in(result) == FORMULAS[formula]
    places = [one.place for one in document.skipped if one.reason.name == "READ_BY_FORMULA"]
    assert sorted(places) == [f"Данс, cell {cell}" for cell in FORMULAS[formula].split()]


def test_every_formula_has_the_same_value_when_libreoffice_recalculates(tmp_path):
    sources = [workbook(tmp_path / f"{number}.xlsx", formula) for number, formula in enumerate(FORMULAS)]
    results = [written(tmp_path, f"{path.stem}.zh.xlsx", translated(path, merging)[0]) for path in sources]
    saved = through_libreoffice("xlsx", *sources, *results)
    values = [openpyxl.load_workbook(path, data_only=True).active["E1"].value for path in saved]
    assert values[: len(sources)] == values[len(sources) :]
    assert (values[0], values[2], values[3], values[6]) == (2, 11, 1, 300)
    assert not any(str(value).startswith("#") or value is None for value in values)
    # LibreOffice shares strings between cells, which openpyxl need not.
    assert left_in(translated(saved[0], merging)[0]) == "A2 A3"


def choices(sheet):
    sheet.add_data_validation(DataValidation("list", formula1="$C$2:$C$3", sqref="A2 A4"))


def filtered(sheet):
    sheet.auto_filter.ref = "E1:E9"
    sheet.auto_filter.add_filter_column(0, ["гэрэл"])


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (choices, "A2 A4 C2 C3"),
        (filtered, "E2"),
        (lambda sheet: sheet.conditional_formatting.add("A2:B3", FormulaRule(['$C2="нэг"'])), "C2 C3"),
        (lambda sheet: sheet.conditional_formatting.add("A2:A3", CellIsRule("equal", ['"гэрэл"'])), "A2 A3"),
        (lambda sheet: sheet.cell(1, 5, "=LEN(INDIRECT(TRIM(C5)))"), "A1 A2 A3 A4 A5 B1 C1 C2 C3 C4 C5 E2"),
    ],
)
def test_rules_filters_and_unknown_addresses_keep_their_cells(tmp_path, change, left):
    assert left_in(translated(workbook(tmp_path / "a.xlsx", change=change), merging)[0]) == left


def test_a_shared_formula_reads_for_all_its_cells(tmp_path):
    path = workbook(tmp_path / "a.xlsx", "LEN(C1)")
    with_parts(
        path, {"xl/worksheets/sheet1.xml": lambda text: text.replace("<f>", '<f t="shared" ref="E1:E3" si="0">')}
    )
    assert left_in(translated(path, merging)[0]) == "C1 C2 C3"


def test_text_around_the_cells_is_translated(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["нэг_x000D_\nхоёр", "гурав"], ["a_x005F_x0041_ нэг", 1], ["дөрөв", 1]):
        sheet.append(row)
    sheet.add_table(table := Table(displayName="T", ref="A1:B3", totalsRowCount=1))
    table._initialise_columns()
    table.tableColumns[0].name, table.tableColumns[1].name = "нэг_x000D__x000a_хоёр", "гурав"
    table.tableColumns[0].totalsRowLabel = "дөрөв"
    sheet.oddHeader.center.text, sheet.oddHeader.center.size, sheet.oddFooter.left.text = "тав", 12, "нэг && хоёр &P"
    book.save(path := tmp_path / "a.xlsx")
    drawing = '<d xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><a:p><a:r><a:t>нэг 10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r></a:p></d>'
    thread = (
        '<t><c ref="A1"><text>хоёр @Бат нэг</text><mentions><mention startIndex="5" length="4"/></mentions></c></t>'
    )
    link = '<Relationship Id="t" Type="t" Target="../threadedComments/threadedComment1.xml"/></Relationships>'
    changes = {"xl/drawings/drawing1.xml": drawing, "xl/threadedComments/threadedComment1.xml": thread}
    with_parts(
        path, changes | {"xl/worksheets/_rels/sheet1.xml.rels": lambda text: text.replace("</Relationships>", link)}
    )
    assert lines_of(path)[0] == 'нэг<br id="1"/>хоёр'

    result, document = translated(path, lambda line: re.sub("нэг|хоёр|гурав|дөрөв", "同", line).replace("тав", "5"))
    assert re.findall('(?:name|Label)="(.*?)"', part(result, "xl/tables/table1.xml"))[1:] == [
        "同_x000D__x000a_同",
        "同",
        "同",
    ]
    assert re.findall("<odd.*?>(.*?)<", part(result, "xl/worksheets/sheet1.xml")) == [
        "&amp;C&amp;12 5",
        "&amp;L同 &amp;&amp; 同 &amp;P",
    ]
    assert re.findall("<a:t>(.*?)<", part(result, "xl/drawings/drawing1.xml")) == ["同 ", "10", "6"]
    assert '<text>同 @Бат 同</text><mentions><mention startIndex="2"' in part(
        result, "xl/threadedComments/threadedComment1.xml"
    )
    assert openpyxl.load_workbook(io.BytesIO(result)).active["A2"].value == "a_x005F_x0041_ 同"
    assert skipped(document) == [("MARKUP", "Бат")]
