"""Finding terms and literals, and putting them back."""

import pytest

from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.pipeline import Language
from fairseq_xlm_mnzh.text.protecting.finding import find_protected
from fairseq_xlm_mnzh.text.protecting.slots import Slotted, protected_spans
from fairseq_xlm_mnzh.text.terms.glossary import Glossary
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, FIRST_SLOT, FIRST_TEXT_ID
from fairseq_xlm_mnzh.text.tokenising.word_list import Words
from untidy import script

ENTRIES = [
    *[
        ("япон", "日语"),
        ("Япон", "日本"),
        ("Итали", "意大利"),
        ("Канада", "加拿大"),
        ("Сычуань", "四川"),
        ("Ном", "诺姆"),
    ],
    *[("Нью-Йорк", "纽约"), ("Нью-Йорк муж", "纽约州"), ("АНУ", "美国"), ("Увс аймаг", "乌布苏省"), ("Хятад", "中国")],
    *[("Люксембург", "卢森堡"), ("Мали", "马里"), ("Мадагаскар", "马达加斯加"), ("Япон", "东瀛")],
    *[(script("höhehota"), "呼和浩特"), (script("nomuhan dalai_yin bulaŋ"), "太平洋湾")],
]
KNOWN = Words.from_spellings({"ном": 9, "мал": 9, "канадас": 1})


def slotted(text, language="mn"):
    entries = ENTRIES if language == "mn" else [entry[::-1] for entry in ENTRIES]
    text = normalize(text, language)
    spans = protected_spans(
        text, Glossary(entries, Language(language, load_words=lambda: KNOWN)), find_protected(text, language)
    )
    first, *rest = Slotted.of(text, spans).texts
    return first + "".join(f"[{span.value}]{after}" for span, after in zip(spans, rest, strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Японд японы", "[日本]д [日本]ын"),
        ("Би япон хэл сурна", "Би [日语] хэл сурна"),
        ("Италиас Италийг Канадын Сычуанийн", "[意大利]аас [意大利]ыг [加拿大]ын [四川]ын"),
        ("Увс аймгаар, АНУ-тай", "[乌布苏省]аар, [美国]тай"),
        ("нью йоркт, Нью-Йорк мужид", "[纽约]д, [纽约州]д"),
        ("Япончуудын Xятад", "[日本]чуудын [中国]"),
        ("Люксенбургийн Мадгаскар", "[卢森堡]ын [马达加斯加]"),
        ("Ном ба Ном ном номын малийн канадас японоскоп", "Ном ба [诺姆] ном номын малийн канадас японоскоп"),
        (script("hühehuda^du hühehudayin"), script("[呼和浩特]_du [呼和浩特]_yin")),
        (script("nomohan dalai jin bulaŋ un"), script("[太平洋湾]_un")),
        (script("höhehta"), "[呼和浩特]"),
        ("3.5 ба 1,000-аас 12:30 50% IPv6 5-р", "[3.5] ба [1,000]аас [12:30] [50%] [IPv6] [5]-р"),
        ("%1$s %s-г %(name)s {0} $1 ^2 %PRODUCT <b>", "[%1$s] [%s]ыг [%(name)s] [{0}] [$1] [^2] [%PRODUCT] [<b>]"),
        ("*.p12 my_cv.tar.gz-г ikon.mn. e.g. end.Next", "[*.p12] [my_cv.tar.gz]ыг [ikon.mn]. [e.g. end.Next]"),
        ("https://a.mn/wiki/Япон?b=1, www.a.mn-д a.b@c.mn.", "[https://a.mn/wiki/Япон?b=1], [www.a.mn]д [a.b@c.mn]."),
    ],
)
def test_mongolian_terms_and_literals_are_found(text, expected):
    assert slotted(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我从紐約州去日本", "我从[Нью-Йорк муж]去[Япон]"),
        ("日本人在中国", "[Япон]人在[Хятад]"),
        ("其中国家今日本地", "其中国家今日本地"),
        ("去马达嘉斯加", "去[Мадагаскар]"),
        ("见https://a.cn/b了解%d个", "见[https://a.cn/b]了解[%d]个"),
    ],
)
def test_chinese_terms_are_found_as_words(text, expected):
    assert slotted(text, "zh") == expected


def test_a_term_wins_within_a_name_but_cuts_no_literal():
    glossary = Glossary([("Word", "文字"), ("wiki", "维基"), ("4G сүлжээ", "四代网络")], Language("mn"))
    text = "Microsoft Word Online-д https://a.mn/wiki/b 4G сүлжээ"
    spans = protected_spans(text, glossary, find_protected(text, glossary.language))
    assert [span.value for span in spans] == ["Microsoft", "文字", "Online", "https://a.mn/wiki/b", "四代网络"]
    assert spans[2].ending == "д"


def test_a_common_short_word_of_traditional_script_is_no_term():
    entries = [(script(term), value) for term, value in [("ni", "周日"), ("ba", "周五"), ("ed", "物"), ("nom", "书")]]
    words = Words.from_spellings({script("ed"): 9, script("nom"): 9})
    glossary = Glossary(entries, Language("mn", load_words=lambda: words))
    assert [span.value for span in glossary.find(script("nom ni ed ba ger"))] == ["书"]
    assert [span.value for span in glossary.find(script("ni"))] == ["周日"]


def test_each_value_comes_out_once_whatever_the_model_wrote(pipeline):
    text = "Японд 3 %s"
    spans = protected_spans(text, Glossary(ENTRIES, pipeline.languages["mn"]), find_protected(text, "mn"))
    ids, values = Slotted.of(text, spans).encode(pipeline, "mn"), [span.value for span in spans]
    assert [index for index in ids if index < FIRST_TEXT_ID] == [*range(FIRST_SLOT, FIRST_SLOT + 3)]
    assert values == ["日本", "3", "%s"]
    written = [FIRST_SLOT + 2, FIRST_SLOT + 1, *pipeline.encode("山", "zh"), FIRST_SLOT + 1, FIRST_SLOT + 9, EOS]
    assert Slotted.decoded(written, pipeline).filled(values, pipeline.languages["zh"]) == "%s 3山日本"
