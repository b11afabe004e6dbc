"""Subwords, segmenters and the vocabulary."""

import numpy as np
import pytest
from fairseq.tokenizer import tokenize_line
from hypothesis import example, given
from hypothesis import strategies as st

import toy
from fairseq_xlm_mnzh.corpus.segmenter_training import train_segmenter
from fairseq_xlm_mnzh.corpus.vocabulary import sampling_probabilities, weighted_chunks
from fairseq_xlm_mnzh.search.allowed_subwords import allowed_subwords
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.pipeline import Language, TextPipeline
from fairseq_xlm_mnzh.text.tokenising.segmenters import Characters, Jieba, Kytea
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, FIRST_TEXT_ID, MASK, join_pieces
from untidy import UNTIDY_TEXT, learned_pipeline


@pytest.fixture(scope="module")
def segmenters(tmp_path_factory):
    model = tmp_path_factory.mktemp("with space") / "model"
    stems = [first + second for first in toy.WORDS_MN for second in toy.WORDS_MN]
    train_segmenter([(stem, toy.PLURAL_MN[1:]) for stem in stems] + [(stem,) for stem in stems], "mn", model)
    return {"none": None, "characters": Characters(), "jieba": Jieba(), "kytea": Kytea(model)}


@pytest.fixture(scope="module")
def cyrillic_pipeline():
    return learned_pipeline({"mn": ["сайн байна уу", "өглөөний мэнд"]})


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


@given(text=UNTIDY_TEXT)
def test_raw_references_survive_subwords_too(pipeline, text):
    assert join_pieces(tokenize_line(pipeline.to_pieces(pipeline.subwords.split(text)))) == text


def test_each_segmenter_cuts_its_own_script_and_no_other(segmenters):
    word = toy.WORDS_MN[0] * 2
    text = f"今天天气很好 New York {word}{toy.PLURAL_MN[1:]}"
    assert segmenters["characters"](text) == [*"今天天气很", text[5:]]
    assert segmenters["jieba"](text) == ["今天天气", "很", text[5:]]
    assert segmenters["kytea"](text[7:]) == [f"New York {word}", toy.PLURAL_MN[1:]]
    assert Jieba([("气很好", 10**8)])("天气很好") == ["天", "气很好"]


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


def test_a_size_too_small_for_the_alphabet_falls_back_on_bytes():
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 500)))
    pipeline = learned_pipeline({"zh": [text]}, size=350)
    assert len(pipeline.subwords.pieces) <= 350
    assert pipeline.decode(pipeline.encode(text, "zh")) == normalize(text, "zh")


@pytest.mark.parametrize(("alpha", "expected"), [(1, 0.01), (0.5, 1 / (1 + 99**0.5)), (0, 0.5)])
def test_languages_weigh_as_their_share_to_the_power_alpha(alpha, expected):
    sizes = {"mn": 10, "zh": 990}
    assert sampling_probabilities(sizes, alpha)["mn"] == pytest.approx(expected)
    chunks = weighted_chunks({"mn": [[" а"]] * 10, "zh": [["山"]] * 99}, sizes, alpha)  # a tenth of the Chinese
    assert chunks[" а"] / chunks.total() == pytest.approx(expected, rel=0.03)


def test_a_lower_alpha_gives_the_small_language_longer_pieces():
    mongolian, chinese, _ = zip(*toy.sentences(3000, seed=0), strict=True)
    texts = {"mn": mongolian[:10], "zh": chinese}
    fair, proportional = (learned_pipeline(texts, 380, alpha) for alpha in (0, 1))
    assert len(fair.encode(" ".join(toy.WORDS_MN), "mn")) < len(proportional.encode(" ".join(toy.WORDS_MN), "mn"))


def test_each_language_is_allowed_its_own_subwords_and_the_neutral_ones(pipeline):
    pieces = pipeline.subwords.pieces
    counts = np.zeros((2, len(pieces)), dtype=int)
    word, character = pipeline.encode(toy.WORDS_MN[0], "mn")[0], pieces.index("山")
    counts[:, word], counts[:, character] = (1000, 1), (0, 1000)  # one stray Mongolian word in the Chinese
    allowed = allowed_subwords(pieces, counts)
    assert allowed[:, [word, character]].tolist() == [[True, False], [False, True]]
    assert allowed[:, [EOS, pieces.index("a"), pieces.index("7"), pieces.index("<0xE7>")]].all()
    assert not allowed[:, [MASK, pieces.index("<0x0A>"), pieces.index("<0x09>")]].any()
