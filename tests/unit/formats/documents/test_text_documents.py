"""Documents that are text: only their words change. The examples are model-written."""

import polib
import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt

from documents import reversed_words, translated, written
from exchange_files import versions_in
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats.documents.choosing import format_of
from fairseq_xlm_mnzh.formats.documents.document import Target
from fairseq_xlm_mnzh.formats.documents.nodes import Item, Role, Span
from fairseq_xlm_mnzh.formats.documents.tagging import Tagged

# In each sample, a word that must be translated is in capitals, and one that must stay is in lower case.
SAMPLES = {
    "a.html": """<!DOCTYPE html>\r
<html><head><meta charset="utf-8"><title>НЭГ</title><meta name="description" content="ХОЁР">
<style>p::after { content: "нэг" }</style><script>if (a<b) alert("<p>нэг</p>")</script></head>
<body><!-- нэг --><p class=нэг>НЭГ <a href="/нэг" title="ГУРАВ"><b>ХОЁР</b> ДӨРӨВ</a> &amp; <code>нэг</code><br>НЭГ
<li>ХОЁР <img src="нэг.png" alt="НЭГ"><li><span translate="no">нэг <b>хоёр</b></span> ГУРАВ
<pre>нэг\n  хоёр</pre><a href="#"><div>НЭГ</div></a><input type="submit" value="ХОЁР"></body></html>""",
    "a.md": """---
title: нэг
---
# НЭГ *ХОЁР* #

> - [ ] НЭГ **ХОЁР** `нэг` [ГУРАВ](http://a.mn/нэг "нэг") <http://a.mn> \\* $x^2$ ДӨРӨВ[^1]\\
>   НЭГ ![нэг](a.png) [ХОЁР][нэг]

    нэг

| НЭГ | ХОЁР \\| НЭГ |
|---|---|
| НЭГ | НЭГ |

```нэг
нэг
```
<p align="center">ГУРАВ</p>

[нэг]: http://a.mn
""",
    "a.srt": "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<i>НЭГ</i> ХОЁР.\r\n\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\n- НЭГ?\r\n- ХОЁР.\r\n",
    "a.vtt": "WEBVTT\n\nNOTE нэг\n\nнэг\n00:01.000 --> 00:02.000 line:0\n<v нэг>НЭГ &amp; <00:01.500>ХОЁР.\n",
    "a.txt": "  НЭГ\r\n\r\nХОЁР",
}
IN_CHINESE = {"НЭГ": "一", "ХОЁР": "二", "ГУРАВ": "三", "ДӨРӨВ": "四"}


@pytest.mark.parametrize("name", SAMPLES)
def test_only_the_words_change_and_with_no_change_nothing_does(tmp_path, name):
    source = expected = SAMPLES[name]
    for word, chinese in IN_CHINESE.items():
        source, expected = source.replace(word, word.lower()), expected.replace(word, chinese)
    path = written(tmp_path, name, source)
    assert translated(path)[0].decode() == expected
    assert translated(path, str)[0].decode() == source


def test_html_gets_its_language_its_encoding_and_columns(tmp_path):
    path = tmp_path / "a.htm"
    path.write_bytes(
        '<html lang="zh" style="color: red"><meta charset=gb18030><p>中文的句子，和 <b>од</b></p>'.encode("gb18030")
    )
    page = etree.HTML(translated(path, target=Target("mn-Mong", True, True))[0])
    assert page.get("lang") == "mn-Mong" and page.get("style").startswith("color: red; writing-mode: vertical-lr")
    assert (page.findtext(".//b"), page.find(".//meta").get("charset")) == ("*<&", "utf-8")


def test_markdown_parses_as_its_source_did_whatever_the_translation(tmp_path):
    source = "нэг _хоёр_ гурав\nдөрөв\n\nнэг **«хоёр»** од [нэг] од\n\nнэг 1. хоёр\n\n[нэг]: /a\n"
    result = translated(written(tmp_path, "a.md", source), lambda line: reversed_words(line).replace("二1.", "1. "))[0]
    assert MarkdownIt().render(result.decode()).split("\n") == [
        "<p>四三<em>二</em>一</p>",
        '<p>*&lt;&amp;<a href="/a">一</a>*&lt;&amp;<strong>«二»</strong>一</p>',
        "<p>1. 一</p>",
        "",
    ]


