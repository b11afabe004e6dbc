"""No document takes more than linear time. Each input here would take hours otherwise, so the bound is loose."""

import signal

import docx
import openpyxl
import pytest

from documents import translated, with_parts, written
from fairseq_xlm_mnzh.formats.documents.choosing import open_document
from fairseq_xlm_mnzh.formats.limits import Allowance, TooLarge

CUE = "1\n00:00:01,000 --> 00:00:02,000\nнэг "
UNIT = '<xliff version="1.2"><file><trans-unit><source>нэг {}</source></trans-unit></file></xliff>'
# Each is a file's name, a frame, what is repeated within it, and how often.
CASES = [
    ("a.txt", "{}нэг", "<!-- a -->\n", 600),
    ("a.txt", "{}нэг", "# a\n \n", 1000),
    *(("a.html", "нэг {}", unit, 300_000) for unit in ("<a ", "<!--", "<%", "{{", "{%", "<![CDATA[", "&a", " ", "<", "1,")),
    *(("a.html", "нэг {}", unit, 30_000) for unit in ("<b>", "</b>", "<code><b>", "1<sup>2</sup>", "<a>нэг</a>", "<p title=нэг>")),
    ("a.html", "<p title=нэг {}>", "a ", 300_000),
    ("a.html", "<html xmlns>нэг {}", "<script ", 300_000),
    *(("a.md", "нэг {}", unit, 20_000) for unit in ("[a](", "*a ", "`a``", "$a ", "<a ", "{{", "{#", "[^", "\\", "\n:::a", "\n# нэг")),
    *(("a.srt", CUE + "{}", unit, 300_000) for unit in (" ", "<", "{\\", "\n", "\r", "1:")),
    ("a.srt", CUE + "{}", "<i>", 30_000),
    *(("a.po", 'msgid "нэг {}"\nmsgstr ""', unit, 100_000) for unit in ("%", "%0", "{", "{a,select,", "'{", '""', "\\\\", "&")),
    ("a.po", 'msgid "нэг {}"\nmsgstr ""', "%s ", 30_000),
    ("a.xlf", UNIT, "<x/>нэг", 30_000),
    *(("a.sgm", "<srcset><seg>нэг</seg>{}</srcset>", unit, 300_000) for unit in (" ", "<doc ", "<src ")),
]  # fmt: skip


@pytest.fixture(autouse=True)
def deadline():
    def fail(*_):
        pytest.fail("This takes far longer than linear time would.")

    earlier = signal.signal(signal.SIGVTALRM, fail)
    signal.setitimer(signal.ITIMER_VIRTUAL, 30)
    yield
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, earlier)


@pytest.mark.parametrize(("name", "frame", "unit", "count"), CASES)
def test_a_repeated_piece_of_syntax(tmp_path, name, frame, unit, count):
    result, _ = translated(written(tmp_path, name, frame.replace("{}", unit * count)))
    assert "一" in result.decode()


def test_nested_fields_in_word(tmp_path):
    docx.Document().save(path := tmp_path / "a.docx")
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' * 10_000 for kind in ("begin", "end"))
    paragraph = f"<w:p>{begin}<w:hyperlink><w:r><w:t>нэг</w:t></w:r></w:hyperlink>{end}</w:p><w:sectPr"
    with_parts(path, {"word/document.xml": lambda text: text.replace("<w:sectPr", paragraph)})
    assert len(translated(path)[1].passages) == 1


def test_many_formulas_over_many_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in range(1, 10_001):
        book.active.append([f"нэг {row}", f"=COUNTIF(A$1:A{row},A{row})"])
    book.save(tmp_path / "a.xlsx")
    assert sum(one.reason.name == "READ_BY_FORMULA" for one in translated(tmp_path / "a.xlsx")[1].skipped) == 10_000


def test_an_allowance_bounds_the_passages_and_the_unpacked_size(tmp_path):
    docx.Document().save(tmp_path / "a.docx")
    with pytest.raises(TooLarge, match="unpacks to over 100,000 bytes"):
        open_document(tmp_path / "a.docx", "docx", allowance=Allowance(size=100_000))
    with pytest.raises(TooLarge, match="has over 2 paragraphs"):
        open_document(written(tmp_path, "a.md", "a\n\nb\n\nc"), "markdown", allowance=Allowance(passages=2))
