"""Reads the prepared folder, bin/. That is the only path that fairseq's commands get, so it holds everything."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import UserError
from .outputs import restore_after_kill
from .text_files import COUNTS, TextFiles, TextSettings, TrainingSize
from .versions import reading_manifest

FORMAT = "fairseq_xlm_mnzh data"
FORMAT_VERSION = 2
SPLITS = ("train", "valid", "test")

MANIFEST = "manifest.json"
DICTIONARY = "dict.txt"
SOURCE_COUNTS = "source_counts.npy"
HISTORY = "history.npz"

# Encoders and the masked LM read the source view. Decoders and the causal LM read the target view.
View = Literal["source", "target"]
# The kinds of corpus. Examples of slots are made from the training pairs, and only the translator reads them.
TEXT, GLOSSARY, SLOTS = "text", "glossary", "slots"
# Sentences to classify. Where they come in pairs, the next corpus holds the second of each.
LABELLED, SECOND = "labelled", "second sentences"


@dataclass(frozen=True)
class Corpus:
    """One of the user's sources, stored in the subfolder `name`."""

    name: str
    origin: str
    languages: list[str]
    sizes: dict[str, int]  # rows in each split that it has
    has_documents: bool
    kind: str
    has_labels: bool = False
    is_converted: bool = False  # some of its Mongolian came in the other script

    @property
    def remark(self) -> str:
        """What a model's card and a table of scores add to its name."""
        return " (script converted)" if self.is_converted else ""


@dataclass(frozen=True)
class PreparedManifest:
    """What manifest.json says of a prepared folder's languages, vocabulary and corpora."""

    languages: list[str]
    vocabulary_hash: str
    text: dict[str, TextSettings]
    corpora: list[Corpus]
    checksums: dict[str, str] = field(default_factory=dict)  # by file name; version 1 has none

    def save(self, folder: Path) -> None:
        """Write manifest.json in a bin folder."""
        content = {"format": FORMAT, "version": FORMAT_VERSION, **asdict(self)}
        (folder / MANIFEST).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def tokens_name(corpus: str, split: str, language: str, view: View = "target") -> str:
    """Return the path of a .bin and .idx pair within the folder, without those endings."""
    name = f"{corpus}/{split}.{language}"
    return f"{name}.source" if view == "source" else name


def references_name(corpus: str, split: str, language: str) -> str:
    """Return the path of a held-out split's raw sentences within the folder."""
    return f"{corpus}/{split}.{language}.txt"


def labels_name(corpus: str, split: str) -> str:
    """Return the path of a split's labels within the folder."""
    return f"{corpus}/{split}.labels"


def glossary_name(corpus: str) -> str:
    """Return the path of a glossary's entries within the folder."""
    return f"{corpus}/entries.tsv"


