"""What Word has besides plain runs. The examples are model-written."""

import io
import re

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from documents import (
    lines_of,
    part,
    program,
    reversed_words,
    skipped,
    through_libreoffice,
    translated,
    with_parts,
    written,
)
from fairseq_xlm_mnzh.formats.documents.document import Target

TRADITIONAL = Target("mn-Mong", is_traditional=True)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def word_file(tmp_path, *paragraphs):
    document = docx.Document()
    document.styles.add_style("Raised", 2).font.superscript = True
    for paragraph in paragraphs:
        document.element.body[-1].addprevious(parse_xml(f"<w:p {nsdecls('w')}>{paragraph}</w:p>"))
    document.save(tmp_path / "a.docx")
    return tmp_path / "a.docx"


def runs(content):
    return [(one.text, one.font) for one in docx.Document(io.BytesIO(content)).paragraphs[0].runs]


@pytest.mark.parametrize(
    "look", ['<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>', "<w:strike/>", '<w:rStyle w:val="Raised"/>']
)  # fmt: skip
def test_raised_lowered_and_struck_text_ends_a_number(tmp_path, look):
    path = word_file(tmp_path, run("нэг 10") + run("6543210", look) + run(" хоёр"))
    assert lines_of(path) == ["нэг <x1/> хоёр"]
    found = runs(translated(path, reversed_words)[0])
    assert [(text, len(font._element.xpath("w:rPr/*[not(self::w:lang)]"))) for text, font in found] == [
        ("二", 0), ("10", 0), ("6543210", 1), ("一", 0)
    ]  # fmt: skip


def test_hidden_text_stays_apart(tmp_path):
    path = word_file(
        tmp_path, run("нэг ") + run("хоёр хоёр хоёр", "<w:vanish/>") + run(" гурав", '<w:vanish w:val="0"/>')
    )
    # This translator puts a word of its own into every pair of tags.
    result, document = translated(path, lambda line: reversed_words(line).replace("></", ">四</"))
    assert [text for text, font in runs(result) if font.hidden] == ["хоёр хоёр хоёр"]
    assert skipped(document) == [("HIDDEN", "хоёр хоёр хоёр")]


def test_a_ruby_and_a_form_field_are_translated_and_a_computed_field_is_counted(tmp_path):
    ruby = f"<w:r><w:ruby><w:rubyPr/><w:rt>{run('neg')}</w:rt><w:rubyBase>{run('нэг')}</w:rubyBase></w:ruby></w:r>"
    path = word_file(tmp_path, ruby + field(" FORMTEXT ", "хоёр") + field("REF a", "гурав"))
    result, document = translated(path, reversed_words)
    body = part(result, "word/document.xml")
    assert re.findall("<w:t [^>]*>(.*?)<|<w:(rubyBase)>", body) == [
        ("гурав", ""),
        ("二", ""),
        ("neg", ""),
        ("", "rubyBase"),
        ("一", ""),
    ]
    assert skipped(document) == [("FORMULA", "REF a гурав")]


def test_cyrillic_does_not_keep_a_chinese_font_or_chinese_numbering(tmp_path):
    path = word_file(
        tmp_path, run("医院", '<w:rFonts w:hint="eastAsia" w:ascii="宋体" w:hAnsi="SimSun" w:eastAsia="宋体"/>')
    )
    level = '<w:lvl><w:numFmt w:val="chineseCounting"/><w:lvlText w:val="%1、"/></w:lvl>'
    with_parts(path, {"word/numbering.xml": f"<w:numbering {nsdecls('w')}>{level}</w:numbering>"})
    result, _ = translated(path, lambda line: "Эмнэлэг", Target("mn"))
    assert re.findall("<w:rFonts.*?>", part(result, "word/document.xml")) == ['<w:rFonts w:eastAsia="宋体"/>']
    assert re.findall('val="(.*?)"', part(result, "word/numbering.xml")) == ["decimal", "%1."]


def test_a_vertical_document_comes_into_chinese_horizontal(tmp_path):
    vertical, _ = translated(
        word_file(tmp_path, run("нэг")), lambda line: "ᠨᠢᠭᠡ", TRADITIONAL._replace(is_vertical=True)
    )
    assert "tbLrV" in part(vertical, "word/document.xml")
    result, _ = translated(written(tmp_path, "b.docx", vertical), lambda line: "一")
    assert not re.search("textDirection|Baiti|mn-Mong", part(result, "word/document.xml"))


def test_text_that_no_reader_knows_of_is_counted(tmp_path):
    path = word_file(
        tmp_path,
        run("нэг") + '<w:new w:label="хоёр">гурав</w:new>' + "<w:del><w:r><w:delText>тав</w:delText></w:r></w:del>",
    )
    with_parts(path, {"word/new.xml": "<a>дөрөв</a>", "word/embeddings/a.bin": "?"})
    _, document = translated(path)
    assert sorted(skipped(document)) == [("HIDDEN", "тав"), ("MARKUP", "гурав хоёр"), ("MARKUP", "дөрөв")]
    assert [one.place for one in document.skipped if one.reason.name == "EMBEDDED"] == ["part word/embeddings/a.bin"]


def test_libreoffice_shows_a_bound_control_translated_and_digits_in_traditional_script(tmp_path):
    binding = (
        "<w:dataBinding w:prefixMappings=\"xmlns:c='http://schemas.openxmlformats.org/package/2006/metadata/core-properties' "
        'xmlns:d=\'http://purl.org/dc/elements/1.1/\'" w:xpath="/c:coreProperties[1]/d:title[1]" '
        'w:storeItemID="{6C3C8BC8-F283-45AE-878A-BAB7291924A1}"/>'
    )
    path = word_file(
        tmp_path,
        f"<w:sdt><w:sdtPr>{binding}<w:text/></w:sdtPr><w:sdtContent>{run('нэг')}</w:sdtContent></w:sdt>",
        run("хоёр"),
    )
    with_parts(path, {"docProps/core.xml": lambda text: text.replace("<dc:title/>", "<dc:title>нэг</dc:title>")})
    result, document = translated(
        path, lambda line: line.replace("нэг", "one").replace("хоёр", "ᠣᠨ 2026 ᠰᠠᠷ᠎ᠠ"), TRADITIONAL
    )
    (shown,) = through_libreoffice("pdf", written(tmp_path, "b.docx", result))
    text = program("pdftotext", shown, "-")
    assert "one" in text and "нэг" not in text and "2026" in text
    assert sum(document.notes.values()) == 1 and "dataBinding" not in part(result, "word/document.xml")
    marked = [one.text for one in docx.Document(io.BytesIO(result)).paragraphs[1].runs if "mn-Mong" in one._r.xml]
    assert marked == ["ᠣᠨ ", " ᠰᠠᠷ᠎ᠠ"]
