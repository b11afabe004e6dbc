"""Writes cleaned and split corpora as subwords, with all else that the prepared folder keeps about them."""

import itertools
from array import array
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..progress import shown
from ..storage import prepared_folder
from ..storage.prepared_folder import GLOSSARY, SLOTS, SPLITS, TEXT, Corpus, View
from ..storage.text_files import COUNTS, IMPORTED, SUBWORDS, TextFiles
from ..text.corpus_stats import CorpusStats, long_subwords
from ..text.normalising.normalize import trim
from ..text.pipeline import TextPipeline
from ..text.protecting.slots import Slotted
from ..text.tokenising.public_subwords import JointSubwords
from ..text.tokenising.subwords import FAIRSEQ_SYMBOLS, FIRST_TEXT_ID
from .binarize import binarize
from .cleaning import DUPLICATE, HELD_OUT, HELD_OUT_BEFORE
from .staged_corpus import REASONS, TRAIN, StagedCorpus
from .workers import in_chunks


class FolderWriter:
    """Writes corpora as subwords under root/text and, once `finish` is called, in binary form under root/bin.

    Args:
        root: The folder to fill.
        pipeline: Turns sentences into subwords.
        base: The folder whose vocabulary is used again, if any. The new counts are added to its own, since a piece
            with no count is never written in a translation.

    Attributes:
        stored: The manifest's entry for each corpus that was written.
        lengths: The number of subwords in each sentence, by corpus, split and language.
    """

    def __init__(self, root: Path, pipeline: TextPipeline, base: TextFiles | None = None) -> None:
        self._root = root
        self.pipeline = pipeline
        self._names: list[str] = []
        shape = len(pipeline.languages), len(pipeline.subwords.pieces)
        self._counts = {"source": np.zeros(shape, np.int64), "target": np.zeros(shape, np.int64)}
        if base is not None:
            self._counts["target"][:, : len(base.pipeline.subwords.pieces)] = base.counts()
        if isinstance(base, prepared_folder.PreparedFolder) and pipeline.has_public_subwords:
            self._counts["source"] = base.source_counts()  # a model folder keeps none, so there they start from 0
        self._sentence_counts: dict[tuple[str, str], np.ndarray] = {}  # of each corpus's training text, by language
        self.stored: list[Corpus] = []
        self.lengths: dict[tuple[str, str, str], np.ndarray] = {}

    def add(self, corpus: StagedCorpus) -> None:
        """Write every split of a corpus."""
        sizes = {name: corpus.size(split) for split, name in enumerate(SPLITS) if corpus.size(split)}
        entry = Corpus(
            corpus.name, corpus.source.name, list(corpus.languages), sizes, corpus.has_documents, corpus.kind
        )
        self._start(replace(entry, has_labels=corpus.has_labels, is_converted=corpus.source.is_converted))
        if corpus.kind == GLOSSARY:
            self._write_entries(corpus)
        for split, size in sizes.items():
            chosen = corpus.splits == SPLITS.index(split)
            self._write_rows(corpus, split, chosen)
            for language in corpus.languages:
                label = f"encoding {corpus.source.name} ({language})"
                sentences = shown(corpus.sentences(language, chosen), label, total=size)
                counts_by_view = self._write_subwords(corpus.name, split, language, sentences)
                if split == SPLITS[TRAIN]:
                    self._sentence_counts[corpus.name, language] = counts_by_view["target"]
                    for view, counts in counts_by_view.items():
                        self._counts_of(view, language)[:] += counts

    def corpus_stats(self, language: str, slots: bool) -> CorpusStats | None:
        """Return what a language's side of the training pairs is like or, with no pairs, its monolingual text.

        The result is None if it has neither.
        """
        having = [c for c in self.stored if c.kind == TEXT and (c.name, language) in self._sentence_counts]
        having = [corpus for corpus in having if len(corpus.languages) > 1] or having
        if not having:
            return None
        counts = sum(self._sentence_counts[corpus.name, language] for corpus in having)
        lengths = np.concatenate([self.lengths[corpus.name, SPLITS[TRAIN], language] for corpus in having])
        stats = CorpusStats.estimated(self.pipeline.subwords.pieces, np.asarray(counts), len(lengths), slots)
        return replace(stats, long_subwords=long_subwords(lengths))

    def _counts_of(self, view: View, language: str) -> np.ndarray:
        """Return one language's row of the counts, which can be changed in place."""
        return self._counts[view][list(self.pipeline.languages).index(language)]

    def add_slot_examples(
        self, name: str, languages: Sequence[str], examples: Sequence[tuple[Slotted, Slotted]]
    ) -> None:
        """Write pairs with slots in them, whose sides are in the two `languages`, as a training corpus."""
        self._start(Corpus(name, "the training pairs", list(languages), {"train": len(examples)}, False, SLOTS))
        for side, language in enumerate(languages):
            used = self._write_subwords(name, "train", language, (example[side] for example in examples))
            # An ending may be a piece of its own only after a slot, and a piece with no count is never written.
            counts = self._counts_of("target", language)[FIRST_TEXT_ID:]
            np.maximum(counts, used["target"][FIRST_TEXT_ID:], out=counts)

    def finish(self) -> None:
        """Write the vocabulary and its counts, and binarise all the text."""
        bin_folder, subwords = self._root / "bin", self.pipeline.subwords
        counts = self._counts["target"]
        (bin_folder / SUBWORDS).write_bytes(subwords.model)
        np.save(bin_folder / COUNTS, counts)
        if isinstance(subwords, JointSubwords):
            (bin_folder / IMPORTED).write_bytes(subwords.imported.to_json())
            np.save(bin_folder / prepared_folder.SOURCE_COUNTS, self._counts["source"])
        entries = list(zip(subwords.pieces, counts.sum(axis=0).tolist(), strict=True))
        # fairseq adds its own four symbols, and rejects a file that repeats them.
        lines = (f"{piece} {count}" for piece, count in entries[len(FAIRSEQ_SYMBOLS) :])
        _write_lines(bin_folder / prepared_folder.DICTIONARY, lines)
        binarize(self._root, self._names)

    def _start(self, corpus: Corpus) -> None:
        self.stored.append(corpus)
        for part in ("text", "bin"):
            (self._root / part / corpus.name).mkdir(parents=True)

    def _write_entries(self, corpus: StagedCorpus) -> None:
        """Save a glossary for translating. It keeps the entries that were dropped only because of other rows."""
        harmless_reasons = [REASONS.index(reason) for reason in ("", DUPLICATE, HELD_OUT, HELD_OUT_BEFORE)]
        usable = np.isin(corpus.reasons, harmless_reasons)
        entries = ("\t".join(texts) for _, texts in corpus.as_given(usable))
        _write_lines(self._root / "bin" / prepared_folder.glossary_name(corpus.name), entries)

    def _write_rows(self, corpus: StagedCorpus, split: str, chosen: np.ndarray) -> None:
        """Write what a split keeps besides subwords: line numbers, where documents start, labels and references."""
        bin_folder = self._root / "bin"
        np.save(bin_folder / corpus.name / f"{split}.rows.npy", corpus.line_numbers[chosen])
        if corpus.has_documents:
            _, starts = np.unique(corpus.documents[chosen], return_index=True)
            np.save(bin_folder / corpus.name / f"{split}.documents.npy", np.append(starts, chosen.sum()))
        if corpus.has_labels:
            labels = (trim(label) for label, _ in corpus.as_given(chosen))
            _write_lines(bin_folder / prepared_folder.labels_name(corpus.name, split), labels)
        if split != SPLITS[TRAIN]:  # translations are scored against the raw text
            for side, language in enumerate(corpus.languages):
                references = (trim(texts[side]) for _, texts in corpus.as_given(chosen))
                _write_lines(bin_folder / prepared_folder.references_name(corpus.name, split, language), references)

    def _write_subwords(
        self, corpus: str, split: str, language: str, sentences: Iterable[str | Slotted]
    ) -> dict[View, np.ndarray]:
        """Write each view of the sentences, and return how often it uses each piece."""
        views: list[View] = ["source", "target"] if self.pipeline.has_source_view(language) else ["target"]
        names = [prepared_folder.tokens_name(corpus, split, language, view) for view in views]
        counts = np.zeros((len(views), len(self.pipeline.subwords.pieces)), np.int64)
        lengths = array("i")
        with ExitStack() as stack:
            files = [stack.enter_context((self._root / "text" / name).open("wb")) for name in names]
            for _, encoded in in_chunks(partial(_encode, self.pipeline, language, views), sentences):
                for file, lines in zip(files, encoded.lines, strict=True):
                    file.write(lines)
                counts += encoded.counts
                lengths.extend(encoded.lengths)
        self._names += names
        self.lengths[corpus, split, language] = np.array(lengths)
        return dict(zip(views, counts, strict=True))


class _EncodedChunk(NamedTuple):
    """A chunk of sentences as subwords."""

    lines: list[bytes]  # for each view, all the lines
    counts: np.ndarray  # [views, vocabulary]
    lengths: list[int]  # of each sentence in the target view, which is the last


def _encode(pipeline: TextPipeline, language: str, views: list[View], sentences: list[str | Slotted]) -> _EncodedChunk:
    slotted = [Slotted([sentence], []) if isinstance(sentence, str) else sentence for sentence in sentences]
    lines, counts = [], []
    for view in views:
        rows = [sentence.encode(pipeline, language, as_source=view == "source") for sentence in slotted]
        lines.append("".join(pipeline.to_pieces(ids) + "\n" for ids in rows).encode())
        used = np.fromiter(itertools.chain.from_iterable(rows), np.int64)
        counts.append(np.bincount(used, minlength=len(pipeline.subwords.pieces)))
    return _EncodedChunk(lines, np.array(counts), list(map(len, rows)))


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
