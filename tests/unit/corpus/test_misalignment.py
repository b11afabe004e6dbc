"""Finding where a file slips, by lengths alone."""

import numpy as np
import pytest

from fairseq_xlm_mnzh.corpus.misalignment import find_misalignments


def lengths(count, seed):
    rng = np.random.default_rng(seed)
    sizes = rng.normal(4, 0.5, count)
    return (np.exp(sizes + rng.normal(0, 0.2, count) - shift).astype(int) for shift in (0, 1))


@pytest.mark.parametrize(("offset", "seed"), [(1, 0), (-1, 1), (3, 2), (-25, 3)])
def test_a_slip_is_named_with_its_start_its_end_and_its_size(offset, seed):
    first, second = lengths(3000, seed)
    second[1400:2000] = second[1400 - offset : 2000 - offset].copy()
    (slip,) = find_misalignments(first, second)
    assert slip.offset == offset and abs(slip.start - 1400) <= 20 + abs(offset) and abs(slip.end - 2000) <= 40


def test_files_that_have_not_slipped_raise_no_alarm():
    first, second = lengths(20_000, 0)
    rng, by_length = np.random.default_rng(0), np.argsort(first)
    mismatched, sparse = np.where(rng.random(20_000) < 0.3, rng.permutation(second), second), second * (first % 3 > 0)
    files = [(first, second), (first[by_length], second[by_length]), (first, rng.permutation(second))]
    files += [(first, mismatched), (first, sparse), (first * 0 + 9, second * 0 + 3), (first[:1], second[:1])]
    assert [find_misalignments(*file) for file in files] == [[]] * len(files)
