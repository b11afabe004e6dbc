"""How well confidence tells good translations from bad ones, what it costs, and how often a translation loops."""

import argparse
import re
import statistics
import time
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.inference.confidence import ONE_WAY_DEFAULT, TWO_WAY_DEFAULT
from fairseq_xlm_mnzh.scoring.scorer import Scorer
from fairseq_xlm_mnzh.training.export.calibration import fitted, nearness, translate_with_features
from measuring import read_pairs

DIRECTIONS = (("mn", "zh"), ("zh", "mn"))
# Two or more Chinese characters, or one or more words, three times running.
LOOP = re.compile(r"([\u4e00-\u9fff][^0-9]{1,40}?)\1\1|\b((?:[^\W\d]+ ){1,12}?)\2\2")
TIMED_LINES = 400


def report(translator: Translator, paths: list[Path]) -> None:
    print("| File | Direction | BLEU | chrF | Warned | Mean confidence | Near | Rank correlation | Loops |")
    print("|---" * 9 + "|")
    for path in paths:
        pairs = read_pairs(path)
        for source, target in DIRECTIONS:
            found, references = list(translator.translate_lines(pairs[source], source, target)), pairs[target]
            texts, confidences = [one.text for one in found], [one.confidence or 0.0 for one in found]
            scorer = Scorer(target)
            scores = scorer.score(texts, references)
            loops = [
                text
                for text, given in zip(texts, pairs[source], strict=True)
                if LOOP.search(text) and not LOOP.search(given)
            ]
            print(
                f"| {path.name} | {source}→{target} | {scores['bleu'].value:.2f} | {scores['chrf'].value:.2f}",
                f"{statistics.fmean(bool(one.warning) for one in found):.1%}",
                f"{statistics.fmean(confidences):.2f}",
                f"{nearness(texts, references, target).mean():.2f}",
                f"{spearmanr(confidences, scorer.sentence_scores(texts, references))[0]:.2f}",
                f"{len(loops)} {' '.join(loops[:2])}|",
                sep=" | ",
                flush=True,
            )


def cost(translator: Translator, path: Path, rounds: int) -> None:
    def seconds(lines: list[str], confidence: bool) -> float:
        start = time.monotonic()
        list(translator.translate_lines(lines, confidence=confidence))
        return time.monotonic() - start

    for source, lines in read_pairs(path).items():
        lines = lines[:TIMED_LINES]
        seconds(lines, confidence=True)  # so that every cache is warm for both
        ratios = [seconds(lines, confidence=True) / seconds(lines, confidence=False) for _ in range(rounds)]
        listed = ", ".join(f"{ratio:.2f}" for ratio in ratios)
        print(f"{path.name}, from {source}: confidence takes {statistics.median(ratios):.2f} times as long ({listed})")


def fit(translator: Translator, paths: list[Path]) -> None:
    features, near = [], []
    for pairs in map(read_pairs, paths):
        for source, target in DIRECTIONS:
            found = translate_with_features(translator, pairs[source], source, target)
            for (text, own), reference in zip(found, pairs[target], strict=True):
                if own is not None:
                    features.append(own)
                    near.append(nearness([text], [reference], target)[0])
    print("two-way:", fitted(features, np.array(near), TWO_WAY_DEFAULT))
    print("one-way:", fitted([own._replace(unexplained=0) for own in features], np.array(near), ONE_WAY_DEFAULT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="+", type=Path, help="files of Mongolian, a tab and Chinese")
    parser.add_argument("--model")
    parser.add_argument("--fit", action="store_true", help="print the calibration that suits these validation pairs")
    parser.add_argument("--rounds", type=int, default=0, help="time the first file so many times, and do nothing else")
    args = parser.parse_args()
    translator = Translator.load(args.model)
    if args.fit:
        fit(translator, args.pairs)
    elif args.rounds:
        cost(translator, args.pairs[0], args.rounds)
    else:
        report(translator, args.pairs)


if __name__ == "__main__":
    main()
