"""Each segmenter cuts its own script, and loses nothing."""

import pytest
from fairseq.tokenizer import tokenize_line
from hypothesis import example, given
from hypothesis import strategies as st

import toy
from fairseq_xlm_mnzh.corpus.segmenter_training import train_segmenter
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.pipeline import Language, TextPipeline
from fairseq_xlm_mnzh.text.tokenising.segmenters import Characters, Jieba, Kytea
from fairseq_xlm_mnzh.text.tokenising.subwords import FIRST_TEXT_ID
from untidy import UNTIDY_TEXT


@pytest.fixture(scope="module")
def segmenters(tmp_path_factory):
    model = tmp_path_factory.mktemp("with space") / "model"
    stems = [first + second for first in toy.WORDS_MN for second in toy.WORDS_MN]
    train_segmenter([(stem, toy.PLURAL_MN[1:]) for stem in stems] + [(stem,) for stem in stems], "mn", model)
    return {"none": None, "characters": Characters(), "jieba": Jieba(), "kytea": Kytea(model)}


@pytest.mark.parametrize("kind", ["none", "characters", "jieba", "kytea"])
@given(text=UNTIDY_TEXT, language=st.sampled_from(["mn", "zh", "en"]))
@example(text="\u202fᠤᠨ  ᠨᠣᠮ\u202f\u202f𠀀𠀁", language="mn")
def test_decoding_gives_the_normalised_text_through_fairseqs_split(pipeline, segmenters, kind, text, language):
    pipeline = TextPipeline(pipeline.subwords, {language: Language(language, lambda: segmenters[kind])})
    ids = pipeline.encode(text, language)
    pieces = tokenize_line(pipeline.to_pieces(ids))
    assert len(pieces) == len(ids)
    assert all(index >= FIRST_TEXT_ID for index in ids)
    assert pipeline.from_pieces(" ".join(pieces)) == normalize(text, language)


def test_each_segmenter_cuts_its_own_script_and_no_other(segmenters):
    word = toy.WORDS_MN[0] * 2
    text = f"今天天气很好 New York {word}{toy.PLURAL_MN[1:]}"
    assert segmenters["characters"](text) == [*"今天天气很", text[5:]]
    assert segmenters["jieba"](text) == ["今天天气", "很", text[5:]]
    assert segmenters["kytea"](text[7:]) == [f"New York {word}", toy.PLURAL_MN[1:]]
    assert Jieba([("气很好", 10**8)])("天气很好") == ["天", "气很好"]
