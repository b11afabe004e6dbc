"""The subwords that a search may write in each language."""

import numpy as np

import toy
from fairseq_xlm_mnzh.search.allowed_subwords import allowed_subwords
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, MASK


def test_each_language_is_allowed_its_own_subwords_and_the_neutral_ones(pipeline):
    pieces = pipeline.subwords.pieces
    counts = np.zeros((2, len(pieces)), dtype=int)
    word, character = pipeline.encode(toy.WORDS_MN[0], "mn")[0], pieces.index("山")
    counts[:, word], counts[:, character] = (1000, 1), (0, 1000)  # one stray Mongolian word in the Chinese
    allowed = allowed_subwords(pieces, counts)
    assert allowed[:, [word, character]].tolist() == [[True, False], [False, True]]
    assert allowed[:, [EOS, pieces.index("a"), pieces.index("7"), pieces.index("<0xE7>")]].all()
    assert not allowed[:, [MASK, pieces.index("<0x0A>"), pieces.index("<0x09>")]].any()
