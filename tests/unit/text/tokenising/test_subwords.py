"""Subwords give back exactly the text that they were made from."""

import pytest
from fairseq.tokenizer import tokenize_line
from hypothesis import example, given

import toy
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.tokenising.subwords import join_pieces
from untidy import UNTIDY_TEXT, learned_pipeline


@pytest.fixture(scope="module")
def cyrillic_pipeline():
    return learned_pipeline({"mn": ["сайн байна уу", "өглөөний мэнд"]})


@given(text=UNTIDY_TEXT)
def test_raw_references_survive_subwords_too(pipeline, text):
    assert join_pieces(tokenize_line(pipeline.to_pieces(pipeline.subwords.split(text)))) == text


def test_a_connector_joins_its_suffix(pipeline):
    ids = pipeline.encode(toy.WORDS_MN[0] + toy.PLURAL_MN, "mn")
    assert [pipeline.decode([index]) for index in ids] == [toy.WORDS_MN[0], toy.PLURAL_MN]


def test_a_vocabulary_from_chinese_alone_still_writes_spaces():
    pipeline = learned_pipeline({"zh": ["山水", "火木"]})
    assert pipeline.decode(pipeline.encode("New York 山", "zh")) == "New York山"


@given(text=UNTIDY_TEXT)
@example(text="ᠨᠣᠮ\u202fᠤᠨ \u2040")
def test_a_vocabulary_that_never_saw_a_connector_keeps_it(cyrillic_pipeline, text):
    assert cyrillic_pipeline.decode(cyrillic_pipeline.encode(text, "mn")) == normalize(text, "mn")
