"""The size of a learned vocabulary, and each language's weight in it."""

import pytest

import toy
from fairseq_xlm_mnzh.corpus.vocabulary import sampling_probabilities, weighted_chunks
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from untidy import learned_pipeline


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
