"""Adding characters and subwords to a vocabulary."""

import itertools
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.corpus.vocabulary import count_chunks, learn_vocabulary
from fairseq_xlm_mnzh.corpus.vocabulary_extension import FEWEST_USES, extend_vocabulary
from fairseq_xlm_mnzh.text.tokenising.subwords import is_symbol, join_pieces

RNG = random.Random(0)
OLD_WORDS = [" " + "".join(RNG.choices("абвгдеж", k=RNG.randint(2, 7))) for _ in range(150)]
NEW_WORDS = [" " + "".join(RNG.choices("абвгқңәі", k=RNG.randint(2, 7))) for _ in range(40)] + [" ᠴᠠ\u202fᠶᠢᠨ", "猫"]


def chunks_of(words, uses):
    return count_chunks([word] for word in words * uses)[0]


OLD = learn_vocabulary(chunks_of(OLD_WORDS, 5), 330, 0)
NEW_CHUNKS = chunks_of(NEW_WORDS + OLD_WORDS, FEWEST_USES) + chunks_of([" ёё"], 2)
EXTENDED = extend_vocabulary(OLD, NEW_CHUNKS, chunks_of(OLD_WORDS, 1), None)


def pieces(subwords, text):
    return [subwords.pieces[index] for index in subwords.split(text)]


def test_old_ids_stay_and_known_words_are_cut_as_before():
    assert EXTENDED.pieces[: len(OLD.pieces)] == OLD.pieces
    assert len(set(EXTENDED.pieces)) == len(EXTENDED.pieces)
    assert [EXTENDED.split(word) for word in OLD_WORDS] == [OLD.split(word) for word in OLD_WORDS]


def test_new_words_need_no_bytes_and_only_common_ones_become_subwords():
    assert not any(is_symbol(piece) for word in NEW_WORDS for piece in pieces(EXTENDED, word))
    assert pieces(EXTENDED, " ᠴᠠ\u202fᠶᠢᠨ") == ["▁ᠴᠠ", "⁀ᠶᠢᠨ"]
    assert pieces(EXTENDED, " ёё") == ["▁", "ё", "ё"]


def test_merges_are_those_of_plain_bpe():
    extended = extend_vocabulary(OLD, NEW_CHUNKS, [], None)
    added = extended.pieces[len(OLD.pieces) :]
    so_far = OLD.extended([piece for piece in added if len(piece) == 1])
    for piece in [piece for piece in added if len(piece) > 1][:25]:
        uses = Counter()
        for chunk, count in NEW_CHUNKS.items():
            for left, right in itertools.pairwise(pieces(so_far, chunk.replace("⁀", "\u202f"))):
                uses[left + right] += count
        assert uses[piece] == max(uses.values()) >= FEWEST_USES
        so_far = so_far.extended([piece])


@given(st.text(st.sampled_from("абқң ᠴᠠ\u202f▁⁀猫\t") | st.characters(exclude_categories=["Cs"])))
def test_it_stays_lossless(text):
    assert join_pieces(pieces(EXTENDED, text)) == text


def test_each_new_piece_has_the_old_spelling_of_its_text():
    spellings = EXTENDED.earlier_spellings(len(OLD.pieces))
    texts = [join_pieces([piece]) for piece in EXTENDED.pieces[len(OLD.pieces) :]]
    assert spellings == [OLD.split(text) for text in texts]
    assert [join_pieces(OLD.pieces[index] for index in spelling) for spelling in spellings] == texts


@pytest.mark.parametrize("room", [0, 3, 20])
def test_a_size_limits_what_is_added(room):
    assert len(extend_vocabulary(OLD, NEW_CHUNKS, [], len(OLD.pieces) + room).pieces) == len(OLD.pieces) + room
