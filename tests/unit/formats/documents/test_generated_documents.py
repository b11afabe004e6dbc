"""Generated documents keep their blocks in order and their numbers, and no source text is left uncounted.

Every word of a document is another, so each can be followed. The results are read by libraries that did not write them.
"""

import io
import itertools
import random
import re
import zipfile

import docx
import lxml.html
import openpyxl
import pytest
from markdown_it import MarkdownIt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment

from documents import reversed_words, translated, written

LETTERS, CHARACTERS = "абвгдежз", "甲乙丙丁戊己庚辛"
WORD = re.compile(f"[{LETTERS}]+")
TAGS = {"bold": "b", "raised": "sup", "lowered": "sub", "struck": "s", "code": "code", "link": "a"}


def in_chinese(text):
    return text.translate(str.maketrans(LETTERS, CHARACTERS))


class Writer:
    """Makes up blocks, each a list of (look, text)."""

    def __init__(self, seed):
        self.rng, self._words = random.Random(seed), map("".join, itertools.product(LETTERS, repeat=4))

    def word(self):
        return next(self._words)

    def number(self):
        return self.rng.choice(["{}", "{}.5", "{},000"]).format(self.rng.randint(1, 999))

    def block(self):
        pieces = [("", self.word())]
        for _ in range(self.rng.randint(0, 6)):
            look = self.rng.choice(["", "bold", "code", "link", "raised", "lowered", "struck", "number"])
            if look in ("raised", "lowered"):
                pieces += [("", f" {self.number()}"), (look, str(self.rng.randint(1, 9)))]
            elif look == "struck":
                pieces += [("", " "), (look, self.number()), ("", self.number())]
            else:
                pieces += [("", " "), ("", self.number()) if look == "number" else (look, self.word())]
        return pieces

    def blocks(self):
        return [self.block() for _ in range(self.rng.randint(1, 8))]


def as_html(block, writer):
    def element(look, text):
        address = f' href="/{writer.word()}"' * (look == "link")
        return f"<{TAGS[look]}{address}>{text}</{TAGS[look]}>" if look else text

    return "".join(itertools.starmap(element, block))


def html_file(writer):
    frames = [
        "<h1>{}</h1>",
        "<h2>{}</h2>",
        "<p>{}</p>\n",
        "<ul><li>{}</ul>",
        "<table><tr><td>{}</table>",
        "<pre>{}</pre>",
    ]
    blocks = [writer.rng.choice(frames).format(as_html(block, writer)) for block in writer.blocks()]
    return f"<!-- {writer.word()} --><body>{''.join(blocks)}".encode()


def html_blocks(content):
    blocks = []
    for block in lxml.html.document_fromstring(content.decode()).iter("h1", "h2", "p", "li", "td", "th", "pre"):
        looks = {"strong": "b"}
        texts = [
            (text.getparent() if text.is_text else text.getparent().getparent(), text)
            for text in block.xpath(".//text()")
        ]
        blocks.append((block.tag, [(looks.get(holder.tag, holder.tag), text) for holder, text in texts]))
    return blocks


def markdown_file(writer):
    def inline(look, text):
        marks = {"bold": "**{}**", "struck": "~~{}~~", "code": "`{}`", "link": f"[{{}}](/{writer.word()}(a))"}
        return marks[look].format(text) if look in marks else as_html([(look, text)], writer)

    frames = ["# {}", "{}\n---", "{}", "> {}", "- {}\n\n***", "1. > {}\n\n***", "| {} |\n|-|", "```\n{}\n```"]
    texts = ["".join(itertools.starmap(inline, block)) for block in writer.blocks()]
    return "\n\n".join(writer.rng.choice(frames).format(text) for text in texts).encode()


def markdown_blocks(content):
    return html_blocks(MarkdownIt("gfm-like", {"linkify": False}).render(content.decode()).encode())


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def docx_file(writer):
    document = docx.Document()
    for block in writer.blocks():
        paragraph = (
            document.add_paragraph() if writer.rng.random() < 0.7 else document.add_table(1, 1).cell(0, 0).paragraphs[0]
        )
        for look, text in block:
            settings = {
                "bold": "bold",
                "raised": "superscript",
                "lowered": "subscript",
                "struck": "strike",
                "code": "hidden",
            }
            setattr(paragraph.add_run(text).font, settings.get(look, "no_proof"), True)
    document.core_properties.title = writer.word()
    return saved(document)


def docx_blocks(content):
    def look(run):
        return "".join(f"{own.tag}{own.values()}" for own in run.xpath("w:rPr/*[not(self::w:lang or self::w:noProof)]"))

    paragraphs = docx.Document(io.BytesIO(content)).element.xpath("//w:p")
    return [(one.getparent().tag, [(look(run), run.text) for run in one.r_lst]) for one in paragraphs]


def xlsx_file(writer):
    fonts = {
        "bold": {"b": True},
        "raised": {"vertAlign": "superscript"},
        "lowered": {"vertAlign": "subscript"},
        "struck": {"strike": True},
    }
    book = openpyxl.Workbook()
    book.active.title = writer.word()
    for row, block in enumerate(writer.blocks(), 1):
        # openpyxl loses a run that is only a space.
        texts = [
            TextBlock(InlineFont(**fonts[look]), text) if look in fonts else text.replace(" ", " ; ")
            for look, text in block
        ]
        book.active.append([CellRichText(texts), writer.rng.choice([row, f"=LEN(A{row})", f'="{writer.word()}"'])])
    book.active["A1"].comment = Comment(writer.word(), "a")
    return saved(book)


def xlsx_blocks(content):
    def pieces(value):
        own = value if isinstance(value, CellRichText) else [str(value)]
        return [(repr(one.font) if isinstance(one, TextBlock) else "", str(one)) for one in own]

    sheet = openpyxl.load_workbook(io.BytesIO(content), rich_text=True).active
    return [(cell.coordinate, pieces(cell.value)) for row in sheet for cell in row]


def all_text(content):
    if not content.startswith(b"PK"):
        return content.decode()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        trees = [lxml.etree.fromstring(archive.read(name)) for name in archive.namelist() if name.endswith(".xml")]
    return " ".join(lxml.etree.tostring(tree, encoding=str) for tree in trees)


def summary(blocks):
    """Return each block's words and numbers with their looks, whatever their order and their language."""
    return [
        (
            name,
            sorted(
                (look, word)
                for look, text in pieces
                for word in re.findall(f"[{CHARACTERS}]+|[0-9][0-9.,]*", in_chinese(text))
            ),
        )
        for name, pieces in blocks
    ]


FORMATS = {
    "html": (html_file, html_blocks),
    "md": (markdown_file, markdown_blocks),
    "docx": (docx_file, docx_blocks),
    "xlsx": (xlsx_file, xlsx_blocks),
}


@pytest.mark.parametrize("extension", FORMATS)
def test_blocks_and_numbers_are_kept_and_nothing_is_left_uncounted(tmp_path, extension):
    make, blocks_of = FORMATS[extension]
    translated_words = 0
    for seed in range(25 if extension == "docx" else 80):
        source = make(Writer(seed))
        path = written(tmp_path, f"a.{extension}", source)
        result, document = translated(path, lambda line: reversed_words(line, in_chinese, " "))
        assert summary(blocks_of(result)) == summary(blocks_of(source)), seed
        counted = WORD.findall(" ".join(one.text for one in document.skipped))
        assert set(WORD.findall(all_text(result))) == set(counted), seed
        translated_words += len(re.findall(f"[{CHARACTERS}]+", all_text(result)))
    assert translated_words > 150