class PreparedFolder(TextFiles):
    """A prepared folder, opened for reading: its text files, and the corpora that mnzh prepare wrote."""

    remedy = "Copy the whole folder again, or rerun mnzh prepare"

    def __init__(self, path: str | Path) -> None:
        self.manifest = manifest = _read_manifest(Path(path))
        super().__init__(Path(path), manifest.text, manifest.vocabulary_hash, manifest.checksums)

    def training_size(self, language: str) -> TrainingSize:
        """Return the size of a language's training text. With no pairs at all, slots come from denoising."""
        corpora = [c for c in self.manifest.corpora if language in c.languages and "train" in c.sizes]
        has_pairs = any(len(corpus.languages) > 1 for corpus in corpora)
        has_slots = any(corpus.kind == SLOTS for corpus in corpora) or not has_pairs
        return TrainingSize(sum(corpus.sizes["train"] for corpus in corpora if corpus.kind != SLOTS), has_slots)

    def source_counts(self) -> np.ndarray:
        """Return the counts of the source view. They differ from `counts` only with a public model's subwords."""
        return self.counts(SOURCE_COUNTS if self.pipeline.has_public_subwords else COUNTS)

    def parallel(self, split: str, first: str, second: str, with_slots: bool = False) -> list[Corpus]:
        """Return the corpora that have a split in both languages, and the examples of slots only if asked."""
        having = [c for c in self.manifest.corpora if split in c.sizes and {first, second} <= set(c.languages)]
        return [corpus for corpus in having if with_slots or corpus.kind != SLOTS]

    def labelled(self, split: str, language: str) -> list[tuple[Corpus, Corpus | None]]:
        """Return each corpus of labelled sentences, with that of their second sentences if it has one."""
        found = []
        for corpus, second in self.with_second_sentences():
            if corpus.has_labels and split in corpus.sizes and language in corpus.languages:
                found.append((corpus, second))
        return found

    def with_second_sentences(self) -> Iterator[tuple[Corpus, Corpus | None]]:
        """Yield each corpus with the one that holds the second sentences of its examples, or with None."""
        corpora = self.manifest.corpora
        for corpus, following in itertools.zip_longest(corpora, corpora[1:]):
            if corpus.kind != SECOND:
                has_second = following is not None and following.kind == SECOND
                yield corpus, following if has_second else None

    def glossaries(self) -> list[tuple[list[str], list[list[str]]]]:
        """Return the languages and the entries of each glossary that was given to prepare."""
        return [
            (corpus.languages, [line.split("\t") for line in self._lines(glossary_name(corpus.name))])
            for corpus in self.manifest.corpora
            if corpus.kind == GLOSSARY
        ]

    def _lines(self, name: str) -> list[str]:
        return self.file(name).read_bytes().decode().split("\n")[:-1]

    def monolingual(self, split: str, language: str, with_pairs: bool = False) -> list[Corpus]:
        """Return a language's monolingual corpora or, where it has none, the corpora that hold its side of pairs."""
        having = [c for c in self.manifest.corpora if split in c.sizes and language in c.languages and c.kind == TEXT]
        alone = [corpus for corpus in having if len(corpus.languages) == 1]
        return having if with_pairs or not alone else alone

    def token_files(self, corpora: list[Corpus], split: str, language: str, view: View) -> list[Path]:
        """Return the .bin file of each corpus. Its .idx file lies beside it."""
        if not self.pipeline.has_source_view(language):
            view = "target"
        names = [tokens_name(corpus.name, split, language, view) for corpus in corpora]
        for name in names:
            self.file(f"{name}.idx")
        return [self.file(f"{name}.bin") for name in names]

    def document_starts(self, corpora: list[Corpus], split: str) -> np.ndarray:
        """Return whether each row opens a document. In a corpus without documents, every row does."""
        parts = [np.full(corpus.sizes[split], not corpus.has_documents) for corpus in corpora]
        for corpus, starts in zip(corpora, parts, strict=True):
            if corpus.has_documents:
                starts[np.load(self.file(f"{corpus.name}/{split}.documents.npy"))[:-1]] = True
        return np.concatenate(parts)

    def references(self, corpora: list[Corpus], split: str, language: str) -> list[str]:
        """Return the raw sentences of a validation or test split."""
        return [line for c in corpora for line in self._rows(references_name(c.name, split, language), c.sizes[split])]

    def labels(self, corpus: Corpus, split: str) -> list[str]:
        """Return the label of each row in a split."""
        return self._rows(labels_name(corpus.name, split), corpus.sizes[split])

    def _rows(self, name: str, count: int) -> list[str]:
        if len(lines := self._lines(name)) != count:
            raise self.damaged(name, f"has {len(lines)} lines, not {count}")
        return lines


def _read_manifest(folder: Path) -> PreparedManifest:
    """Read the manifest of a prepared folder of this or an earlier version."""
    restore_after_kill(folder)
    path = folder / MANIFEST
    if not path.is_file():
        if (folder / "bin" / MANIFEST).is_file():
            raise UserError(f"{folder} is one level too high. Give {folder / 'bin'}")
        raise UserError(f"{folder} has no {MANIFEST}. Give the bin folder that mnzh prepare wrote.")
    with reading_manifest(path, FORMAT, FORMAT_VERSION, "Rerun mnzh prepare") as content:
        corpora = [Corpus(**corpus) for corpus in content["corpora"]]
        text = {code: TextSettings(**content["text"][code]) for code in content["languages"]}
        return PreparedManifest(
            content["languages"], content["vocabulary_hash"], text, corpora, dict(content.get("checksums", {}))
        )
