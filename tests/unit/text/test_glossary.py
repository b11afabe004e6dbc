"""Finding terms and literals, and putting them back."""

import math
from collections import Counter

import numpy as np
import pytest
import torch
from fairseq.data import Dictionary

import toy
from fairseq_xlm_mnzh.corpus.slot_examples import slot_examples
from fairseq_xlm_mnzh.models.generator import SentenceLimitedBeamSearch
from fairseq_xlm_mnzh.models.hypotheses import respelled
from fairseq_xlm_mnzh.search.slot_rule import LATE_SLOT_PENALTY, slots_in
from fairseq_xlm_mnzh.text.direction import Direction
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.pipeline import Language
from fairseq_xlm_mnzh.text.protecting.slots import Slotted, protected_spans
from fairseq_xlm_mnzh.text.terms.glossary import Glossary
from fairseq_xlm_mnzh.text.terms.inflection import attach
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
    spans = protected_spans(text, Glossary(entries, Language(language, load_words=lambda: KNOWN)))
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
        ("Ном ном номын малийн канадас японоскоп", "[诺姆] ном номын малийн канадас японоскоп"),
        (script("hühehuda^du hühehudayin"), script("[呼和浩特]_du [呼和浩特]_yin")),
        (script("nomohan dalai jin bulaŋ un"), script("[太平洋湾]_un")),
        (script("höhehta"), "[呼和浩特]"),
        ("3.5 ба 1,000-аас 12:30 50% IPv6 5-р", "[3.5] ба [1,000]аас [12:30] [50%] [IPv6] [5]-р"),
        ("%1$s %s-г %(name)s {0} $1 ^2 %PRODUCT <b>", "[%1$s] [%s]ыг [%(name)s] [{0}] [$1] [^2] [%PRODUCT] [<b>]"),
        ("*.p12 my_cv.tar.gz-г ikon.mn. e.g. end.Next", "[*.p12] [my_cv.tar.gz]ыг [ikon.mn]. e.g. end.Next"),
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


@pytest.mark.parametrize(
    ("term", "forms"),
    [
        ("Япон", "Японы Японыг Японд Японоос Японоор Японтой"),
        ("Итали", "Италийн Италийг Италид Италиас Италиар Италитай"),
        ("Дубай", "Дубайн Дубайг Дубайд Дубайгаас Дубайгаар Дубайтай"),
        ("Хятад", "Хятадын Хятадыг Хятадад Хятадаас Хятадаар Хятадтай"),
        ("Сөүл", "Сөүлийн Сөүлийг Сөүлд Сөүлээс Сөүлээр Сөүлтэй"),
        ("АНУ", "АНУ-ын АНУ-ыг АНУ-д АНУ-аас АНУ-аар АНУ-тай"),
    ],
)
def test_a_cyrillic_ending_is_fitted_to_the_term(term, forms):
    endings = ["ын", "ыг", "д", "аас", "аар", "тай"]
    assert [attach(term, f"{ending} ирэв") for ending in endings] == [f"{form} ирэв" for form in forms.split()]


@pytest.mark.parametrize(
    ("term", "written", "expected"),
    [("hota", "_un", "_yin"), ("yapon", "_yin", "_u"), ("ger", "_du nom", "_tü nom"), ("ger", "_nar", "_nar")],
)
def test_a_traditional_suffix_is_fitted_to_the_term(term, written, expected):
    assert attach(script(term), script(written)) == script(term + expected)


def test_each_value_comes_out_once_whatever_the_model_wrote(pipeline):
    direction = Direction(pipeline, "mn", "zh", Glossary(ENTRIES, pipeline.languages["mn"]))
    ids, values, _ = direction.prepare("Японд 3 %s")
    assert ([index for index in ids if index < FIRST_TEXT_ID], values) == (
        [*range(FIRST_SLOT, FIRST_SLOT + 3)],
        ["日本", "3", "%s"],
    )
    mountain = pipeline.encode("山", "zh")
    assert (
        direction.finish([FIRST_SLOT + 2, FIRST_SLOT + 1, *mountain, FIRST_SLOT + 1, FIRST_SLOT + 9, EOS], values)
        == "%s 3山日本"
    )


def test_input_in_another_script_is_warned_of(pipeline, caplog):
    direction = Direction(pipeline, "mn", "zh")
    for text in (toy.WORDS_MN[0], "12:30", "OK"):
        direction.check_script(text, "line 1")
    assert not caplog.text
    direction.check_script("сайн байна уу", "line 2")
    assert "line 2 is in Cyrillic script, but the model was trained on mn in traditional Mongolian" in caplog.text


def test_the_search_owes_each_slot_of_the_source_and_no_other():
    dictionary = Dictionary()
    for number in range(60):
        dictionary.add_symbol(str(number))
    search = SentenceLimitedBeamSearch(dictionary, 1, 20, 1)
    search.source_slots = slots_in(torch.tensor([[50, 50], [50, FIRST_SLOT], [FIRST_SLOT, 50]]))
    lprobs = torch.full((2, 1, len(dictionary)), -9.0)
    lprobs[..., EOS], lprobs[..., FIRST_SLOT + 1] = -1, -0.5
    written = torch.tensor([[EOS, 50], [EOS, FIRST_SLOT]])
    scores, tokens, _ = search.step(1, lprobs, torch.zeros(2, 1, 1), written, torch.tensor([1, 2]))
    assert (tokens[:, 0].tolist(), scores[:, 0].tolist()) == ([FIRST_SLOT, EOS], [-1 - LATE_SLOT_PENALTY, -1])
    assert lprobs[1, 0, FIRST_SLOT] == lprobs[0, 0, EOS] == -math.inf


def test_respelling_keeps_the_score_and_the_alignment():
    hypothesis = {
        "tokens": torch.tensor([50, FIRST_SLOT, 51, 52, EOS]),
        "positional_scores": torch.tensor([-1.0, -2, -3, -4, -5]),
        "alignment": [(3, 0), (2, 1), (1, 2), (0, 3)],
    }
    changed = respelled(hypothesis, [50, 60, 61, 52])
    assert changed["tokens"].tolist() == [50, 60, 61, 52, EOS]
    assert changed["positional_scores"].tolist() == [-1, -5, 0, -4, -5]
    assert changed["alignment"] == [(3, 0), (2, 1), (2, 2), (0, 3)]


def test_slot_examples_replace_words_that_translate_each_other():
    nouns = {"ном": "图书", "машин": "汽车", "утас": "电话", "сургууль": "学校"}
    frames = [("{}д очно", "去{}"), ("{} хаана вэ", "{}在哪"), ("шинэ {} 25", "25新的{}")]
    pairs = [(mn.format(word), zh.format(other)) for mn, zh in frames for word, other in nouns.items()]
    words = Words.from_spellings(Counter(nouns.keys()))
    examples = slot_examples(
        pairs, (Language("mn", load_words=lambda: words), Language("zh")), 99, np.random.default_rng(0)
    )
    assert [("_".join(mn.texts), "_".join(zh.texts)) for mn, zh in examples[:8]] == [("_д очно", "去_")] * 4 + [
        ("_ хаана вэ", "_在哪")
    ] * 4
    for mongolian, chinese in examples[8:]:
        assert "25" not in "".join(mongolian.texts + chinese.texts)
        assert mongolian.slots == chinese.slots[::-1]
    assert len(examples) == 12
