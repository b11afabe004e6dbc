"""Subwords, the vocabulary and scores."""

import random

import numpy as np
import pytest
import sacrebleu
from fairseq.tokenizer import tokenize_line
from hypothesis import example, given
from hypothesis import strategies as st

import toy
from fairseq_xlm_mnzh.corpus.vocabulary import learn_vocabulary, sampling_probabilities, weighted_chunks
from fairseq_xlm_mnzh.search.allowed import allowed_subwords
from fairseq_xlm_mnzh.text.pipeline import TextPipeline, trim
from fairseq_xlm_mnzh.text.scores import Scorer
from fairseq_xlm_mnzh.text.subwords import EOS, FIRST_TEXT_ID, MASK

AWKWARD = " \t\r\0\u00a0\u202f\u2581\u2585\u2040\u2028\u3000\u0085\u001c\u180b\u180e\u180f\u200d\ufeff\ufffd"
SPELLED_OUT = ["<mask>", "</s>", "<unk>", "<0xE7>", "#fairseq:overwrite"]
FRAGMENTS = [
    *AWKWARD,
    *SPELLED_OUT,
    *toy.WORDS_MN,
    *toy.WORDS_ZH,
    toy.PLURAL_MN,
    "хүч",
    "１２",
    "ﬁ",
    "\\",
    "]",
    "^",
]
TEXT = st.one_of(st.text(), st.lists(st.sampled_from(FRAGMENTS)).map("".join))


def vocabulary(texts, size=None, alpha=0.5):
    sizes = {language: len(sentences) for language, sentences in texts.items()}
    return learn_vocabulary(weighted_chunks(texts, sizes, alpha), size, corpus_characters=0)


@pytest.fixture(scope="module")
def pipeline():
    rng = random.Random(0)
    mongolian, chinese, _ = zip(*toy.sentences(300, seed=0), strict=True)
    untidy = ["".join(rng.choices(FRAGMENTS, k=8)) for _ in range(300)]
    return TextPipeline(vocabulary({"mn": mongolian, "zh": chinese, "xx": untidy}))


@given(text=TEXT, language=st.sampled_from(["mn", "zh", "en"]))
@example(text="\u202fᠤᠨ  ᠨᠣᠮ\u202f\u202f", language="mn")
def test_any_text_survives_subwords_and_fairseqs_split(pipeline, text, language):
    ids = pipeline.encode(text, language)
    pieces = tokenize_line(pipeline.to_pieces(ids))
    assert len(pieces) == len(ids)
    assert all(index >= FIRST_TEXT_ID for index in ids)
    assert pipeline.from_pieces(" ".join(pieces)) == trim(text)


def test_only_outer_whitespace_is_trimmed_and_never_a_connector():
    assert trim("\u3000 a \u00a0b\u202f \t") == "a \u00a0b\u202f"


def test_a_connector_joins_its_suffix(pipeline):
    ids = pipeline.encode(toy.WORDS_MN[0] + toy.PLURAL_MN, "mn")
    assert [pipeline.decode([index]) for index in ids] == [toy.WORDS_MN[0], toy.PLURAL_MN]


def test_a_vocabulary_from_chinese_alone_still_writes_spaces():
    pipeline = TextPipeline(vocabulary({"zh": ["山水", "火木"]}))
    assert pipeline.decode(pipeline.encode("New York 山", "zh")) == "New York 山"


def test_a_size_too_small_for_the_alphabet_falls_back_on_bytes():
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 500)))
    pipeline = TextPipeline(vocabulary({"zh": [text]}, size=350))
    assert len(pipeline.subwords.pieces) <= 350
    assert pipeline.decode(pipeline.encode(text, "zh")) == text


@pytest.mark.parametrize(("alpha", "expected"), [(1, 0.01), (0.5, 1 / (1 + 99**0.5)), (0, 0.5)])
def test_languages_weigh_as_their_share_to_the_power_alpha(alpha, expected):
    sizes = {"mn": 10, "zh": 990}
    assert sampling_probabilities(sizes, alpha)["mn"] == pytest.approx(expected)
    chunks = weighted_chunks({"mn": ["а"] * 10, "zh": ["山"] * 99}, sizes, alpha)  # a tenth of the Chinese
    assert chunks[" а"] / chunks.total() == pytest.approx(expected, rel=0.03)


def test_a_lower_alpha_gives_the_small_language_longer_pieces():
    mongolian, chinese, _ = zip(*toy.sentences(3000, seed=0), strict=True)
    texts = {"mn": mongolian[:10], "zh": chinese}
    fair, proportional = (TextPipeline(vocabulary(texts, 380, alpha)) for alpha in (0, 1))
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


@pytest.mark.parametrize(("language", "tokenizer"), [("zh", "zh"), ("zh-CN", "zh"), ("mn_Cyrl", "intl"), ("en", "13a")])
def test_scores_equal_sacrebleus_and_can_be_summed_over_batches(language, tokenizer):
    references = ["今天天气很好，我们去公园。", "Сайн байна уу, найз минь«та»?", "a b c d e f"]
    hypotheses = ["今天天气不错，我们去公园。", "Сайн байна уу, найз «та»!", "a b c d x"]
    expected = {
        "bleu": sacrebleu.corpus_bleu(hypotheses, [references], tokenize=tokenizer).score,
        "chrf": sacrebleu.corpus_chrf(hypotheses, [references]).score,
    }
    scorer = Scorer(language)
    for name, score in scorer.score(hypotheses, references).items():
        parts = [scorer.statistics(name, hypotheses[part], references[part]) for part in (slice(1), slice(1, 3))]
        assert score.value == expected[name] == scorer.from_statistics(name, np.sum(parts, axis=0).tolist())
