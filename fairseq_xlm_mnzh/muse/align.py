"""Runs mnzh align: it reads or trains two languages' vectors, maps them into one space, and measures the result."""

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
from ..storage.checkpoints import chosen_checkpoint, read_checkpoint
from ..storage.outputs import output_entries
from ..storage.prepared_folder import PreparedFolder
from ..text.tokenising.subwords import FIRST_TEXT_ID, SPACE_MARK
from .adversarial import adversarial_mapping, first_mappings
from .dictionaries import Lexicon, WordPairs, evaluate, read_word_pairs
from .mapping import mean_cosine, procrustes, refined
from .self_learning import guess_by_similarities, self_learned
from .similarity import correlations, read_ratings
from .vectors import SOURCE_FILE, TARGET_FILE, Vectors, read_vectors

# These methods find a map between two spaces.
PROCRUSTES, SELF_LEARNING, ADVERSARIAL = "procrustes", "self-learning", "adversarial"
# These need none: the vectors are trained on both languages' text together, or are a model's.
CONCAT, MODEL = "concat", "model"
REPORT = "report.json"
_OUTPUTS = [REPORT, TARGET_FILE, SOURCE_FILE]
_FEWEST_IDENTICAL = 5  # with fewer words that both languages spell alike, self-learning does not start from them
_MOST_SEED = 2**32 - 1  # numpy's limit, which gensim meets


@dataclass(frozen=True)
class AlignOptions:
    """The options of mnzh align, whose help describes each."""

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
    """Write source.vec, target.vec and report.json under `options.out`, and return the report."""
    method = _method(options)
    _check(options, method)
    inputs = [options.source, options.target, options.dictionary, options.evaluate, options.similarity, options.model]
    with output_entries(options.out, _OUTPUTS, inputs) as scratch:
        source, target, report = _align_vectors(options, method)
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


def _align_vectors(options: AlignOptions, method: str) -> tuple[Vectors, Vectors, dict[str, Any]]:
    ratings = read_ratings(options.similarity, options.encoding) if options.similarity else None
    torch.manual_seed(options.seed)
    if options.data is None:
        source, target = _read(options)
    else:
        source, target = _train(options, options.data, method)
    if options.words and options.data is not None:
        from .fasttext import whole_words

        folder = PreparedFolder(options.data)
        source, target = (whole_words(side, folder, options.max_words) for side in (source, target))
    report: dict[str, Any] = {"method": method, "words": [len(side.vectors.words) for side in (source, target)]}
    # The pairs are read before the slow part, so that a faulty file is refused early.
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
    reads_vectors = options.data is None
    if (options.source is not None) != reads_vectors or (options.target is not None) != reads_vectors:
        raise UserError("Give --data to train vectors, or else both --source and --target to read them.")
    if bool(options.dictionary) != (method == PROCRUSTES):
        raise UserError("--dictionary goes with --method procrustes, and with no other.")
    if (method in (CONCAT, MODEL) or options.words) and options.data is None:
        raise UserError("--method concat, --model and --words need the text of both languages. Give --data.")
    if options.model and options.method:
        raise UserError("A model's vectors are in one space already. Drop --method or --model.")
    _check_numbers(options)
    _check_paths(options)


def _check_numbers(options: AlignOptions) -> None:
    counts = [options.adversarial_steps, options.adversarial_runs, options.discriminator_width]
    if options.epochs is not None:
        counts.append(options.epochs)
    if min(options.dim, options.max_words) < 2 or min(options.refinements, options.seed) < 0 or min(counts) < 1:
        raise UserError("--dim and --max-words must be at least 2, --refinements and --seed 0, and other numbers 1.")
    if options.seed > _MOST_SEED:
        raise UserError(f"--seed {options.seed} is too large. Give one of at most {_MOST_SEED}.")


def _check_paths(options: AlignOptions) -> None:
    # The report of mnzh prepare has the same name, and we wrote it, so the usual check would let it go.
    if (report := options.out / REPORT).is_file() and b'"method":' not in report.read_bytes()[:20]:
        raise UserError(f"{report} is not an alignment's, and would be replaced. Choose another --out.")
    # Dictionaries are read only after training, so a mistyped path is caught here. It may also be a prefix.
    for argument in (options.dictionary, options.evaluate):
        if not argument or "=" in argument:
            continue
        path = Path(argument)
        if not any(path.parent.glob(f"{glob.escape(path.name)}*")):
            raise UserError(f"{argument}: there is no such file. Check the path.")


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
    """Make vectors for the subwords of two languages of a prepared folder."""
    from .fasttext import LEAST_COUNT, train_vectors

    folder = PreparedFolder(data)
    languages = _two_languages(options, folder)
    counts = folder.source_counts()[[folder.language_index(code) for code in languages]]  # [2, vocabulary]
    if method in (CONCAT, MODEL):
        if options.model:
            joint = _model_vectors(options.model, folder, is_used=counts.sum(axis=0) >= LEAST_COUNT)
        else:
            joint = train_vectors(folder, languages, options.dim, options.epochs, options.seed)
        joint = joint.centred()
        sides = [_own_vectors(joint, folder, own_counts, LEAST_COUNT) for own_counts in counts]
    else:
        sides = [train_vectors(folder, [code], options.dim, options.epochs, options.seed) for code in languages]
    return Lexicon(sides[0], languages[0], folder.pipeline), Lexicon(sides[1], languages[1], folder.pipeline)


