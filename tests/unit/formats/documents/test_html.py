"""HTML keeps its structure and its behaviour. The examples are model-written."""

import pytest

from documents import lines_of, reversed_words, skipped, translated, written
from fairseq_xlm_mnzh.formats.documents.document import Target
from serving import browser_page

META = '<meta charset="utf-8"/>'


def result(tmp_path, source, **options):
    return translated(written(tmp_path, "a.html", source), reversed_words, **options)[0].decode().replace(META, "")


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("<h1>нэг</h1><h2>хоёр</h2><f0>гурав</f0> нэг", ["нэг", "хоёр", "<g1>гурав</g1> нэг"]),
        ("<nav>нэг <a href=a>хоёр</a> <a href=b>гурав</a></nav>", ["нэг", "хоёр", "гурав"]),
        ("<p><a href=a>нэг</a> | <a href=b>хоёр</a> | гурав", ["нэг", "хоёр", "| гурав"]),
        ("<p><a href=a>нэг</a><a href=b>хоёр</a>", ["нэг", "хоёр"]),
        ("<p>нэг <a href=a>хоёр</a> <a href=b>гурав</a>.", ["нэг <g1>хоёр</g1> <g2>гурав</g2>."]),
        ("нэг 10<sup>6</sup>, H<sub>2</sub>O, 20 м<sup>2</sup>", ["нэг <x1/>, <x2/>, <x3/>"]),
        ("нэг <del>500</del><ins>400</ins> хоёр<sup>1</sup>", ["нэг <x1/> хоёр<g2></g2>"]),
        ('нэг <b>10</b><span style="vertical-align: super">6</span>', ["нэг <x1/>"]),
        ("<del>нэг</del><ins>хоёр</ins>", ["<g1>нэг</g1> <g2>хоёр</g2>"]),
        ("<s>нэг 500</s>400", ['<g1>нэг 500</g1><br id="2"/>400']),
        ("<ruby>医院<rt>yīyuàn</rt></ruby>在哪里？", ["<g1>医院<g2></g2></g1>在哪里？"]),
        ("нэг <span hidden>хоёр</span>", ["нэг", 'хоёр<br id="1"/>']),
        ('<div style="white-space: pre-wrap">нэг\nхоёр</div>', ['нэг<br id="1"/>хоёр']),
        ("<title>нэг <b></title><![ x ]><p>хоёр<a href='", ["нэг <b>", "хоёр"]),
        ('<html xmlns="x"><script src="a"/><p>нэг</p>', ["нэг"]),
    ],
)
def test_what_a_translator_is_given(tmp_path, source, lines):
    assert lines_of(written(tmp_path, "a.html", source)) == lines


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p>😀𠀀</p><p>нэг</p>\x0c\u2028<p>хоёр", "<p>😀𠀀</p><p>一</p>\x0c\u2028<p>二"),
        ("<p>нэг 10<sup>6</sup> хоёр", "<p>二10<sup>6</sup>一"),
        ("<p>нэг <?php echo $a->b; ?> хоёр", "<p>二<?php echo $a->b; ?>一"),
        ("<?php if ($a > 1): ?>нэг хоёр<?php else: ?>гурав<?php endif ?>", "<?php if ($a > 1): ?>二一<?php else: ?>三<?php endif ?>"),
        ('<a href="<?= "a" ?>" title="нэг {{ a > b }}">хоёр</a>', '<a href="<?= "a" ?>" title="{{ a > b }}一">二</a>'),
        ("{% if a < b %}нэг{% endif %}<% x %>", "{% if a < b %}一{% endif %}<% x %>"),
        ('<p lang=mn-MN>нэг <i lang="en">one</i><code lang=mn>нэг</code>', '<p lang="zh"><code lang=mn>нэг</code><i lang="en">one</i>一'),
        ("<p>нэг<![ x ]>\r\n<p>хоёр\r<p>гурав<a href='", "<p><![ x ]>一\r\n<p>二\r<p>三<a href='"),
        ("<option>нэг<option value=''>хоёр", "<option value=\"нэг\">一<option value=''>二"),
    ],
)  # fmt: skip
def test_all_but_the_words_is_kept(tmp_path, source, expected):
    assert result(tmp_path, source) == expected


@pytest.mark.parametrize(
    ("declaration", "encoding", "text"),
    [
        ("<meta charset=windows-1251>", "cp1251", "Цаг агаар"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=big5">', "big5", "醫院在哪裡"),
        ("<meta charset=gb2312>", "utf-8", "医院在哪里"),  # saved anew by an editor
    ],
)
def test_a_declared_encoding_is_honoured_and_becomes_utf_8(tmp_path, declaration, encoding, text):
    path = written(tmp_path, "a.html", f"{declaration}<p>{text}".encode(encoding))
    assert lines_of(path) == [text]
    assert 'utf-8"' in (page := translated(path)[0].decode()) and page.count("<meta") == 1


def test_columns_go_when_the_script_does(tmp_path):
    source = '<html style="writing-mode: vertical-lr"><p>нэг'
    assert (
        result(tmp_path, source, target=Target("zh", source="mn-Mong"))
        == '<html style="writing-mode: horizontal-tb"><p>一'
    )


def test_all_that_is_left_is_counted(tmp_path):
    source = "<p data-a=нэг>хоёр <code>гурав</code>\n<!-- дөрөв --><svg><text>тав</text></svg><input value=зургаа>"
    _, document = translated(written(tmp_path, "a.html", source))
    assert [(one.place, one.reason.name) for one in document.skipped] == [
        ("line 1", "MARKUP"), ("line 1", "MARKUP"), ("line 1", "CODE"), ("line 2", "CODE"), ("line 2", "MARKUP")
    ]  # fmt: skip
    assert all(word in str(skipped(document)) for word in ("нэг", "гурав", "дөрөв", "тав", "зургаа"))


def test_a_browser_shows_the_translation_and_sends_the_same_form(tmp_path):
    source = """<!DOCTYPE html><title>нэг</title><h1>нэг</h1><h2>хоёр</h2><nav><a href=a>гурав</a> <a href=b>дөрөв</a></nav>
<p>нэг 10<sup>6</sup></p><form><select name=s><option>нэг<option selected> хоёр  "гурав" </select></form>"""
    content = translated(written(tmp_path, "a.html", source), reversed_words)[0]
    with browser_page() as page:
        page.route("**/*", lambda route: route.fulfill(body=content, content_type="text/html"))
        page.goto("http://127.0.0.1/a.html")
        assert page.evaluate("[document.characterSet, document.compatMode, document.title]") == [
            "UTF-8",
            "CSS1Compat",
            "一",
        ]
        assert page.locator("h1, h2, a, sup").all_inner_texts() == ["一", "二", "三", "四", "6"]
        assert page.evaluate("new FormData(document.forms[0]).get('s')") == 'хоёр "гурав"'
