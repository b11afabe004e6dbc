"""Cutting lines into sentences. The examples are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.text.sentences import split_sentences, split_to_fit

TEXT = st.text("аБ山ᠠ1 .!?。！᠃，,”\u202f…/:w", max_size=60)


@pytest.mark.parametrize(
    "cut",
    [
        "Сайн уу? |Би сайн. |Баяртай!",
        "гэрлээ асаа. |хаалгаа хаа",
        "Д. Сүхбаатар 3.5 км явав. |Тэр «ирлээ.» |Ном, дэвтэр г.м. зүйл авав.",
        "1. Файлыг нээнэ. |2. Хадгална.",
        "https://a.example/x?y=1. |Дараа нь a.b@c.example руу бич.",
        "你好！|他说：“走吧。”|真的吗？！|好!|是3.5元",
        "ᠰᠠᠶᠢᠨ ᠤᠤ︖ |ᠨᠣᠮ\u202fᠤᠨ ᠨᠡᠷ\u180eᠡ᠃|ᠮᠣᠷᠢ᠂ ᠦᠬᠡᠷ᠃",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(cut):
    assert split_sentences(cut.replace("|", "")) == cut.split("|")


@given(TEXT, st.integers(1, 20))
def test_pieces_fit_and_lose_nothing(line, most):
    pieces = [piece for one in split_sentences(line) for piece in split_to_fit(one, lambda text: len(text) <= most)]
    assert "".join(pieces) == line
    assert all(0 < len(piece) <= most for piece in pieces)


def test_a_long_sentence_is_cut_at_a_pause_and_never_before_a_suffix():
    assert next(split_to_fit("нэг хоёр, гурав дөрөв тав", lambda text: len(text) < 20)) == "нэг хоёр, "
    assert next(split_to_fit("ᠮᠣᠷᠢ ᠨᠣᠮ\u202fᠤᠨᠤᠨᠤᠨᠤ", lambda text: len(text) < 13)) == "ᠮᠣᠷᠢ "
    assert list(split_to_fit("山水12:30火木", lambda text: len(text) < 8)) == ["山水", "12:30火木"]
