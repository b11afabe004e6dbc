"""Learns one BPE vocabulary for all languages."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import regex
import sentencepiece

from ..errors import UserError
from ..text.tokenising import subwords
from ..text.tokenising.subwords import Subwords

FIXED_PIECES = subwords.FIRST_TEXT_ID + len(subwords.BYTE_PIECES)
SMALLEST_SIZE = FIXED_PIECES + 16
LARGEST_SIZE = 100_000_000
ALPHABET_COVERAGE = 0.99995
CHARACTERS_PER_MERGE = 300
FEWEST_MERGES, MOST_MERGES = 500, 30_000

# No piece crosses a chunk's edge. A connector opens a chunk, so that it joins its suffix and not the stem.
# Whitespace and control characters match nothing, and so are only ever written as bytes.
_CHUNK = regex.compile(
    rf"""[ ]?(?:
        \p{{Han}}{{1,64}}
      | {subwords.CONNECTOR_MARK}?[[\p{{L}}\p{{M}}\u180e\u200c\u200d]--\p{{Han}}]{{1,64}}
      | \p{{N}}
      | [^\p{{L}}\p{{M}}\p{{N}}\p{{Han}}\s\p{{Cc}}\u2585{subwords.CONNECTOR_MARK}]{{1,8}}
      | {subwords.CONNECTOR_MARK}
    )""",
    regex.VERBOSE | regex.VERSION1,
)


def sampling_probabilities(sizes: Mapping[str, int], alpha: float) -> dict[str, float]:
    """Return each language's chance of being drawn, which goes with its share of the sentences to the power `alpha`."""
    total = sum(size**alpha for size in sizes.values())
    return {language: size**alpha / total for language, size in sizes.items()}


def weighted_chunks(samples: Mapping[str, Iterable[list[str]]], sizes: Mapping[str, int], alpha: float) -> Counter[str]:
    """Count chunks as a draw of sentences by `sampling_probabilities` would on average.

    `samples` holds some or all of the `sizes` sentences of each language, each cut into its units. Weighting
    them in place of drawing adds no noise, and loses no rare character.
    """
    probabilities = sampling_probabilities(sizes, alpha)
    counts, weights = {}, {}
    for language, sentences in samples.items():
        counts[language], read = count_chunks(sentences)
        weights[language] = probabilities[language] / read
    unit = min(weights.values()) / 16  # sentencepiece counts in integers
    chunks: Counter[str] = Counter()
    for language, counted in counts.items():
        weight = round(weights[language] / unit)
        chunks.update({chunk: count * weight for chunk, count in counted.items()})
    return chunks


def count_chunks(sentences: Iterable[list[str]]) -> tuple[Counter[str], int]:
    """Count the chunks, which no piece may cross, in sentences that are cut into units. Also count the sentences."""
    counts: Counter[str] = Counter()
    read = 0
    for units in sentences:
        read += 1
        for part in subwords.marked_parts("\n".join(units))[::2]:
            counts.update(_CHUNK.findall(part))
    return counts, read


def suitable_merges(characters: int) -> int:
    """Return the number of BPE merges that suits a text of so many characters."""
    return min(MOST_MERGES, max(FEWEST_MERGES, characters // CHARACTERS_PER_MERGE))


def learn_vocabulary(chunks: Counter[str], size: int | None, corpus_characters: int) -> Subwords:
    """Learn at most `size` pieces, or as many as suit a corpus of so many characters."""
    most_characters = None if size is None else (size - FIXED_PIECES) * 9 // 10
    alphabet = {" ", *choose_alphabet(chunks, most_characters)}
    if size is None:
        size = (FIXED_PIECES + len(alphabet) + suitable_merges(corpus_characters)) // 8 * 8  # GPUs like multiples of 8
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=_training_rows(chunks, alphabet),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        # These four keep it lossless.
        normalization_rule_name="identity",
        byte_fallback=True,
        remove_extra_whitespaces=False,
        add_dummy_prefix=False,
        split_by_unicode_script=False,
        bos_id=subwords.BOS,
        pad_id=subwords.PAD,
        eos_id=subwords.EOS,
        unk_id=subwords.UNK,
        control_symbols=list(subwords.RESERVED_SYMBOLS),
        minloglevel=2,
    )
    return Subwords(model.getvalue())


def choose_alphabet(chunks: Counter[str], most: int | None) -> list[str]:
    """Return the characters that get a piece, commonest first. The rest are written as bytes."""
    counts: Counter[str] = Counter()
    for chunk, count in chunks.items():
        for character in chunk:
            counts[character] += count
    if not counts:
        raise UserError("The training text has no printable character. Check the files.")
    alphabet, uncovered = [], ALPHABET_COVERAGE * counts.total()
    for character, count in counts.most_common(most):
        if uncovered > 0:
            alphabet.append(character)
        uncovered -= count
    return alphabet


def _training_rows(chunks: Counter[str], alphabet: set[str]) -> Iterator[str]:
    # Without a piece for the space, sentencepiece would write the bytes of its stand-in.
    yield " \t1"
    runs = regex.compile(f"[{regex.escape(''.join(sorted(alphabet)))}]+")
    for chunk, count in chunks.items():
        for run in runs.findall(chunk):
            yield f"{run}\t{count}"
