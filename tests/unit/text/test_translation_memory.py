"""Answering a segment from stored pairs. The examples are model-written."""

import pytest

from fairseq_xlm_mnzh.text.translation_memory import TranslationMemory
from untidy import script

PAIRS = [
    ("Гэрлээ унтраа.", "把灯关了。"),
    ("3 файлаас 2 нь устсан", "删了2个，共3个文件"),
    ("1 сар", "一月"),
    ("12 сар", "12个月"),
    ("5 дээр 5 нэм", "5加5"),
    ("35 мянган төгрөг", "3.5万图格里克"),
    ("IPv6 %1$s", "六代%1$s"),
    (script("nom_un ner^e"), "书名"),
    ("гэрлээ унтраа.", "请关灯。"),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ГЭРЛЭЭ  УНТРАА.", "请关灯。"),  # the latest entry
        ("гэрлээ унтраа", "请关灯"),
        ("гэрлээ унтраа?", None),
        ("2 файлаас 3 нь устсан.", "删了3个，共2个文件。"),
        ("1 сар", "一月"),  # the very same numbers come first
        ("7 сар", "7个月"),
        ("6 дээр 6 нэм", "6加6"),
        ("6 дээр 7 нэм", None),  # nothing shows which goes where
        ("2 сая төгрөг", "200万图格里克"),
        ("IPv4 %1$s", None),
        (script("num un nar^a"), "书名"),
    ],
)
def test_a_segment_matches_by_key_with_its_numbers_replaced(text, expected):
    assert TranslationMemory(PAIRS, "mn", "zh").translation(text) == expected


def answer(entry, text, source="mn", target="zh"):
    return TranslationMemory([entry], source, target).translation(text)


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        (("{Name} нээ", "打开{Name}"), "{name} нээ", "打开{name}"),
        (("/Data/A.txt устга", "删除/Data/A.txt"), "/data/a.txt устга", "删除/data/a.txt"),
        (("Bat ирсэн", "巴特来了"), "BAT ирсэн", None),
        (("5 mg уу", "服用5毫克"), "5 Mg уу", None),
        (("5 mg уу", "服用5毫克"), "8 mg уу", "服用8毫克"),
        (("чадал 5 МВт", "功率5兆瓦"), "чадал 5 мВт", None),
        (("А-12 өрөө", "А-12房间"), "А-13 өрөө", None),
    ],
)
def test_a_literal_matches_exactly_or_is_replaced(entry, text, expected):
    assert answer(entry, text) == expected


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        (("Хямдрал 20%", "打8折(优惠20%)"), "Хямдрал 50%", None),
        (("Хямдрал 20%", "打八折(优惠20%)"), "Хямдрал 50%", None),
        (("Хямдрал 20%", "打8折(优惠20%)"), "хямдрал 20%", "打8折(优惠20%)"),
        (("3 цагт", "下午3点"), "9 цагт", None),
        (("үдээс хойш 3 цагт", "下午3点"), "үдээс хойш 4 цагт", "下午4点"),
        (("5 сарын 3", "5月3日（星期五）"), "5 сарын 4", None),
        (("12 сар", "12个月（一年）"), "6 сар", None),
        (("3 сар", "3月"), "18 сар", None),
        (("5 хэм", "零上5度"), "-5 хэм", None),
        (("3 цагт", "3点"), "12:30 цагт", None),
        (("2024-01-05 хүртэл", "到2024年1月5日"), "2025-03-09 хүртэл", "到2025年3月9日"),
        (("үнэ 1,000 төгрөг", "价格1000图格里克"), "үнэ 3 сая төгрөг", "价格300万图格里克"),
    ],
)
def test_a_number_is_swapped_only_where_that_is_safe(entry, text, expected):
    assert answer(entry, text) == expected


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        (("收入1100.2亿元", "орлого 110.02 тэрбум юань"), "收入1236.5亿元", "орлого 123.65 тэрбум юань"),
        (("收入1100.2亿元", script("1100.2 düŋsigür")), "收入1236.5亿元", script("1236.5 düŋsigür")),
        (("收入3.5万元", "орлого 35,000 юань"), "收入2亿元", "орлого 200,000,000 юань"),
        (("第3章", script("3_dugar bölüg")), "第4章", script("4_düger bölüg")),
        (("第3章", script("3 dugar bölüg")), "第4章", script("4 düger bölüg")),
        (("第3章", "3 дугаар бүлэг"), "第4章", "4 дүгээр бүлэг"),
        (("从3开始", "3-аас эхэл"), "从4开始", "4-өөс эхэл"),
    ],
)
def test_a_new_number_takes_the_stored_magnitude_and_its_own_ending(entry, text, expected):
    assert answer(entry, text, "zh", "mn") == expected


def test_a_source_matches_whatever_ending_its_number_asks_for_and_without_its_markup():
    assert answer(("3 дугаар бүлэг", "第3章"), "4 дүгээр бүлэг") == "第4章"
    assert answer(("<b>Хаалгыг</b> бүү нээ", "别开<b>门</b>"), "хаалгыг бүү нээ") == "别开门"
