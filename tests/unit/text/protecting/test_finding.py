"""What is protected in a raw sentence, and how amounts are converted. The examples are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.protecting.finding import Shielded, find_protected
from untidy import UNTIDY_TEXT, script

OTHER = {"mn": "zh", "zh": "mn"}


def shown(text, language):
    """Return the text with the value of each protected part in its place, between ⟦ and ⟧."""
    for span in reversed(find_protected(text, language, OTHER[language])):
        text = f"{text[: span.start]}⟦{span.value}⟧{span.ending}{text[span.end :]}"
    return text


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("zh", "明天气温是⟦-25⟧度，后天⟦−3.5℃⟧，从⟦-5⟧度到⟦-25⟧度"),
        ("zh", "从⟦3⟧月-⟦5⟧月，有⟦20m²⟧，⟦5~10⟧个，全场⟦50%off⟧，⟦¥99⟧"),
        ("mn", "үнэ нь ⟦$19.99⟧, ⟦25,000₮⟧, ⟦25 000 ₮⟧ ба ⟦1 250 000⟧ төгрөг."),
        ("mn", "⟦+976 9911 0000⟧, ⟦(011) 32-45-67⟧ эсвэл ⟦99 11 00 00⟧ руу; ковид-⟦19⟧"),
        ("zh", "打开⟦https://zh.wikipedia.org/wiki/乌兰巴托⟧，再看⟦https://a.cn/s?wd=天气&ie=utf-8⟧吧"),
        ("mn", "⟦https://mn.wikipedia.org/wiki/Баян-Өлгий_аймаг⟧ ба ⟦ikon.mn/n/2abc⟧. Дараа нь ⟦бат@жишээ.мон⟧"),
        ("zh", "请打开我的⟦年度报告.docx⟧和⟦README.MD⟧，在⟦/usr/local/bin⟧里。是/否/取消"),
        ("mn", "⟦тайлан_2.pdf⟧ ба ⟦C:\\Program Files\\Бат\\a.txt⟧ тийм/үгүй ⟦~/Баримт/нэг.txt⟧"),
        ("zh", "你好⟦{{ name }}⟧，运行⟦`ls -la, 好`⟧和⟦open(path, 'w')⟧，⟦{名字}⟧"),
        ("zh", "打开⟦Microsoft Word⟧和⟦iPhone 15 Pro⟧，⟦Улаанбаатар⟧很冷"),
        ("mn", "⟦Spotify⟧ дээр ⟦AT&T⟧, ⟦C++⟧, ⟦Wi-Fi⟧, ⟦J. Smith⟧; ⟦Facebook⟧ ⟦5⟧ минут"),
        ("mn", "хvч Kомпьютер ⟦PC⟧ээс _Файл"),
        ("mn", "⟦УБ99112233⟧, ⟦уб99112233⟧, ⟦УБ 99112233⟧, ⟦А-12⟧, ⟦12-Б⟧, ⟦10а⟧ анги, ⟦А/123⟧, ⟦Ми-8⟧, ⟦ЗИЛ-130⟧"),
        ("mn", "машин ⟦1234 УБА⟧, ⟦12-34 УНӨ⟧, ⟦1234УБА⟧ ба ⟦УБА 1234⟧ ирэв"),
        ("mn", "⟦5⟧ГБ, ⟦5⟧кг, ⟦3⟧-Р САР, ⟦2024⟧ ОНД, ⟦1990⟧ АНУ, НҮБ ⟦1945⟧ онд, КОВИД-⟦19⟧"),
        ("zh", "车牌是⟦蒙A12345⟧和⟦京B·88888⟧，在北京⟦A12345⟧"),
        ("mn", "⟦00:00:02.000 --> 00:00:04.500⟧ хүртэл, ⟦{count, number}⟧ ба ⟦{p, number, ::currency/MNT}⟧"),
    ],
)
def test_these_parts_stay_as_typed(language, marked):
    assert shown(marked.replace("⟦", "").replace("⟧", ""), language) == marked


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("zh", "3.5万元，1亿2000万人，$2.5万亿", "⟦35,000⟧元，⟦120,000,000⟧人，⟦$2,500,000,000,000⟧"),
        ("zh", "3-5万人，3000-5万个，3万5，-2千万", "⟦30,000-50,000⟧人，⟦3,000-50,000⟧个，⟦35,000⟧，⟦-20,000,000⟧"),
        (
            "zh",
            "三万五千元，十万零二，两三万，千万别，万一，5百分点",
            "⟦35,000⟧元，⟦100,002⟧，两三万，千万别，万一，⟦5⟧百分点",
        ),
        ("mn", "35 мянган төгрөг, 2,5 саяар, 1.5 ТЭРБУМ", "⟦3.5万⟧ төгрөг, ⟦250万⟧аар, ⟦15亿⟧"),
        ("mn", "2 сая 500 мянгаас, 3 их наяд, 5 мянга", "⟦250万⟧аас, ⟦3万亿⟧, ⟦5000⟧"),
        ("mn", "гучин таван мянган хүн, хоёр мянга, сая ирсэн", "⟦3.5万⟧ хүн, хоёр мянга, сая ирсэн"),
        ("mn", "40 мянгат, 20 м², google ийн, Bat -ээс", "⟦40⟧ мянгат, ⟦20 m²⟧, ⟦google⟧ын, ⟦Bat⟧аас"),
        ("mn", script("3 tümen ger, 2 say^a"), script("⟦3万⟧ ger, ⟦200万⟧")),
    ],
)
def test_amounts_are_converted(language, text, expected):
    assert shown(text, language) == expected


@given(st.integers(1, 99_999), st.sampled_from([("мянга", 10**3), ("сая", 10**6), ("тэрбум", 10**9)]))
def test_an_amount_keeps_its_value_there_and_back(tenths, unit):
    word, size = unit
    (chinese,) = find_protected(f"{tenths // 10}.{tenths % 10} {word}", "mn", "zh")
    (digits,) = find_protected(f"共{chinese.value}元", "zh", "mn")
    assert int(digits.value.replace(",", "")) == tenths * size // 10


@given(
    st.lists(st.one_of(UNTIDY_TEXT, st.sampled_from(["\ufdd0", "0", "{", "}", "5万", " ", "a.b"])), max_size=4),
    st.sampled_from(["mn", "zh"]),
)
def test_normalising_changes_nothing_that_is_masked(parts, language):
    text = "".join(parts)
    spans = find_protected(text, language)
    shielded = Shielded.of(text, spans)
    normalized, moved = shielded._replace(text=normalize(shielded.text, language)).unshielded()
    assert [normalized[span.start : span.end] for span in moved] == [text[span.start : span.end] for span in spans]
