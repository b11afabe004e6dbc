"""Fills a store with the states that a frozen public encoder gives the words of a prepared folder."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..errors import UserError
from ..modules.kernels.precision import fastest_dtype
from ..progress import counter, shown
from ..storage.checkpoints import read_checkpoint
from ..storage.model_record import EncoderRecord
from ..storage.output_record import is_litter
from ..storage.outputs import owning
from ..storage.prepared_folder import TEXT, PreparedFolder
from ..storage.starting_model import find_starting_model, start_from_folder
from ..storage.token_files import TokenStore
from ..text.tokenising.subwords import FIRST_TEXT_ID
from .network import SharedSpace
from .reader import WordReader
from .store import MANIFEST, SPACE, TABLE, StateFile, StateStore, StoreManifest, read_arrays, write_arrays
from .words import WordSpan

_BLOCK_SENTENCES = {"cpu": 512, "cuda": 4096}
_SPACE_WORDS = 25_000  # of each language, from which the space is estimated
_TABLE_SENTENCES = 200_000  # of each file, from which the table is
_WHITENING = 0.25  # each axis is divided by its variance to this power. At 0.5, nearest words are right less often.
_MOST_UNKNOWN_SHARE = 0.2  # of a language's subwords


class TokenFile(NamedTuple):
    """A file of sentences that are to get states."""

    path: Path
    language: str
    share: float = 1.0  # of its sentences


@dataclass(frozen=True)
class StatesOptions:
    """What a store is to hold. With no `space`, one of this `width` is estimated from the text."""

    encoder: EncoderRecord
    width: int
    space: SharedSpace | None = None
    pair_share: float = 1.0
    monolingual_share: float = 1.0
    back_translations: Path | None = None
    device: torch.device = torch.device("cpu")  # noqa: RUF009


def training_files(data: PreparedFolder, options: StatesOptions) -> list[TokenFile]:
    """List the files whose sentences a translator can read as sources."""
    files = []
    for corpus in data.manifest.corpora:
        is_monolingual = len(corpus.languages) == 1
        if corpus.sizes.get("train") and (corpus.kind == TEXT or not is_monolingual):
            share = options.monolingual_share if is_monolingual else options.pair_share
            for language in corpus.languages:
                (path,) = data.token_files([corpus], "train", language, "source")
                files.append(TokenFile(path, language, share))
    if not files:
        raise UserError(f"{data.path} has no training text. Prepare it with --train or --mono.")
    return files


def _back_translation_files(folder: Path | None) -> list[TokenFile]:
    if folder is None:
        return []
    files = [TokenFile(path, path.suffixes[-2][1:]) for path in sorted(folder.glob("train.*-*.*.bin"))]
    if not files:
        raise UserError(f"{folder} has no back-translations. See the recipe back_translate.")
    return files


def fill_store(data: PreparedFolder, out: Path, options: StatesOptions) -> StoreManifest:
    """Compute whatever states the store `out` still lacks, and return its manifest."""
    if data.pipeline.has_public_subwords:
        raise UserError(f"{data.path} has a public model's subwords. Prepare it again without --vocabulary.")
    if not 0 < options.width <= options.encoder.width:
        raise UserError(f"The encoder's states have {options.encoder.width} numbers. Give a --width from 2 to that.")
    files = training_files(data, options)
    added = _back_translation_files(options.back_translations)
    with owning(out):
        manifest = _opened(out, data, options)
        filler = _Filler(data, out, options)
        if not (out / SPACE).exists():
            space = options.space or filler.estimate_space(files)
            write_arrays(out / SPACE, **{name: part.numpy() for name, part in space._asdict().items()})
        space = SharedSpace(**{name: torch.from_numpy(part) for name, part in read_arrays(out / SPACE).items()})
        if options.space is not None and not all(map(torch.equal, space, options.space)):
            raise UserError(f"{out} was not made for this model. Choose another --out.")
        parts = filler.fill(files + added, space)
        is_new = not parts.items() <= manifest.parts.items()
        manifest = replace(manifest, parts=manifest.parts | parts)
        manifest.save(out)
        if not (out / TABLE).exists() or (is_new and not added):
            write_arrays(out / TABLE, table=filler.mean_states(files))
    return manifest


def _opened(out: Path, data: PreparedFolder, options: StatesOptions) -> StoreManifest:
    """Return the manifest of a store that was begun with the same options, or begin one."""
    if not (out / MANIFEST).exists():
        if out.exists() and (not out.is_dir() or not all(is_litter(entry) for entry in out.iterdir())):
            raise UserError(f"{out} is neither a store of states nor an empty folder. Choose another --out.")
        out.mkdir(parents=True, exist_ok=True)
        StoreManifest(options.encoder, options.width, data.manifest.vocabulary_hash, data.languages).save(out)
    manifest = StateStore(out, data).manifest
    if not manifest.encoder.gives_same_states(options.encoder) or manifest.width != options.width:
        raise UserError(
            f"{out} has states of {manifest.encoder.name} with --layers {manifest.encoder.layers} and --width "
            f"{manifest.width}. Give the same, or choose another --out."
        )
    return manifest


class _Filler:
    """Runs the public encoder over a prepared folder, for the space, the states and the table of a store."""

    def __init__(self, data: PreparedFolder, out: Path, options: StatesOptions) -> None:
        self._data, self._out, self._width = data, out, options.width
        self._reader = WordReader(options.encoder, data.pipeline)
        self._device, self._dtype = options.device, fastest_dtype(options.device)  # training's noise hides the rounding
        self._block = _BLOCK_SENTENCES[options.device.type]

    def _words(self, tokens: TokenStore, row: int, language: str) -> list[WordSpan]:
        return self._reader.words(tokens[row].tolist(), self._data.language_index(language))

    def estimate_space(self, files: Sequence[TokenFile]) -> SharedSpace:
        """Estimate each language's mean, and the principal axes of what is left, from a sample of the text."""
        samples = [self._sample([f.path for f in files if f.language == code], code) for code in self._data.languages]
        return principal_space(samples, self._width)

    def _sample(self, paths: list[Path], language: str) -> Tensor:
        if not paths:
            raise UserError(f"{self._data.path} has no training text in {language}. Prepare it with some.")
        tokens, public = TokenStore(paths), self._reader.public
        rows = np.random.default_rng(0).permutation(len(tokens))
        rows = rows[: 1 + tokens.sizes[rows].cumsum().searchsorted(_SPACE_WORDS)]
        public.subwords_read = public.unknown_subwords = 0
        blocks = []
        for start in shown(range(0, len(rows), self._block), f"sampling {language}", unit="blocks"):
            sentences = [self._words(tokens, row, language) for row in rows[start : start + self._block]]
            blocks.append(self._reader.states(sentences, self._device, self._dtype).cpu())
        if (share := public.unknown_subwords / max(1, public.subwords_read)) > _MOST_UNKNOWN_SHARE:
            raise UserError(
                f"The encoder does not know {share:.0%} of the subwords of {language}. Choose one that knows its "
                "script, or prepare traditional script with --script cyrillic."
            )
        states = torch.cat(blocks)
        return states[states.any(dim=1)]

    def fill(self, files: Sequence[TokenFile], space: SharedSpace) -> dict[str, int]:
        """Bring each file's part up to its share, and return the number of sentences in each part."""
        space = SharedSpace(*(part.to(self._device) for part in space))
        work = {}
        for file in files:
            part = StateFile(self._out, file.path, file.language, self._width)
            wanted = math.ceil(file.share * len(part.order))
            work[part.name] = part, TokenStore([file.path]), file.language, part.drop_unfinished_block(), wanted
        total = sum(int(tokens.sizes[part.order[:wanted]].sum()) for part, tokens, _, _, wanted in work.values())
        left = sum(int(tokens.sizes[part.order[done:wanted]].sum()) for part, tokens, _, done, wanted in work.values())
        if (needed := left * self._width) > shutil.disk_usage(self._out).free:
            raise UserError(f"{self._out} needs up to {needed / 1e9:.1f} GB more. Free some space, or store a share.")
        with counter("states", total, total - left, "subwords") as progress:
            for part, tokens, language, done, wanted in work.values():
                for start in range(done, wanted, self._block):
                    rows = part.order[start : min(start + self._block, wanted)]
                    sentences = [self._words(tokens, row, language) for row in rows]
                    public_states = self._reader.states(sentences, self._device, self._dtype)
                    states = space(public_states, self._data.language_index(language))
                    part.append(states.cpu().numpy(), list(map(len, sentences)))
                    progress.update(int(tokens.sizes[rows].sum()))
        return {name: max(done, wanted) for name, (_, _, _, done, wanted) in work.items()}

    def mean_states(self, files: Sequence[TokenFile]) -> np.ndarray:
        """Return the mean state of the words that hold each subword, at unit length."""
        store = StateStore(self._out, self._data)
        sums = torch.zeros(len(self._data.pipeline.subwords.pieces), self._width)
        for file in shown(files, "token table", unit="files"):
            tokens, stored = TokenStore([file.path]), store.sentences([file.path], file.language)
            for row in np.flatnonzero(stored.is_stored)[:_TABLE_SENTENCES]:
                words = self._words(tokens, row, file.language)
                lengths = [word.end - word.start for word in words]
                # A subword stands most for the words that it spells alone.
                shares = stored.of(row, len(words)) / np.array(lengths, dtype=np.float32)[:, None]
                sums.index_add_(0, torch.from_numpy(tokens[row]), torch.from_numpy(shares.repeat(lengths, axis=0)))
        sums[:FIRST_TEXT_ID] = 0
        return functional.normalize(sums, dim=1).numpy()


