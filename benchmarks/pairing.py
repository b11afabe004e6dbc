"""How well mnzh pair aligns, matches and mines, how that scales, and how well prepare filters and finds slips."""

import argparse
import functools
import itertools
import random
import re
import statistics
import tempfile
import time
import tracemalloc
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from fairseq_xlm_mnzh.corpus.cleaning import LEAST_SCORE
from fairseq_xlm_mnzh.corpus.misalignment import find_misalignments
from fairseq_xlm_mnzh.pairing.choosing import open_embedder
from fairseq_xlm_mnzh.pairing.filtering import row_scores
from fairseq_xlm_mnzh.pairing.finding import LEAST_ALIGNED, LEAST_MINED, Pair, aligned_pairs, mined_pairs
from fairseq_xlm_mnzh.pairing.reading import LocatedSentence
from fairseq_xlm_mnzh.pairing.scorers import Embedder, Sides
from fairseq_xlm_mnzh.text.sentences import split_sentences
from measuring import measure, read_pairs

CPU = torch.device("cpu")
REMOVED, MISMATCHED, DOCUMENT_ROWS = 0.07, 0.2, 25
STOP = re.compile(r"[.!?。！？…᠃]\W*$")


class LengthsAlone:
    steadiness = 0.0

    def __call__(self, sides: Sides) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros((len(sides[0]), 1), np.float16), np.zeros((len(sides[1]), 1), np.float16)


def as_document(
    name: str, rows: dict[int, str], space: str, rng: random.Random, has_headings: bool
) -> list[LocatedSentence]:
    """Run rows into paragraphs, and cut those into sentences. A sentence's place lists the rows of its words.

    Marks do not count, since a quotation mark between two rows may be read as belonging to either. With
    `has_headings`, a row with no stop ends its paragraph.
    """
    sentences, waiting = [], list(rows)
    while waiting:
        size = rng.randint(2, 6)
        if has_headings:
            size = next((count for count, row in enumerate(waiting[:size], 1) if not STOP.search(rows[row])), size)
        paragraph, waiting = waiting[:size], waiting[size:]
        owners = [row for row in paragraph for _ in rows[row] + space]
        start = 0
        for text in split_sentences(space.join(rows[row] for row in paragraph), cuts_quotations=True):
            touched = sorted({owners[start + place] for place, char in enumerate(text) if char.isalnum()})
            sentences.append(LocatedSentence(text.strip(), name, " ".join(map(str, touched))))
            start += len(text)
    return sentences


def rows_of(sentences: Sequence[LocatedSentence]) -> set[int]:
    return {int(row) for sentence in sentences for row in sentence.place.split()}


def f1(pairs: Sequence[Pair], true_rows: set[int]) -> str:
    """A pair is right if its sides come from the same rows. A row is found if it is in right pairs alone."""
    sides = [(rows_of(pair.mongolian), rows_of(pair.chinese)) for pair in pairs if pair.is_whole]
    right = [own for own, other in sides if own == other]
    found = set().union(*right).difference(*(own | other for own, other in sides if own != other))
    precision, recall = len(right) / max(1, len(sides)), len(found) / len(true_rows)
    return f"F1 {statistics.harmonic_mean([precision, recall]):.3f} (precision {precision:.3f}, recall {recall:.3f})"


