"""Markdown renders with the same structure. The examples are model-written."""

import re

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.gfm import gfm_plugin

from documents import reversed_words, skipped, translated, written

RENDERER = MarkdownIt().use(gfm_plugin).use(admon_plugin).use(container_plugin, "tip").use(anchors_plugin)


def tags(text):
    return sorted(re.findall(r"<\w+", RENDERER.render(text)))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("> [!NOTE]\n> нэг хоёр\n> гурав\n", "> [!NOTE]\n> 三二一\n"),
        ("> [!tip]- нэг хоёр\n", "> [!tip]- 二一\n"),
        ("::: tip нэг хоёр\nгурав\nдөрөв\n:::\n", "::: tip 二一\n四三\n:::\n"),
        ('!!! note "нэг хоёр"\n    гурав дөрөв\n\n!!! note\n    нэг\n', '!!! note "二一"\n    四三\n\n!!! note\n    一\n'),
        ("нэг[^1] [^нэг]\n\n[^1]: хоёр гурав\n[^нэг]: нэг\n", "[^нэг][^1]一\n\n[^1]: 三二\n[^нэг]: 一\n"),
        ("[нэг](a(b(c))) хоёр\n", "二[一](a(b(c)))\n"),
        ('[нэг](a "x \\" y") хоёр\n', '二[一](a "x \\" y")\n'),
        ("- <div>нэг хоёр</div>\n- [x] гурав дөрөв\n", "- <div>二一</div>\n- [x] 四三\n"),
        ("> <div>\r\n> нэг\r\n> </div>\r\n", "> <div>\r\n> 一\r\n> </div>\r\n"),
        ("# нэг хоёр {#a}\n", "# 二一 {#a}\n"),
        ("[нэг](a) | [хоёр](b)\n", "[一](a)|[二](b)\n"),
        ("нэг <kbd>хоёр</kbd> 10<sup>6</sup> ~~500~~400\n", "~~500~~40010<sup>6</sup><kbd>хоёр</kbd>一\n"),
        ("{% note %}\nнэг хоёр\n{% endnote %}\n", "{% note %}\n二一\n{% endnote %}\n"),
        ("нэг хоёр\n: гурав дөрөв\n", "二一\n: 四三\n"),
        ("нэг\n===\n\n$$\nнэг\n$$\n", "一\n===\n\n$$\nнэг\n$$\n"),
        ("| нэг | нэг |\n|-|-|\n| `a\\|b` хоёр |\n", "| 一 | 一 |\n|-|-|\n| 二`a\\|b` |\n"),
    ],
)  # fmt: skip
def test_only_the_words_change(tmp_path, source, expected):
    assert translated(written(tmp_path, "a.md", source), reversed_words)[0].decode() == expected
    assert tags(expected) == tags(source)


def test_links_follow_the_anchors_of_translated_headings(tmp_path):
    source = '# нэг хоёр\n\n# нэг хоёр\n\n[a](#нэг-хоёр-1) `[b](#нэг-хоёр)` [гурав][c] <a href="#нэг-хоёр">d</a>\n\n[c]: #%D0%BD%D1%8D%D0%B3-хоёр\n'
    result = translated(written(tmp_path, "a.md", source))[0].decode()
    assert (
        result == '# 一 二\n\n# 一 二\n\n[a](#一-二-1) `[b](#нэг-хоёр)` [三][c] <a href="#一-二">d</a>\n\n[c]: #一-二\n'
    )
    assert re.findall('id="(.*?)"', RENDERER.render(result)) == ["一-二", "一-二-1"]


@pytest.mark.parametrize(
    "translation", ["1. 一", "(1) 一", "- 一", "# 一", "> 一", "---", "```", "[a]: b", "<div>", ""]
)
def test_no_translation_opens_another_block(tmp_path, translation):
    result = translated(written(tmp_path, "a.md", "нэг\n"), lambda line: translation)[0].decode()
    assert tags(result) == ["<p"]


def test_all_that_is_left_is_counted(tmp_path):
    source = "---\na: нэг\n---\n\nхоёр ![гурав](a)\n\n```\nдөрөв\n```\n"
    _, document = translated(written(tmp_path, "a.md", source))
    assert skipped(document) == [("MARKUP", "нэг"), ("MARKUP", "гурав"), ("CODE", "```\nдөрөв\n```")]
