"""docx and xlsx files, made and read back by python-docx and openpyxl."""

import io
import zipfile

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.worksheet.table import Table

from documents import reversed_words, translated
from fairseq_xlm_mnzh.formats.documents.document import Target


def field(instruction, result):
    marks = [f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")]
    return f"{marks[0]}<w:r><w:instrText>{instruction}</w:instrText></w:r>{marks[1]}<w:r><w:t>{result}</w:t></w:r>{marks[2]}"


PARAGRAPH = f"""<w:p {nsdecls("w", "m")}><w:pPr><w:jc w:val="center"/></w:pPr>
<w:r><w:t xml:space="preserve">нэг дөрөв </w:t></w:r><w:bookmarkStart w:id="1" w:name="a"/>
<w:hyperlink w:anchor="a"><w:r><w:t>хоёр</w:t></w:r></w:hyperlink><w:bookmarkEnd w:id="1"/>{field("REF a", "нэг")}
{field('HYPERLINK "http://a.mn"', "гурав")}<m:oMath><m:r><m:t>нэг</m:t></m:r></m:oMath>
<w:del w:id="2" w:author="a"><w:r><w:delText>нэг</w:delText></w:r></w:del></w:p>"""


@pytest.fixture
def word_file(tmp_path):
    document = docx.Document()
    document.add_heading("нэг")
    paragraph = document.add_paragraph("нэг дөрөв хо")
    paragraph.add_run("ёр ")._r.get_or_add_rPr().append(parse_xml(f'<w:lang {nsdecls("w")} w:val="ru-RU"/>'))
    paragraph.add_run("гурав").bold = True
    document.add_table(1, 1).cell(0, 0).text = "нэг\tхоёр"
    document.sections[0].header.paragraphs[0].text = "дөрөв"
    document.add_paragraph("нэг", document.styles.add_style("Source Code", 1))._p.addnext(parse_xml(PARAGRAPH))
    document.save(tmp_path / "a.docx")
    return tmp_path / "a.docx"


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return {
        name: etree.tostring(etree.fromstring(own), method="c14n") if name.endswith(".xml") else own
        for name, own in files.items()
    }


def test_a_word_file_keeps_its_formatting_on_the_right_words(word_file):
    assert parts(translated(word_file, str)[0]) == parts(word_file.read_bytes())
    document = docx.Document(io.BytesIO(translated(word_file, reversed_words)[0]))
    heading, paragraph, code, mixed = document.paragraphs
    assert (heading.text, heading.style.name, code.text) == ("一", "Heading 1", "нэг")
    assert [(run.text, run.bold) for run in paragraph.runs] == [("三", True), ("二四一", None)]
    assert (document.tables[0].cell(0, 0).text, document.sections[0].header.paragraphs[0].text) == ("一\t二", "四")
    within = [
        element.text or element.get(f"{{{element.nsmap['w']}}}fldCharType")
        for element in mixed._p.iter("{*}t", "{*}fldChar", "{*}delText")
    ]
    assert within == ["нэг", "нэг", "begin", "separate", "三", "end", "begin", "separate", "нэг", "end", "二", "四一"]
    assert mixed.hyperlinks[0].text == "二" and len(mixed._p.xpath("w:bookmarkStart | w:bookmarkEnd | w:pPr/w:jc")) == 3


def test_traditional_script_gets_its_font_its_language_and_columns(word_file):
    document = docx.Document(io.BytesIO(translated(word_file, target=Target("mn-Mong", True, True))[0]))
    run = document.paragraphs[1].runs[-1]
    assert (run.font.name, run.bold, run._r.xpath("w:rPr/w:lang/@w:bidi")) == ("Mongolian Baiti", True, ["mn-Mong-CN"])
    assert [etree.QName(child).localname for child in run._r.rPr] == ["rFonts", "b", "bCs", "lang"]
    assert document.sections[0]._sectPr.xpath("w:textDirection/@w:val") == ["tbLrV"]


def test_a_workbook_keeps_its_formulas_and_its_text_stays_text(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.append(["нэг", "хоёр"])
    sheet.append(["тэнцүү", 5])
    sheet.append(["гурав", '=IF(A3="гурав",B2,0)'])
    sheet.append([CellRichText("нэг ", TextBlock(InlineFont(b=True), "дөрөв")), "нэг\nхоёр"])
    sheet["A1"].comment = Comment("хоёр", "a")
    sheet.add_table(Table(displayName="Table", ref="A1:B3"))
    workbook.save(path := tmp_path / "a.xlsx")
    assert parts(translated(path, str)[0]) == parts(path.read_bytes())

    sheet = openpyxl.load_workbook(io.BytesIO(translated(path)[0]), rich_text=True).active
    rows = list(sheet.values)
    assert rows[:3] == [("一", "二"), ("=1+1", 5), ("гурав", '=IF(A3="гурав",B2,0)')]
    assert (sheet["A2"].data_type, sheet["A1"].comment.text, rows[3][1]) == ("s", "二", "一\n二")
    assert (str(rows[3][0]), rows[3][0][1].font.b, sheet.tables["Table"].column_names) == ("一 四", True, ["一", "二"])

    alike = openpyxl.load_workbook(io.BytesIO(translated(path, lambda line: "同")[0])).active
    assert list(next(alike.values)) == alike.tables["Table"].column_names == ["同", "同2"]
