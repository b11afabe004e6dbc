"""Writing split corpora as subwords, with all that the prepared folder keeps about them."""

from collections import Counter
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..text.pipeline import TextPipeline
from ..text.subwords import FAIRSEQ_SYMBOLS
from . import folder
from .binarize import binarize
from .folder import SPLITS, Corpus, Manifest
from .spool import TRAIN, Spool


def write_folder(root: Path, spools: list[Spool], languages: list[str], pipeline: TextPipeline) -> Manifest:
    """Write root/text and root/bin."""
    counts = np.zeros((len(languages), len(pipeline.subwords.pieces)), dtype=np.int64)
    names, corpora = [], []
    for spool in spools:
        (root / "text" / spool.name).mkdir(parents=True)
        (root / "bin" / spool.name).mkdir(parents=True)
        sizes = {SPLITS[split]: spool.size(split) for split in range(len(SPLITS)) if spool.size(split)}
        for split in sizes:
            chosen = spool.splits == SPLITS.index(split)
            _write_rows(root / "bin" / spool.name, split, spool, chosen)
            for language in spool.languages:
                names.append(folder.tokens_name(spool.name, split, language))
                seen = _write_subwords(root / "text" / names[-1], spool, language, chosen, pipeline)
                if split == SPLITS[TRAIN]:
                    counts[languages.index(language), list(seen)] += np.array(list(seen.values()))
                else:
                    text = "".join(f"{sentence}\n" for _, sentence in spool.sentences(language, chosen))
                    (root / "bin" / folder.references_name(spool.name, split, language)).write_bytes(text.encode())
        corpora.append(Corpus(spool.name, spool.source.name, list(spool.languages), sizes, spool.has_documents))

    _write_vocabulary(root / "bin", pipeline, counts)
    binarize(root, names)
    text_settings = {language: {"source_view": False} for language in languages}
    manifest = Manifest(languages, pipeline.subwords.fingerprint, text_settings, corpora)
    manifest.save(root / "bin")
    return manifest


def _write_rows(corpus_folder: Path, split: str, spool: Spool, chosen: np.ndarray) -> None:
    """Save each row's line number in the user's file, and the row at which each document starts."""
    np.save(corpus_folder / f"{split}.rows.npy", spool.line_numbers[chosen])
    if spool.has_documents:
        _, starts = np.unique(spool.documents[chosen], return_index=True)
        np.save(corpus_folder / f"{split}.documents.npy", np.append(starts, chosen.sum()))


def _write_subwords(
    path: Path, spool: Spool, language: str, chosen: np.ndarray, pipeline: TextPipeline
) -> Counter[int]:
    seen: Counter[int] = Counter()
    sentences = spool.sentences(language, chosen)
    label = f"encoding {spool.source.name} ({language})"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for _, sentence in tqdm(sentences, label, total=int(chosen.sum()), unit=" lines", delay=2):
            ids = pipeline.encode(sentence, language)
            seen.update(ids)
            file.write(pipeline.to_pieces(ids) + "\n")
    return seen


def _write_vocabulary(bin_folder: Path, pipeline: TextPipeline, counts: np.ndarray) -> None:
    (bin_folder / folder.SUBWORDS).write_bytes(pipeline.subwords.model)
    np.save(bin_folder / folder.COUNTS, counts)
    entries = list(zip(pipeline.subwords.pieces, counts.sum(axis=0).tolist(), strict=True))
    # fairseq adds its own four symbols, and rejects a file that repeats them.
    text = "".join(f"{piece} {count}\n" for piece, count in entries[len(FAIRSEQ_SYMBOLS) :])
    (bin_folder / folder.DICTIONARY).write_bytes(text.encode())
