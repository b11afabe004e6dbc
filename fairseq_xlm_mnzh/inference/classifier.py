"""Labels raw text with a checkpoint of xlm_classification."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..modules.classifier import ClassifierHead
from ..modules.encoder_decoder import load_weights
from ..modules.stack import Stack
from ..modules.tensors import joined_within, padded
from ..storage.checkpoints import read_checkpoint
from ..storage.model_record import CLASSIFIER
from ..storage.prepared_folder import PreparedFolder
from ..storage.shape import DropoutRates
from ..text.tokenising.subwords import EOS

_BATCH = 32


class Classifier:
    """A trained classifier, opened from its checkpoint and the data folder that it was trained on."""

    def __init__(self, path: Path, data: PreparedFolder) -> None:
        checkpoint = read_checkpoint(path)
        self._data, self._record = data, checkpoint.record
        self._record.check_use(str(path), CLASSIFIER, data)
        shape = self._record.stacks["encoder"].shape
        self._encoder = Stack(shape, DropoutRates(), causal=False, predicts=False)
        self._head = ClassifierHead(shape.embed_dim, len(self._record.labels), self._record.pooling, 0.0)
        load_weights(self._encoder, checkpoint.weights, "encoder.stack.", str(path))
        load_weights(self._head, checkpoint.weights, "head.", str(path))

    def label_lines(self, lines: Iterable[str], language: str, name: str) -> Iterator[tuple[str, float] | None]:
        """Yield each line's label and its probability, or None if it is blank. `name` is that of the lines' file."""
        language_index, numbered = self._data.language_index(language), enumerate(lines, 1)
        while batch := list(itertools.islice(numbered, _BATCH)):
            rows = [self._row(line, language, f"{name}, line {number}") for number, line in batch if line.strip()]
            labels = iter(self._best_labels(rows, language_index))
            for _, line in batch:
                yield next(labels) if line.strip() else None

    def _best_labels(self, rows: list[np.ndarray], language_index: int) -> list[tuple[str, float]]:
        if not rows:
            return []
        best = self._head(self._encoder, padded(rows), language_index).softmax(dim=1).max(dim=1)
        labels = [self._record.labels[index] for index in best.indices.tolist()]
        return list(zip(labels, best.values.tolist(), strict=True))

    def _row(self, line: str, language: str, place: str) -> np.ndarray:
        sentences = line.split("\t") if self._record.sentences > 1 else [line]
        if len(sentences) != self._record.sentences:
            raise UserError(f"{place}: this model labels pairs. Give two sentences, with one tab between.")
        encoded = [np.array([*self._data.pipeline.encode(text, language, as_source=True), EOS]) for text in sentences]
        return joined_within(encoded, self._encoder.shape.max_positions - 1)
