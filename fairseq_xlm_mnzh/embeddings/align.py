"""The stages from text or vectors to two files in one space."""

import glob
import itertools
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import UserError
from ..files import output_entries
from ..storage.prepared_folder import PreparedFolder
from ..text.tokenising.subwords import FIRST_TEXT_ID, SPACE_MARK
from .adversarial import adversarial_mapping, first_mappings
from .dictionaries import Lexicon, WordPairs, evaluate, read_word_pairs
from .mapping import mean_cosine, procrustes, refined
from .model_table import table_vectors
from .self_learning import guess_by_similarities, self_learned
from .similarity import correlations, read_ratings
from .vectors import SOURCE_FILE, TARGET_FILE, Vectors, read_vectors

PROCRUSTES, SELF_LEARNING, ADVERSARIAL, CONCAT = "procrustes", "self-learning", "adversarial", "concat"
MODEL = "model"
REPORT = "report.json"
_OUTPUTS = [REPORT, TARGET_FILE, SOURCE_FILE]
_FEWEST_IDENTICAL = 5
_MOST_HEADER_BYTES = 100
_MOST_SEED = 2**32 - 1  # numpy's limit, which gensim meets


@dataclass(frozen=True)
class AlignOptions:
    out: Path
    data: Path | None = None
    source: Path | None = None
    target: Path | None = None
    source_lang: str | None = None
    target_lang: str | None = None
    method: str | None = None
    dictionary: str | None = None
    evaluate: str | None = None
    similarity: Path | None = None
    model: Path | None = None
    words: bool = False
    refinements: int = 5
    dim: int = 256
    epochs: int | None = None
    max_words: int = 200_000
    adversarial_steps: int = 5000
    adversarial_runs: int = 2
    discriminator_width: int = 2048
    encoding: str | None = None
    seed: int = 1


def align(options: AlignOptions) -> dict[str, Any]:
    """Write source.vec, target.vec and report.json under `options.out`."""
    method = _method(options)
    _check(options, method)
    inputs = [options.source, options.target, options.dictionary, options.evaluate, options.similarity, options.model]
    with output_entries(options.out, _OUTPUTS, inputs, _written_by_release_1) as scratch:
        source, target, report = _aligned(options, method)
        source.write(scratch / SOURCE_FILE)
        target.write(scratch / TARGET_FILE)
        (scratch / REPORT).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report


def _method(options: AlignOptions) -> str:
    if options.method:
        return options.method
    if options.model:
        return MODEL
    return PROCRUSTES if options.dictionary else SELF_LEARNING


def _written_by_release_1(folder: Path) -> list[str]:
    """The report of an earlier alignment, and those vector files whose first line has the size that it gives."""
    sizes = _reported_sizes(folder)
    if sizes is None:
        return []
    names = [REPORT]
    for name, size in sizes.items():
        if (folder / name).is_file():
            with (folder / name).open("rb") as file:
                if file.readline(_MOST_HEADER_BYTES).startswith(f"{size} ".encode()):
                    names.append(name)
    return names


def _reported_sizes(folder: Path) -> dict[str, int] | None:
    """The number of words in each vector file by the folder's report, or None if that is not an alignment's."""
    try:
        report = json.loads((folder / REPORT).read_bytes())
        if report["method"] not in (PROCRUSTES, SELF_LEARNING, ADVERSARIAL, CONCAT, MODEL):
            return None
        return dict(zip((SOURCE_FILE, TARGET_FILE), report["words"], strict=True))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _aligned(options: AlignOptions, method: str) -> tuple[Vectors, Vectors, dict[str, Any]]:
    ratings = read_ratings(options.similarity, options.encoding) if options.similarity else None
    torch.manual_seed(options.seed)
    source, target = _read(options) if options.data is None else _train(options, options.data, method)
    if options.words and options.data is not None:
        from .whole_words import whole_words

        folder = PreparedFolder(options.data)
        source, target = (whole_words(side, folder, options.max_words) for side in (source, target))
    report: dict[str, Any] = {"method": method, "words": [len(side.vectors.words) for side in (source, target)]}
    tested = read_word_pairs(options.evaluate, source, target, options.encoding) if options.evaluate else None
    if method not in (CONCAT, MODEL):
        source, target = (replace(side, vectors=side.vectors.centred()) for side in (source, target))
        known = read_word_pairs(options.dictionary, source, target, options.encoding) if options.dictionary else None
        mapping, facts = _best_mapping(source, target, known, method, options)
        source = replace(source, vectors=Vectors(source.vectors.words, source.vectors.matrix @ mapping.numpy()))
        report |= facts
    if tested is not None:
        report["evaluation"] = evaluate(tested, source, target)
    if ratings is not None:
        report["similarity"] = correlations(ratings, str(options.similarity), source, target)
    return source.vectors, target.vectors, report


