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
        ("-7 сар", "-7个月"),
        ("6 дээр 6 нэм", "6加6"),
        ("6 дээр 7 нэм", None),  # nothing shows which goes where
        ("2 сая төгрөг", "200万图格里克"),
        ("IPv4 %1$s", None),
        (script("num un nar^a"), "书名"),
    ],
)
def test_a_segment_matches_by_key_with_its_numbers_replaced(text, expected):
    assert TranslationMemory(PAIRS, "mn", "zh").translation(text) == expected
