"""Translates monolingual training text from its stored states, which is several times faster than from the text.

It writes a line for each monolingual sentence of the language, which is empty for those that it did not translate.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..aligned.store import StateStore
from ..aligned.words import WordSegmenter
from ..allocator import keep_freed_memory
from ..inference.loading import load_checkpoint
from ..modules.tensors import batches_by_length, padded, to_device
from ..progress import counter
from ..search.allowed_subwords import allowed_by_language
from ..search.beam_search import FastSearch, SearchOptions
from ..storage.atomic_writes import replacing_file
from ..storage.prepared_folder import PreparedFolder
from ..storage.token_files import TokenStore
from ..text.protecting.finding import find_protected
from ..text.protecting.slots import Slotted
from ..text.tokenising.subwords import FIRST_SLOT, SLOT_COUNT

_BLOCK_SENTENCES = 4096  # that are sorted by length, and saved together
_BATCH_TOKENS = {"cpu": 3000, "cuda": 12000}
_LONGEST_SENTENCE = 200  # subwords


class BackTranslator:
    """Translates the monolingual `source` text of a prepared folder into `target`."""

    def __init__(
        self, data: PreparedFolder, checkpoint: Path, store: StateStore, source: str, target: str, device: torch.device
    ) -> None:
        files = data.token_files(data.monolingual("train", source), "train", source, "source")
        self.tokens, self.states = TokenStore(files), store.sentences(files, source)
        self._data, self._source, self._target, self._device = data, source, target, device
        self._languages = data.language_index(source), data.language_index(target)
        self._cut = WordSegmenter(data.pipeline.subwords.pieces)
        network = load_checkpoint(checkpoint, data).stacks
        network.move_to(device)
        self._encoder = network.encoder
        self._search, self._allowed = FastSearch([network]), allowed_by_language(data)[self._languages[1]]

    def translate(self, rows: Sequence[int]) -> dict[int, str]:
        """Return the translation of each of these rows."""
        lengths, most_tokens = {row: int(self.tokens.sizes[row]) for row in rows}, _BATCH_TOKENS[self._device.type]
        translations: dict[int, str] = {}
        for batch in batches_by_length(lengths, lambda length: most_tokens // length):
            translations |= dict(zip(batch, self._translate_batch(batch), strict=True))
        return translations

    def _translate_batch(self, rows: list[int]) -> list[str]:
        symbols, states, values = zip(*map(self._source_of, rows), strict=True)
        sources = to_device(padded(symbols), self._device)
        word_states = to_device(pad_sequence(list(states), batch_first=True), self._device)
        found = self._search(
            sources,
            self._languages,
            self._allowed,
            SearchOptions(beam=1, max_len_a=3, max_len_b=6),
            encoded=self._encoder(sources, word_states).encoded,
        )
        pipeline = self._data.pipeline
        return [
            Slotted.decoded(best.tokens.tolist(), pipeline).filled(own, pipeline.languages[self._target])
            for (best,), own in zip(found, values, strict=True)
        ]

    def _source_of(self, row: int) -> tuple[np.ndarray, torch.Tensor, list[str]]:
        """Return the symbols and the states of a row's words, and the values of the slots that its literals get."""
        words = self._cut(self.tokens[row].tolist(), self._source)
        symbols = np.array([word.symbol for word in words])
        values: list[str] = []
        for index, word in enumerate(words):
            if word.value and len(values) < SLOT_COUNT:
                symbols[index] = FIRST_SLOT + len(values)
                spans = find_protected(word.text, self._source, self._target)
                values.append(spans[0].value if spans else word.value)
        return symbols, torch.from_numpy(self.states.of(row, len(words))), values


def saved_translations(path: Path) -> dict[int, str]:
    """Read the rows that an interrupted run had finished, and cut away a line that it left half written."""
    content = path.read_bytes() if path.exists() else b""
    content = content[: content.rfind(b"\n") + 1]
    with path.open("ab") as file:
        file.truncate(len(content))
    cells = (line.split("\t", 1) for line in content.decode().split("\n")[:-1])
    return {int(row): text for row, text in cells}


def back_translate(
    data: Path, checkpoint: Path, store: Path, source: str, target: str, share: float, out: Path
) -> None:
    """Translate a `share` of the monolingual `source` sentences that have states, and write the file `out`."""
    keep_freed_memory()
    folder, device = PreparedFolder(data), torch.device("cuda" if torch.cuda.is_available() else "cpu")
    translator = BackTranslator(folder, checkpoint, StateStore(store, folder), source, target, device)
    usable = np.flatnonzero(translator.states.is_stored & (translator.tokens.sizes <= _LONGEST_SENTENCE))
    chosen = np.random.default_rng(0).permutation(usable)[: math.ceil(share * len(usable))].tolist()
    out.parent.mkdir(parents=True, exist_ok=True)
    progress_file = out.with_name(f"{out.name}.rows")
    translations = saved_translations(progress_file)
    left = [row for row in chosen if row not in translations]
    with counter("back-translating", len(chosen), len(chosen) - len(left), "sentences") as progress:
        for start in range(0, len(left), _BLOCK_SENTENCES):
            block = translator.translate(left[start : start + _BLOCK_SENTENCES])
            with progress_file.open("ab") as file:
                file.write("".join(f"{row}\t{text}\n" for row, text in block.items()).encode())
            translations |= block
            progress.update(len(block))
    with replacing_file(out) as temporary:
        temporary.write_bytes(
            "".join(f"{translations.get(row, '')}\n" for row in range(len(translator.tokens))).encode()
        )
    progress_file.unlink()
    print(f"{len(translations):,} of {len(translator.tokens):,} sentences are back-translated")