def test_a_sentence_over_several_cues_is_translated_whole_and_shared_out(tmp_path):
    texts = ["<i>нэг хоёр</i>", "<i>гурав\nдөрөв.</i>", "нэг", "хоёр."]
    cues = [
        f"{n}\n00:00:{start:02},000 --> 00:00:{start + 1:02},000\n{text}\n"
        for n, (start, text) in enumerate(zip([1, 2, 4, 9], texts, strict=True))
    ]
    seen = []
    result, _ = translated(
        written(tmp_path, "a.srt", "\n".join(cues)), lambda line: seen.append(line) or "我们明天，一起去学校。"
    )
    assert seen == ["нэг хоёр гурав дөрөв.", "нэг", "хоёр."]
    events = pysubs2.SSAFile.from_string(result.decode())
    assert [(event.start, event.plaintext) for event in events][:2] == [(1000, "我们明天，"), (2000, "一起去学校。")]
    assert result.count(b"<i>") == 2 and len(events) == 4


def test_new_messages_are_fuzzy_and_finished_ones_stay(tmp_path):
    source = """msgid ""\nmsgstr "Content-Type: text/plain; charset=CHARSET\\nPlural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"\n
#: a.c:1\n#, c-format\nmsgctxt "нэг"\nmsgid "нэг %s\\nхоёр\u2028гурав\\n"\nmsgstr ""\n
msgid "нэг"\nmsgid_plural "хоёр %d"\nmsgstr[0] ""\nmsgstr[1] ""\n\nmsgid "гурав"\nmsgstr "叁"\n\n#~ msgid "дөрөв"\n#~ msgstr ""\n"""
    result = translated(written(tmp_path, "a.pot", source))[0].decode()
    first, plural, finished, obsolete = catalogue = polib.pofile(result.replace("\u2028", "¶"))
    assert (first.msgctxt, first.msgstr, first.flags) == ("нэг", "一 %s\n二¶三\n", ["fuzzy", "c-format"])
    assert (plural.msgstr_plural, plural.fuzzy) == ({0: "二 %d"}, True)
    assert (finished.msgstr, finished.fuzzy, obsolete.msgstr, catalogue.metadata["Language"]) == ("叁", False, "", "zh")


def targets(result):
    texts = [etree.tostring(one, encoding=str, with_tail=False) for one in etree.fromstring(result).iter("{*}target")]
    return [text.partition(">")[2].removesuffix("</target>") for text in texts]


def test_xliff_1_gets_targets_with_their_codes_for_review(tmp_path):
    source = """<?xml version="1.0" encoding="UTF-16"?><xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="mn" datatype="html"><body>
<trans-unit id="1"><source>нэг <g id="1">хоёр</g> <bpt id="2">&lt;i&gt;</bpt>гурав<ept id="2">&lt;/i&gt;</ept> <x id="3"/></source><note>нэг</note></trans-unit>
<trans-unit id="2"><source>нэг</source><target state="final">壹</target></trans-unit>
<group translate="no"><trans-unit id="3"><source>нэг</source></trans-unit></group>
<trans-unit id="4"><source>нэг хоёр</source><seg-source><mrk mtype="seg" mid="1">нэг</mrk> <mrk mtype="seg" mid="2">хоёр</mrk></seg-source><target state="new">нэг хоёр</target></trans-unit>
</body></file></xliff>"""
    result, document = translated(written(tmp_path, "a.xlf", source), reversed_words)
    assert targets(result) == [
        '<x id="3"/><bpt id="2">&lt;i&gt;</bpt>三<ept id="2">&lt;/i&gt;</ept><g id="1">二</g>一',
        "壹",
        '<mrk mtype="seg" mid="1">一</mrk> <mrk mtype="seg" mid="2">二</mrk>',
    ]
    root = etree.fromstring(result)
    assert [one.get("state") for one in root.iter("{*}target")] == [
        "needs-review-translation",
        "final",
        "needs-review-translation",
    ]
    assert root[0].get("target-language") == "zh" and [one.reason.name for one in document.skipped] == [
        "MARKUP",
        "TRANSLATED",
        "CODE",
    ]


