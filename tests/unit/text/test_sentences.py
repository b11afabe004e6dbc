"""Cutting lines into sentences. The examples are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.text.sentences import split_clauses, split_sentences, split_to_fit

TEXT = st.text("аБ山ᠠ1 .!?。！᠃，,”\u202f…/:w", max_size=60)


@pytest.mark.parametrize(
    "cut",
    [
        "Сайн уу? |Би сайн. |Баяртай!",
        "гэрлээ асаа. |хаалгаа хаа",
        "Д. Сүхбаатар 3.5 км явав. |Тэр «ирлээ.» |Ном, дэвтэр г.м. зүйл авав.",
        "播放《你好！明天》这首歌。|播放《你好！》这首歌",
        'тэр "гэрлээ унтраа!" гэж хэлсэн. |ТЭР «ЯВ. ИР!» ГЭВ. |"Сайн уу? Би ирлээ." |Дараа нь (бас. Нэг) явав.',
        "“关灯！”他说。|（见附件。）|下一句“没有结束。|再一句",
        "Ирлээ.</b> |Баяртай! 😀 |`a. B` ба **нэг. Хоёр** гурав",
        "## 1. Гарчиг. |Үг",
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


@given(TEXT, st.integers(1, 9), st.integers(2, 20))
def test_clauses_lose_nothing_and_only_torn_ones_are_marked(sentence, wanted, most):
    clauses = list(split_clauses(sentence, len, wanted, most))
    assert "".join(clause.text for clause in clauses) == sentence
    assert all(len(clause.text) <= most for clause in clauses)
    assert len(sentence) > most or not any(clause.is_torn for clause in clauses)


def test_short_clauses_stay_together():
    clauses = split_clauses("нэг, хоёр, гурав дөрөв тав, 1,000 зургаа", len, wanted=12, most=30)
    assert [clause.text for clause in clauses] == ["нэг, хоёр, ", "гурав дөрөв тав, ", "1,000 зургаа"]


def test_a_long_sentence_is_cut_at_a_pause_and_never_before_a_suffix():
    assert next(split_to_fit("нэг хоёр, гурав дөрөв тав", lambda text: len(text) < 20)) == "нэг хоёр, "
    assert next(split_to_fit("ᠮᠣᠷᠢ ᠨᠣᠮ\u202fᠤᠨᠤᠨᠤᠨᠤ", lambda text: len(text) < 13)) == "ᠮᠣᠷᠢ "
    assert list(split_to_fit("山水12:30火木", lambda text: len(text) < 8)) == ["山水", "12:30火木"]


@pytest.mark.parametrize(
    "cut",
    [
        "他说：“我到了。|请开门。”|播放《你好！明天》这首歌（见附件。很长）。",
        '"Би ирлээ. |Хаалгаа нээ." гэж хэлэв. |Дараа нь явав.',
        "Бид тэгж шийдсэн.” гэжээ. |Дараа нь явав.",
    ],
)
def test_for_pairing_a_quotation_is_cut_but_keeps_its_verb(cut):
    assert split_sentences(cut.replace("|", ""), cuts_quotations=True) == cut.split("|")
