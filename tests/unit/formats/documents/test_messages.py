"""PO, XLIFF and subtitles stay valid, and lose nothing that a person wrote. The examples are model-written."""

import gettext

import pysubs2
import pytest
from lxml import etree

from documents import lines_of, program, reversed_words, skipped, translated, word_for_word, written
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats.documents.document import Target
from fairseq_xlm_mnzh.text.icu import icu_parts

HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: zh\\n"\n\n'


def spaced(line):
    return reversed_words(line, space=" ")


def compiled(tmp_path, content, *checks):
    """Return the messages of a catalogue as a program gets them, once gettext has checked it."""
    path = written(tmp_path, "checked.po", content)
    program("msgfmt", "--check", "--use-fuzzy", *checks, "--output-file", tmp_path / "a.mo", path)
    with (tmp_path / "a.mo").open("rb") as file:
        return [text for key, text in gettext.GNUTranslations(file)._catalog.items() if key]


def test_untouched_entries_stay_byte_for_byte(tmp_path):
    finished = '#comment\r\n#: a.c:1  \r\nmsgid "\\033[1mнэг\\a\\x41"\r\nmsgstr   "" "\\033[1m错误"\r\n  "\\a\\x41"\r\n\r\n#~ msgid "a"\r\n#~ msgstr "b"\r\n'
    source = (
        HEADER.replace("\n", "\r\n") + finished + '#| msgid "a"\r\nmsgid "\\033[1mнэг\\033[0m хоёр\\a"\r\nmsgstr ""\r\n'
    )
    result, document = translated(written(tmp_path, "a.po", source), reversed_words)
    assert result.decode() == source.replace("#|", "#, fuzzy\r\n#|").replace(
        'msgstr ""\r\n', 'msgstr "二\\033[1m一\\033[0m\\a"\r\n'
    )
    assert sorted(compiled(tmp_path, result)) == ["\x1b[1m错误\aA", "二\x1b[1m一\x1b[0m\a"]
    assert skipped(document) == [("TRANSLATED", "\x1b[1mнэг\aA")]


@pytest.mark.parametrize(
    ("flag", "source", "expected"),
    [
        ("c-format", "%d нэг %s хоёр", "二 %2$s 一 %1$d"),
        ("c-format", "%s нэг %s 5%%", "5%% %2$s 一 %1$s"),
        ("c-format", "%1$-5.2f нэг %2$zu\\n", "%2$zu 一 %1$-5.2f\n"),
        ("c-format", "нэг %s", "%s 一"),
        ("python-format", "%(a)s нэг %(b)d", "%(b)d 一 %(a)s"),
        ("python-brace-format", "{a} нэг {b}", "{b} 一 {a}"),
        ("no-wrap", "{} нэг {:d}", "{1:d} 一 {0}"),
        ("no-wrap", "хоёр {n, plural, one {# нэг} other {# гурав}}", "{n, plural, one {一 # 二} other {三 # 二}}"),
    ],
)
def test_placeholders_keep_their_arguments(tmp_path, flag, source, expected):
    path = written(tmp_path, "a.po", f'{HEADER}#, {flag}\nmsgid "{source}"\nmsgstr ""\n')
    assert compiled(tmp_path, translated(path, spaced)[0]) == [expected]


def test_placeholders_that_cannot_move_leave_their_message_untranslated_and_counted(tmp_path):
    source = f'{HEADER}#, python-format\nmsgid "%d нэг %s"\nmsgstr ""\n'
    result, document = translated(written(tmp_path, "a.po", source), spaced)
    assert (result.decode(), skipped(document)) == (source, [("UNFIT", "%d нэг %s")])
    assert compiled(tmp_path, translated(tmp_path / "a.po")[0]) == ["%d 一 %s"]


@pytest.mark.parametrize(
    ("source", "translation", "tag", "expected"),
    [
        ("Тохир&гоо", "设置", "zh", "设置(&G)"),
        ("&Файл...", "文件...", "zh", "文件(&F)..."),
        ("&Нэг && хоёр", "一&二", "zh", "一&&二(&N)"),
        ("文件(&F)", "Файл", "mn", "Файл(&F)"),
    ],
)
def test_one_shortcut_key_is_kept(tmp_path, source, translation, tag, expected):
    path = written(tmp_path, "a.po", f'msgid "{source}"\nmsgstr ""\n')
    assert lines_of(path)[0].count("&") == source.count("&&")
    result, _ = translated(path, lambda line: translation, Target(tag))
    assert compiled(tmp_path, result, "--check-accelerators") == [expected]