def test_xliff_2_gets_targets_for_review(tmp_path):
    source = """<xliff version="2.0" srcLang="mn" xmlns="urn:oasis:names:tc:xliff:document:2.0"><file id="f"><unit id="1">
<segment><source><pc id="1">нэг</pc> <sc id="2"/>хоёр<ec startRef="2"/> <mrk id="3" translate="no">нэг</mrk></source></segment>
<ignorable><source> </source></ignorable><segment state="final"><source>нэг</source><target>нэг</target></segment></unit></file></xliff>"""
    result, _ = translated(written(tmp_path, "a.xml", source), reversed_words)
    assert targets(result) == [
        '<mrk id="3" translate="no">нэг</mrk><sc id="2"/>二<ec startRef="2"/><pc id="1">一</pc>',
        "нэг",
    ]
    assert b'trgLang="zh"' in result and result.count(b'state="translated" subState="mnzh:needs-review"') == 1


@pytest.mark.parametrize(
    ("source", "tag"),
    [
        ('<srcset setid="a" srclang="mn" trglang="zh">\n<DOC docid="d"><p><seg id="1"> нэг & од</seg>\n<seg id="2">хоёр</seg></p></DOC></srcset>', "tstset"),
        ('<dataset id="a"><doc id="d"><src lang="mn"><p><seg id="1">нэг &amp; од</seg><seg id="2">хоёр</seg></p></src>'
         '<ref lang="zh"><p><seg id="1">壹</seg><seg id="2">贰</seg></p></ref></doc></dataset>', "hyp"),
    ],
)  # fmt: skip
def test_a_test_set_becomes_a_submission_that_can_be_scored(tmp_path, source, tag):
    result, _ = translated(written(tmp_path, "a.xml", source))
    (submission,) = etree.fromstring(result).iter(tag)
    assert "mnzh" in submission.attrib.values()
    assert versions_in(str(written(tmp_path, "out.xml", result.decode()))) == [["一 & *<&", "二"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "нэг,хоёр", "a.csv is a CSV file"),
        ("a.xml", "<resources/>", "neither XLIFF nor a test set"),
        ("a.docx", "нэг", "is not a docx file"),
        ("a.srt", "нэг", "there is no cue"),
        ("a.xlf", "<xliff>\n<file></xliff>", "line 2: this is not well-formed"),
        ("a.xlf", "<xliff>" + "<g>" * 5000, "not well-formed"),
        ("a.xlf", '<!DOCTYPE x [<!ENTITY a SYSTEM "a.txt">]><xliff>&a;</xliff>', "XML entities"),
    ],
)
def test_what_cannot_be_written_back_is_refused(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        translated(written(tmp_path, name, text))


def test_content_tells_the_format_where_the_name_does_not(tmp_path):
    found = [format_of(written(tmp_path, "file", SAMPLES[name])) for name in SAMPLES]
    assert found == ["html", "text", "srt", "vtt", "text"]


def test_deep_nesting_is_no_trouble(tmp_path):
    source = "<div>" * 3000 + "<b>" * 3000 + "нэг" + "</b>" * 3000
    assert translated(written(tmp_path, "a.html", source))[0].decode().endswith(source.replace("нэг", "一"))


@given(st.lists(st.sampled_from(["<g2>", "</g2>", "<x3/>", "<g4>", "</g4>", "<g1>", "a", " "])).map("".join))
def test_every_item_and_span_comes_back_once_whatever_a_translator_does(translation):
    tagged = Tagged(["<g1> ", Span("bold", ["a", Item("code", Role.OBJECT)]), Item("mark", Role.POINT)])
    assert tagged.line == "<g1> <g2>a<x3/></g2><g4></g4>"

    def payloads(nodes):
        kept = [node for node in nodes if not isinstance(node, str)]
        return [payload for node in kept for payload in (node.payload, *payloads(getattr(node, "children", [])))]

    assert sorted(payloads(tagged.read(translation))) == ["bold", "code", "mark"]