def principal_space(samples: Sequence[Tensor], width: int) -> SharedSpace:
    """Return the space of the first `width` principal axes, given a sample [words, public width] of each language."""
    means = torch.stack([sample.mean(dim=0) for sample in samples])
    centred = [functional.normalize(sample - mean, dim=1) for sample, mean in zip(samples, means, strict=True)]
    covariance = torch.stack([rows.T @ rows / len(rows) for rows in centred]).mean(dim=0)
    variances, axes = torch.linalg.eigh(covariance.double())  # the largest come last
    variances = variances[-width:].clamp(min=1e-4 * float(variances[-1]))
    return SharedSpace(means, (axes[:, -width:] * (variances / variances.mean()) ** -_WHITENING).float().contiguous())


def space_of_model(name: str) -> tuple[EncoderRecord, SharedSpace]:
    """Return the public encoder and the space of a trained model, for a store on which it can go on training."""
    path = find_starting_model(name)
    model = start_from_folder(path) if path.is_dir() else read_checkpoint(path)
    if model.record.aligned_encoder is None:
        raise UserError(f"{name} has no aligned encoder, and so needs no states. To start anew, give --encoder.")
    space = SharedSpace(*(model.weights[f"encoder.stack.{part}"].float() for part in SharedSpace._fields))
    return model.record.aligned_encoder, space
