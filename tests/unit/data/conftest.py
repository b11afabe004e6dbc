"""Fixtures that the tests of batches share."""

import pytest

from batching import stored_sentences
from fairseq_xlm_mnzh.data.words import WordGrouper


@pytest.fixture
def grouper(pipeline):
    return WordGrouper(pipeline.subwords.pieces)


@pytest.fixture
def store(tmp_path):
    return stored_sentences(tmp_path)
