"""Runs a frozen public encoder on text, and gives each word the mean of its subwords' states."""

import itertools
import json
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ..allocator import release_freed_memory
from ..errors import UserError
from ..modules.bert_weights import TOKEN_TABLE, bert_shape, body_weights, plain_name
from ..modules.stack import Stack
from ..modules.tensors import batches_by_length, padded, to_device
from ..storage.model_record import EncoderRecord
from ..storage.shape import DropoutRates
from ..text.pipeline import TextPipeline
from ..text.tokenising.public_subwords import HUB_PREFIX
from .encoder_files import TOKENIZER, WEIGHTS, encoder_folder, read_config
from .words import WordSegmenter, WordSpan

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 16384
_TYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}
_HEADER_LENGTH = struct.Struct("<Q")


def _remedy(record: EncoderRecord, file: str) -> str:
    if not record.revision:
        return "Copy it again, or choose another encoder."
    repository = record.name.removeprefix(HUB_PREFIX)
    return f"Choose another encoder, or run: hf download {repository} {file} --force-download"


class _TableOnDisk:
    """A token table whose rows are read as they are needed. LaBSE's takes 1.5 GB, of which a text uses very little.

    The file is not mapped, since the system would then keep the pages around each row in memory too.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            (length,) = _HEADER_LENGTH.unpack(file.read(_HEADER_LENGTH.size))
            header = {plain_name(name): entry for name, entry in json.loads(file.read(length)).items()}
        entry = header[TOKEN_TABLE]
        self._type = _TYPES[entry["dtype"]]
        self._start = _HEADER_LENGTH.size + length + entry["data_offsets"][0]
        self._row_bytes = entry["shape"][1] * self._type.itemsize

    def rows(self, ids: Sequence[int]) -> Tensor:
        content = bytearray()
        with self._path.open("rb", buffering=0) as file:
            for row in ids:
                file.seek(self._start + row * self._row_bytes)
                content += file.read(self._row_bytes)
        return torch.frombuffer(content, dtype=self._type).view(len(ids), -1)


class PublicReader:
    """The first layers of a public encoder, with its own tokeniser.

    Args:
        record: Says which encoder, and how many of its layers.
        folder: Holds its files, if they are not to come from where the record says.
    """

    def __init__(self, record: EncoderRecord, folder: str | Path | None = None) -> None:
        from tokenizers import Tokenizer

        folder = encoder_folder(record, folder)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception as error:  # it raises nothing more particular
            raise UserError(f"{folder / TOKENIZER} cannot be read ({error}). {_remedy(record, TOKENIZER)}") from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a user's "[SEP]" is text
        self._opening, self._closing = self._tokenizer.encode("").ids
        self._unknown = {self._tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")}
        self.subwords_read = self.unknown_subwords = 0

        shape = bert_shape(read_config(folder, record.name), record.layers, vocabulary_size=1, language_count=1)
        self._window = shape.max_positions - 1
        with torch.device("meta"):
            self._stack = Stack(shape, DropoutRates(), causal=False, predicts=False)
        try:
            with safe_open(folder / WEIGHTS, framework="pt") as file:
                theirs = {plain_name(name): file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            self._table = _TableOnDisk(folder / WEIGHTS)
            unused_table = {"embeddings.tokens.weight": torch.zeros(1, shape.embed_dim)}
            self._stack.load_state_dict(body_weights(theirs, shape) | unused_table, assign=True)
        except (SafetensorError, KeyError, RuntimeError):
            raise UserError(f"{folder / WEIGHTS} lacks the encoder's weights. {_remedy(record, WEIGHTS)}") from None
        self._stack.eval().requires_grad_(False).float()

    @torch.no_grad()
    def word_states(self, sentences: Sequence[Sequence[str]], device: torch.device, dtype: torch.dtype) -> Tensor:
        """Return the states [words, width], in fp32, of all the words of some sentences.

        A sentence is the texts of its words, which hold any spaces between them. A word with no subword gets zeros.
        """
        windows: list[list[int]] = []  # a sentence that is too long for the encoder is read in several
        spans = []
        subwords = 0
        for words in sentences:
            encoding = self._tokenizer.encode("".join(words), add_special_tokens=False)
            ids = encoding.ids
            windows += [ids[start : start + self._window] for start in range(0, len(ids), self._window)]
            spans.append(subwords + _subword_spans(words, encoding.offsets))
            subwords += len(ids)
            self.unknown_subwords += sum(token in self._unknown for token in ids)
        self.subwords_read += subwords

        starts, ends = np.concatenate(spans).T
        counts = ends - starts
        owners = np.repeat(np.arange(len(counts)), counts)
        members = np.arange(len(owners)) + np.repeat(starts - (counts.cumsum() - counts), counts)
        sums = torch.zeros(len(counts), self._stack.shape.embed_dim, device=device)
        if windows:
            states = self._subword_states(windows, self._moved_stack(device, dtype))
            sums.index_add_(0, to_device(owners, device), states.index_select(0, to_device(members, device)).float())
        return sums / to_device(np.maximum(counts, 1), device)[:, None]

    def _moved_stack(self, device: torch.device, dtype: torch.dtype) -> Stack:
        weight = self._stack.embeddings.norm.weight
        if (weight.device, weight.dtype) != (device, dtype):
            with torch.inference_mode(False):
                self._stack.to(device, dtype)
        return self._stack

    def _subword_states(self, windows: list[list[int]], stack: Stack) -> Tensor:
        embeddings = stack.embeddings
        assert embeddings.positions is not None
        positions = embeddings.positions.weight
        states: dict[int, Tensor] = {}
        most_tokens = _CPU_BATCH_TOKENS if positions.is_cpu else _GPU_BATCH_TOKENS
        for indices in batches_by_length(dict(enumerate(map(len, windows))), lambda size: most_tokens // (size + 2)):
            if positions.is_cpu:
                release_freed_memory()
            rows = [np.array([self._opening, *windows[index], self._closing]) for index in indices]
            used, columns = padded(rows, self._opening).unique(return_inverse=True)
            table = to_device(self._table.rows(used.tolist()), positions.device).to(positions.dtype)
            embedded = embeddings.norm(table[to_device(columns, positions.device)] + positions[: columns.size(1)])
            padding = np.arange(columns.size(1)) >= np.array([[len(row)] for row in rows])
            output = stack.run_layers(embedded, to_device(padding, positions.device)).states
            for index, own in zip(indices, output, strict=True):
                states[index] = own[1 : 1 + len(windows[index])]
        return torch.cat([states[index] for index in range(len(windows))])


class WordReader:
    """Turns sentences of our own subword ids into words, and those into a public encoder's states."""

    def __init__(self, record: EncoderRecord, pipeline: TextPipeline, folder: str | Path | None = None) -> None:
        self.public = PublicReader(record, folder)
        self._segment = WordSegmenter(pipeline.subwords.pieces)
        self._languages = list(pipeline.languages)

    def __deepcopy__(self, memo: dict[int, Any]) -> "WordReader":
        # The weights are frozen and large, so a copy of a model, such as that of --store-ema, shares them.
        return self

    def words(self, ids: Sequence[int], language: int) -> list[WordSpan]:
        """Return the words of a sentence in the language that has this index."""
        return self._segment(ids, self._languages[language])

    def states(self, sentences: Sequence[Sequence[WordSpan]], device: torch.device, dtype: torch.dtype) -> Tensor:
        """Return the public states [words, width] of all the words, computed on this `device` in this `dtype`."""
        texts = [[word.text for word in words] for words in sentences]
        return self.public.word_states(texts, device, dtype)


def _subword_spans(words: Sequence[str], offsets: list[tuple[int, int]]) -> np.ndarray:
    """Return [words, 2]: the first of the subwords that overlap each word, and the one after the last."""
    ends = np.array(list(itertools.accumulate(map(len, words))), dtype=np.int64)
    starts = ends - [len(word.lstrip()) for word in words]
    subword_starts, subword_ends = np.array(offsets, dtype=np.int64).reshape(-1, 2).T
    first = subword_ends.searchsorted(starts, side="right")
    after = np.where(starts < ends, subword_starts.searchsorted(ends), first)
    return np.stack([first, np.maximum(first, after)], axis=1)