def aligning(corpus: Path, embedder: Embedder, seed: int, has_headings: bool = False) -> None:
    """The documents have the same names on both sides only for lengths alone, which could not match them."""
    texts, rng, ids = read_pairs(corpus), random.Random(seed), corpus.with_suffix(".docid")
    rows = range(len(texts["mn"]))
    names = ids.read_text(encoding="utf-8").split() if ids.exists() else [str(row // DOCUMENT_ROWS) for row in rows]
    sides: list[list[list[LocatedSentence]]] = []
    kept = []
    for language, space in (("mn", " "), ("zh", "")):
        kept.append({row for row in rows if rng.random() >= REMOVED})
        groups = [list(own) for _, own in itertools.groupby(sorted(kept[-1]), names.__getitem__)]
        prefix = "" if isinstance(embedder, LengthsAlone) else f"{len(sides)}-"
        sides.append(
            [
                as_document(
                    f"{prefix}{names[own[0]]}.txt",
                    {row: texts[language][row].strip() for row in own},
                    space,
                    rng,
                    has_headings,
                )
                for own in groups
            ]
        )
    found = aligned_pairs((sides[0], sides[1]), embedder, LEAST_ALIGNED, are_matched=False)
    pairs = [pair for own in found.documents for pair in own if pair.is_whole]
    matched = {(pair.mongolian[0].document[len(prefix) :], pair.chinese[0].document[len(prefix) :]) for pair in pairs}
    right = sum(own == other for own, other in matched)
    print(f"aligning: {f1(pairs, kept[0] & kept[1])}; {len(sides[0])} documents, {len(matched)} matched, {right} right")


def mining(corpus: Path, embedder: Embedder, seed: int) -> None:
    """A fifth of each side's sentences have a translation on the other."""
    texts = read_pairs(corpus)
    rows = random.Random(seed).sample(range(len(texts["mn"])), len(texts["mn"]))
    shared, others = rows[: len(rows) // 9], rows[len(rows) // 9 :]
    first, second = (
        [[LocatedSentence(texts[language][row], "", str(row)) for row in shared + own]]
        for language, own in (("mn", others[::2]), ("zh", others[1::2]))
    )
    found = mined_pairs((first, second), embedder, LEAST_MINED, CPU, Counter())
    print(f"mining: {f1([pair for own in found.documents for pair in own], set(shared))}")


def mismatched(chinese: list[str], seed: int) -> tuple[list[str], np.ndarray]:
    rows = random.Random(seed).sample(range(len(chinese)), round(MISMATCHED * len(chinese)))
    moved = dict(zip(rows, rows[1:] + rows[:1], strict=True))
    return [chinese[moved.get(row, row)] for row in range(len(chinese))], np.isin(np.arange(len(chinese)), rows)


def filtering(corpus: Path, embedder: Embedder, seed: int) -> None:
    texts = read_pairs(corpus)
    chinese, is_false = mismatched(texts["zh"], seed)
    is_dropped = row_scores(embedder, zip(texts["mn"], chinese, strict=True), len(chinese)) < LEAST_SCORE
    print(f"filtering: {is_dropped[is_false].mean():.1%} of the false, {is_dropped[~is_false].mean():.1%} of the rest")


def print_mismatched(corpus: Path, seed: int) -> None:
    texts = read_pairs(corpus)
    print(*map("\t".join, zip(texts["mn"], mismatched(texts["zh"], seed)[0], strict=True)), sep="\n")


def slipping(corpus: Path, seed: int) -> None:
    first, second = (np.array(list(map(len, side))) for side in read_pairs(corpus).values())
    rng, errors = random.Random(seed), []
    for row in (rng.randrange(len(first) - 200) for _ in range(100)):
        slips = find_misalignments(first[:-1], np.delete(second, row))
        errors.append(abs(slips[0].start - row) if slips else len(first))
    print(
        f"slips: {len(find_misalignments(first, second))} in the file as it is; of 100 made at random rows, "
        f"{sum(error <= 20 for error in errors)} are named within 20 rows, with a median error of {np.median(errors):g}"
    )


def scaling(corpus: Path, scorer: Sequence[str], sizes: Sequence[int], mines: bool) -> None:
    """Run the command on so many sentences, which are the corpus's with a number that keeps them distinct."""
    texts = read_pairs(corpus)
    with tempfile.TemporaryDirectory() as folder:
        for size in sizes:
            for language, lines in texts.items():
                numbered = (f"{row // len(lines)} {lines[row % len(lines)]}\n" for row in range(size))
                Path(folder, f"{language}.txt").write_text("".join(numbered), encoding="utf-8")
            command = ["mnzh", "pair", f"mn={folder}/mn.txt", f"zh={folder}/zh.txt", "--out", f"{folder}/pairs.tsv"]
            seconds, peak = measure([*command, *scorer, *["--mine"] * mines])
            print(f"{size:,} sentences a side: {seconds:.0f} s, {peak:.2f} GB", flush=True)


def search_alone(sizes: Sequence[int]) -> None:
    """Align made-up vectors, so that the encoder's time and weights do not hide how the search grows."""

    class Noisy:
        steadiness = 0.5

        def __call__(self, sides: Sides) -> tuple[np.ndarray, np.ndarray]:
            rng = np.random.default_rng(0)
            vectors = rng.normal(size=(len(sides[0]), 768)) + rng.normal(size=(2, len(sides[0]), 768))
            first, second = (vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).astype(np.float16)
            return first, second

    for size in sizes:
        sides = [[LocatedSentence("а", "", "")] * size], [[LocatedSentence("中", "", "")] * size]
        start = time.process_time()
        aligned_pairs(sides, Noisy(), LEAST_ALIGNED, are_matched=True)
        seconds = time.process_time() - start
        tracemalloc.start()
        aligned_pairs(sides, Noisy(), LEAST_ALIGNED, are_matched=True)
        print(f"search alone, {size:,} sentences: {seconds:.2f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


def main() -> None:
    tasks = {"aligning": aligning, "mining": mining, "filtering": filtering}
    tasks["aligning-headings"] = functools.partial(aligning, has_headings=True)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="Mongolian, a tab and Chinese; CORPUS.docid may name the documents")
    parser.add_argument("tasks", nargs="+", choices=[*tasks, "slips", "mismatched", "aligning-scale", "mining-scale"])
    parser.add_argument("--scorer", default="labse", help="as for mnzh pair, or lengths")
    parser.add_argument("--dictionary", action="append", default=[])
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    scorer = ["--scorer", args.scorer, *(f"--dictionary={name}" for name in args.dictionary)]
    if chosen := [tasks[name] for name in args.tasks if name in tasks]:
        embedder = LengthsAlone() if args.scorer == "lengths" else open_embedder(args.scorer, CPU, args.dictionary)
        for task in chosen:
            task(args.corpus, embedder, args.seed)
    if "mismatched" in args.tasks:
        print_mismatched(args.corpus, args.seed)
    if "slips" in args.tasks:
        slipping(args.corpus, args.seed)
    if "aligning-scale" in args.tasks:
        search_alone([1000, 3000, 10_000])
        scaling(args.corpus, scorer, [1000, 10_000], mines=False)
    if "mining-scale" in args.tasks:
        scaling(args.corpus, scorer, [10_000, 100_000], mines=True)


if __name__ == "__main__":
    main()
