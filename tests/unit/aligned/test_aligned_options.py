"""The checks on the options of an aligned encoder."""

from dataclasses import asdict
from types import SimpleNamespace

import pytest

from fairseq_xlm_mnzh.aligned.options import (
    AlignedDenoisingOptions,
    AlignedOptions,
    check_options,
    open_store,
    pair_noise,
)
from fairseq_xlm_mnzh.errors import UserError


def config(**given):
    return SimpleNamespace(**asdict(AlignedOptions()) | asdict(AlignedDenoisingOptions()) | given)


def test_an_option_is_refused_without_a_store_or_out_of_its_range():
    check_options(config(), AlignedDenoisingOptions)
    check_options(config(aligned_states="store", word_swap=1.0), AlignedDenoisingOptions)
    with pytest.raises(UserError, match="--pair-noise works on the states"):
        check_options(config(pair_noise="1"), AlignedOptions)
    with pytest.raises(UserError, match="--word-swap must lie between 0 and 1"):
        check_options(config(aligned_states="store", word_swap=1.5), AlignedDenoisingOptions)


def test_options_that_change_subwords_are_refused_with_a_store():
    with pytest.raises(UserError, match="cannot train with --subword-sampling"):
        open_store(config(aligned_states="store", subword_sampling=0.1), None)


def test_noise_is_a_number_or_a_rising_range():
    assert [pair_noise(config(pair_noise=text)).blur for text in ("0.5", "0:2")] == [(0.5, 0.5), (0, 2)]
    for text in ("2:1", "1:2:3", "much"):
        with pytest.raises(UserError, match="--pair-noise"):
            pair_noise(config(pair_noise=text))