def _two_languages(options: AlignOptions, folder: PreparedFolder) -> list[str]:
    """Return the source and the target language. One that is not named must be all that the folder leaves to be."""
    given = [options.source_lang, options.target_lang]
    others = [code for code in folder.languages if code not in given]
    unnamed = given.count(None)
    is_named_twice = unnamed == 0 and given[0] == given[1]
    if is_named_twice or (unnamed > 0 and len(others) != unnamed):
        raise UserError(f"{options.data} has {', '.join(folder.languages)}. Name two of them with --from and --to.")
    return [code or others.pop(0) for code in given]


def _model_vectors(model: Path, folder: PreparedFolder, is_used: np.ndarray) -> Vectors:
    """Return a model's token embeddings for the pieces that the text uses, without its special symbols."""
    checkpoint = read_checkpoint(chosen_checkpoint(model))
    record = checkpoint.record
    record.check_use(str(checkpoint.path), record.kind, folder)
    table = checkpoint.weights[f"{next(iter(record.stacks))}.stack.embeddings.tokens.weight"].float().numpy()
    rows = FIRST_TEXT_ID + np.flatnonzero(is_used[FIRST_TEXT_ID : len(table)])
    return Vectors([folder.pipeline.subwords.pieces[row] for row in rows], table[rows])


def _own_vectors(joint: Vectors, folder: PreparedFolder, counts: np.ndarray, least_count: int) -> Vectors:
    """Pick from both languages' vectors those of the pieces that one language uses, commonest first."""
    pieces = folder.pipeline.subwords.pieces
    commonest_first = [pieces[index] for index in np.argsort(-counts, kind="stable") if counts[index] >= least_count]
    words = [piece for piece in commonest_first if piece in joint.index]
    return Vectors(words, joint.matrix[[joint.index[word] for word in words]])


def _best_mapping(
    source: Lexicon, target: Lexicon, known: WordPairs | None, method: str, options: AlignOptions
) -> tuple[Tensor, dict[str, Any]]:
    """Refine each map that the method finds, and return the best of all rounds, with the facts for the report."""
    sources, targets = torch.from_numpy(source.vectors.matrix), torch.from_numpy(target.vectors.matrix)
    facts: dict[str, Any] = {}
    starts = {}
    if known is not None:
        starts["dictionary"] = procrustes(source.means(known.sources), target.means(known.targets))
        facts = {"dictionary_pairs": len(known.sources), "dictionary_pairs_given": known.given}
    elif method == ADVERSARIAL:
        firsts = itertools.islice(first_mappings(sources, targets), options.adversarial_runs)
        for run, first in enumerate(firsts, 1):
            starts[f"run {run}"] = adversarial_mapping(
                sources, targets, first, steps=options.adversarial_steps, hidden=options.discriminator_width
            )
    else:
        guesses = {"similarities": guess_by_similarities(sources, targets)}
        identical = _identical_words(source.vectors, target.vectors)
        if len(identical) >= _FEWEST_IDENTICAL:
            source_rows, target_rows = torch.tensor(identical).T
            guesses["identical words"] = source_rows, target_rows
        for name, guess in guesses.items():
            starts[name] = self_learned(sources, targets, guess, label=f"self-learning from {name}")

    candidates = []
    for name, start in starts.items():
        for rounds, mapping in enumerate([start, *refined(start, sources, targets, options.refinements)]):
            candidates.append((mean_cosine(mapping, sources, targets), name, rounds, mapping))
    cosine, name, rounds, mapping = max(candidates, key=lambda candidate: candidate[0])
    return mapping, facts | {"start": name, "refinements": rounds, "mean_cosine": round(cosine, 4)}


def _identical_words(source: Vectors, target: Vectors) -> list[tuple[int, int]]:
    """Return the source's and the target's row of each word that both have.

    A subword's leading space is ignored, since Chinese puts none before a number or a Latin word.
    """
    target_rows: dict[str, int] = {}
    for row, word in enumerate(target.words):
        target_rows.setdefault(word.removeprefix(SPACE_MARK), row)
    bare_words = [word.removeprefix(SPACE_MARK) for word in source.words]
    return [(row, target_rows[word]) for row, word in enumerate(bare_words) if word in target_rows]