@pytest.mark.parametrize("text", ["тайлан_нэр.pdf нээх", "нэг & хоёр", "http://a.mn/?a=1&нэр=2", "研发&销售"])
def test_what_only_looks_like_a_shortcut_key_is_text(tmp_path, text):
    assert lines_of(written(tmp_path, "a.po", f'msgid "{text}"\nmsgstr ""\n')) == [text]


@pytest.mark.parametrize("source", ['msgid "a"\n\nmsgid "b"\nmsgstr ""', '\n\nmsgid "a\nmsgstr ""', '\n\nmsgid "a"'])
def test_a_broken_catalogue_is_refused_by_line(tmp_path, source):
    with pytest.raises(UserError, match=r"a\.po, line 3: this is not valid PO"):
        translated(written(tmp_path, "a.po", source))


def test_the_words_around_a_choice_move_into_its_branches():
    parts = icu_parts("{a} нэг {g, select, m {хоёр {n, number}} other {'{'}}.")
    assert parts == ["", "{g, select, m {", "{a} нэг хоёр {n, number}.", "} other {", "{a} нэг '{'.", "}}", ""]
    assert icu_parts("{a, plural, one {нэг}") is None and icu_parts("{a} нэг }") is None


def xliff_targets(tmp_path, units, version="1.2"):
    source = f'<xliff version="{version}"><file>{units}</file></xliff>'
    result, document = translated(written(tmp_path, "a.xlf", source), reversed_words)
    texts = [etree.tostring(one, encoding=str, with_tail=False) for one in etree.fromstring(result).iter("target")]
    return [text.partition(">")[2].removesuffix("</target>") for text in texts], skipped(document)


def test_xliff_is_filled_by_segment_and_a_draft_is_never_lost(tmp_path):
    def marks(*texts):
        return " ".join(f'<mrk mtype="seg" mid="{number}">{text}</mrk>' for number, text in enumerate(texts))

    segmented = f"<source>нэг хоёр</source><seg-source>{marks('нэг', 'хоёр')}</seg-source>"
    targets, left = xliff_targets(
        tmp_path,
        f"<trans-unit>{segmented}<target>{marks('壹', '')}</target></trans-unit>"
        f"<trans-unit>{segmented}<target>{marks('壹')}</target></trans-unit>"
        f'<trans-unit>{segmented}<target state="new">草稿</target></trans-unit>'
        '<trans-unit><source>гурав</source><target state="new">草稿</target></trans-unit>'
        '<trans-unit><source>%s нэг %d</source><target state="new">%s нэг %d</target></trans-unit>',
    )
    assert targets == [marks("壹", "二"), marks("壹", "二"), "草稿", "草稿", "%2$d一%1$s"]
    assert left == [("TRANSLATED", text) for text in ("нэг", "нэг", "нэг", "хоёр", "гурав")]


def test_xliff_leaves_a_marked_stretch_even_over_two_segments(tmp_path):
    first, second = 'нэг <sm id="a" translate="no"/>хоёр', 'гурав<em startRef="a"/> дөрөв'
    segments = "".join(f"<segment><source>{text}</source></segment>" for text in (first, second))
    targets, left = xliff_targets(tmp_path, f"<unit>{segments}</unit>", "2.0")
    assert targets == ['<sm id="a" translate="no"/>хоёр一', '四гурав<em startRef="a"/>']
    assert left == [("CODE", "хоёр"), ("CODE", "гурав")]


@pytest.mark.parametrize(
    "first",
    [
        "00:00:01,000 --> 00:00:02,000\nнэг\n\nхоёр.",
        "00:00:01,000 --> 00:00:02,000\nнэг\n \nхоёр.",
        "00:00:01,000 --> 00:00:02,000\n\nнэг хоёр.",
        "00:00:01,000 -> 00:00:02,000\nнэг хоёр.",
        "00:00:01:000 --> 00:00:02:000\nнэг хоёр.",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_untidy_cues_are_translated(tmp_path, first, line_end):
    source = f"1\n{first}\n\n2\n00:00:08,000 --> 00:00:09,000\nгурав.".replace("\n", line_end) + "\n"
    result, document = translated(written(tmp_path, "a.srt", source))
    assert lines_of(tmp_path / "a.srt") == ["нэг хоёр.", "гурав."] and not document.skipped
    assert result.decode().split() == word_for_word(source).split()


def test_a_short_translation_of_several_cues_comes_once(tmp_path):
    cues = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{text}\n" for n, text in enumerate(["Гэрлийг", "нь", "унтраа."]))
    result, _ = translated(written(tmp_path, "a.srt", "\n".join(cues)), lambda line: "关灯。")
    texts = [event.text for event in pysubs2.SSAFile.from_string(result.decode())]
    assert len(texts) == 3 and all(texts) and "".join(texts).rstrip("…") == "关灯。"
