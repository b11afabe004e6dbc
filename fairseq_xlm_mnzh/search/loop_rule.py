"""The rule against loops in a search: a translation repeats itself no more than its source does.

Ordinary text doubles words and names a thing twice, so the rule bars only what is beyond that: a third copy of a short
run or a second copy of a long one straight after itself, and a phrase that is written a third time anywhere.
"""

import math
from collections import Counter

import numpy as np
from torch import Tensor

from ..modules.tensors import to_device
from ..text.tokenising.subwords import BYTE_PIECES, FIRST_TEXT_ID, PAD

_LONG_RUN, _PHRASE = 4, 6  # subwords
_MOST_COPIES = 2  # of a phrase, anywhere in a translation
_LONGEST_PERIOD = 16  # of the runs that are sought in a source
_FIRST_WHOLE_PIECE = FIRST_TEXT_ID + len(BYTE_PIECES)


def extra_copies(sources: np.ndarray) -> np.ndarray:
    """Return how many more copies of a run each sentence's translation may have, as its source [n, S] has them too."""
    extra = np.zeros(len(sources), dtype=np.int64)
    for place, row in enumerate(sources.tolist()):
        tokens = [token for token in row if token != PAD]
        if len(set(tokens)) == len(tokens):
            continue
        runs = Counter(zip(tokens, tokens[1:], tokens[2:], strict=False))
        in_a_row = [_copies_in_a_row(tokens, period) - 1 for period in range(1, min(len(tokens), _LONGEST_PERIOD))]
        in_a_row[0] -= 1  # one subword twice is mostly a double letter
        extra[place] = max(max(runs.values(), default=0) - _MOST_COPIES, *in_a_row, 0)
    return extra


def _copies_in_a_row(tokens: list[int], period: int) -> int:
    longest = matched = 0
    for token, earlier in zip(tokens[period:], tokens, strict=False):
        matched = matched + 1 if token == earlier and token >= _FIRST_WHOLE_PIECE else 0
        longest = max(longest, matched)
    return 1 + longest // period


def looping_tokens(tokens: np.ndarray, extra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of `tokens` [hypotheses, T] and, for each, a next token that would complete a loop.

    `extra` has the `extra_copies` of each row.
    """
    length = tokens.shape[1]
    # Each earlier place that holds a row's last token may be the end of a run that the row is now repeating.
    rows, ends = np.nonzero(tokens[:, :-1] == tokens[:, -1:])
    if not len(rows):
        return rows, ends
    periods = length - 1 - ends
    matched = np.ones(len(rows), dtype=np.int64)
    going = np.arange(len(rows))
    for back in range(1, length):
        going = going[ends[going] >= back]
        going = going[tokens[rows[going], ends[going] - back] == tokens[rows[going], length - 1 - back]]
        if not len(going):
            break
        matched[going] += 1
    following = tokens[rows, ends + 1]

    allowed_in_a_row = np.where(periods < _LONG_RUN, 2, 1) + extra[rows]
    is_loop = matched + 1 >= allowed_in_a_row * periods
    # The bytes of two rare characters are as long as a phrase, so they are not counted.
    is_long = (matched + 1 >= _PHRASE) & (following >= _FIRST_WHOLE_PIECE)
    if is_long.any():
        runs = (rows * (tokens.max() + 1) + following)[is_long]
        _, run_of, copies = np.unique(runs, return_inverse=True, return_counts=True)
        is_loop[is_long] |= copies[run_of] >= _MOST_COPIES + extra[rows[is_long]]
    return rows[is_loop], following[is_loop]


def bar_loops(log_probs: Tensor, tokens: np.ndarray, extra: np.ndarray, columns: np.ndarray | None = None) -> None:
    """Apply the rule to `log_probs` [sentences, beam, vocabulary], in place.

    Args:
        log_probs: Those of each hypothesis's next token.
        tokens: What each hypothesis has written, [sentences, beam, T].
        extra: The `extra_copies` of each sentence.
        columns: The column of each token in `log_probs`, if that is not its id.
    """
    beam = tokens.shape[1]
    rows, barred = looping_tokens(tokens.reshape(-1, tokens.shape[2]), extra.repeat(beam))
    if len(rows):
        places = np.stack([rows // beam, rows % beam, barred if columns is None else columns[barred]])
        log_probs[tuple(to_device(places, log_probs.device))] = -math.inf