def _check(options: AlignOptions, method: str) -> None:
    files = [path for path in (options.source, options.target) if path is not None]
    if len(files) != (2 if options.data is None else 0):
        raise UserError("Give --data to train vectors, or else both --source and --target to read them.")
    if bool(options.dictionary) != (method == PROCRUSTES):
        raise UserError("--dictionary goes with --method procrustes, and with no other.")
    if (method in (CONCAT, MODEL) or options.words) and options.data is None:
        raise UserError("--method concat, --model and --words need the text of both languages. Give --data.")
    if options.model and options.method:
        raise UserError("A model's vectors are in one space already. Drop --method or --model.")
    sizes = (
        options.dim - 1,
        options.max_words - 1,
        options.adversarial_steps,
        options.adversarial_runs,
        options.discriminator_width,
    )
    if min(*sizes, options.refinements + 1, options.seed + 1, 1 if options.epochs is None else options.epochs) < 1:
        raise UserError("--dim and --max-words must be at least 2, --refinements and --seed 0, and other numbers 1.")
    if options.seed > _MOST_SEED:
        raise UserError(f"--seed {options.seed} is too large. Give one of at most {_MOST_SEED}.")
    # The report of mnzh prepare has the same name, and we wrote it, so the usual check would let it go.
    if (options.out / REPORT).exists() and _reported_sizes(options.out) is None:
        raise UserError(f"{options.out / REPORT} is not an alignment's, and would be replaced. Choose another --out.")
    for path in filter(None, (options.dictionary, options.evaluate)):
        if "=" not in path and not any(Path(path).parent.glob(f"{glob.escape(Path(path).name)}*")):
            raise UserError(f"{path}: there is no such file. Check the path.")


def _read(options: AlignOptions) -> tuple[Lexicon, Lexicon]:
    assert options.source is not None and options.target is not None
    source, target = (
        read_vectors(path, options.max_words, options.encoding) for path in (options.source, options.target)
    )
    if source.matrix.shape[1] != target.matrix.shape[1]:
        raise UserError(
            f"{options.source} has {source.matrix.shape[1]} dimensions and {options.target} has "
            f"{target.matrix.shape[1]}. Give vectors of one size."
        )
    return Lexicon(source, options.source_lang or "source"), Lexicon(target, options.target_lang or "target")


def _train(options: AlignOptions, data: Path, method: str) -> tuple[Lexicon, Lexicon]:
    from .fasttext import LEAST_COUNT, train_vectors

    folder = PreparedFolder(data)
    given = options.source_lang, options.target_lang
    others = [code for code in folder.languages if code not in given]
    if given[0] == given[1] is not None or (None in given and len(others) != given.count(None)):
        raise UserError(f"{data} has {', '.join(folder.languages)}. Name two of them with --from and --to.")
    languages = [code or others.pop(0) for code in given]
    counts = folder.source_counts()[[folder.language_index(code) for code in languages]]
    if method in (CONCAT, MODEL):
        pieces = folder.pipeline.subwords.pieces
        if options.model:
            table = table_vectors(options.model, folder)
            used = np.flatnonzero(counts.sum(axis=0)[: len(table.words)] >= LEAST_COUNT)
            used = used[used >= FIRST_TEXT_ID]
            both = Vectors([pieces[index] for index in used], table.matrix[used]).centred()
        else:
            both = train_vectors(folder, languages, options.dim, options.epochs, options.seed).centred()
        own = [
            [pieces[i] for i in np.argsort(-row, kind="stable") if row[i] >= LEAST_COUNT and pieces[i] in both.index]
            for row in counts
        ]
        sides = [Vectors(words, both.matrix[[both.index[word] for word in words]]) for words in own]
    else:
        sides = [train_vectors(folder, [code], options.dim, options.epochs, options.seed) for code in languages]
    return Lexicon(sides[0], languages[0], folder.pipeline), Lexicon(sides[1], languages[1], folder.pipeline)


def _best_mapping(
    source: Lexicon, target: Lexicon, known: WordPairs | None, method: str, options: AlignOptions
) -> tuple[Tensor, dict[str, Any]]:
    sources, targets = torch.from_numpy(source.vectors.matrix), torch.from_numpy(target.vectors.matrix)
    facts: dict[str, Any] = {}
    if known is not None:
        starts = {"dictionary": procrustes(source.means(known.sources), target.means(known.targets))}
        facts = {"dictionary_pairs": len(known.sources), "dictionary_pairs_given": known.given}
    elif method == ADVERSARIAL:
        firsts = itertools.islice(first_mappings(sources, targets), options.adversarial_runs)
        sizes = options.adversarial_steps, options.discriminator_width
        starts = {f"run {n}": adversarial_mapping(sources, targets, first, *sizes) for n, first in enumerate(firsts, 1)}
    else:
        guesses = {"similarities": guess_by_similarities(sources, targets)}
        # Chinese puts no space before a number or a Latin word.
        bare = [[word.removeprefix(SPACE_MARK) for word in side.vectors.words] for side in (source, target)]
        index = dict(reversed([(word, row) for row, word in enumerate(bare[1])]))
        same = [(row, index[word]) for row, word in enumerate(bare[0]) if word in index]
        if len(same) >= _FEWEST_IDENTICAL:
            guesses["identical words"] = torch.tensor(same)[:, 0], torch.tensor(same)[:, 1]
        starts = {
            name: self_learned(sources, targets, guess, f"self-learning from {name}") for name, guess in guesses.items()
        }
    judged = [
        (mean_cosine(mapping, sources, targets), name, rounds, mapping)
        for name, start in starts.items()
        for rounds, mapping in enumerate([start, *refined(start, sources, targets, options.refinements)])
    ]
    cosine, name, rounds, mapping = max(judged, key=lambda found: found[0])
    return mapping, facts | {"start": name, "refinements": rounds, "mean_cosine": round(cosine, 4)}
