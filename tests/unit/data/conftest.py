"""Fixtures that the tests of batches share."""

import pytest

from batching import stored_sentences
from fairseq_xlm_mnzh.data.words import WordCutter


@pytest.fixture
def cutter(pipeline):
    return WordCutter(pipeline.subwords.pieces)


@pytest.fixture
def store(tmp_path):
    return stored_sentences(tmp_path)
