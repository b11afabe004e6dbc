"""Time mnzh prepare, and watch its memory, on synthetic pairs in traditional script: a tenth, and then all."""

import argparse
import shutil
from pathlib import Path

import numpy as np

from fairseq_xlm_mnzh.text.normalising.suffixes import MVS, NNBSP, spelled
from measuring import measure

WORDS, CHINESE_CHARACTERS = 400_000, 5000
CONSONANTS = "nbhgmlsštdčjyr"
SUFFIXES = [spelled(suffix) for suffix in ("un", "yin", "i", "yi", "du", "tu", "ača", "bar", "iyar", "tai", "ban")]
LOOK_ALIKES = str.maketrans(spelled("ouöü"), spelled("uoüö"))


def zipf(size: int) -> np.ndarray:
    """Cumulative chances of the ranks of a natural vocabulary."""
    weights = 1 / (np.arange(size) + 3)
    return np.cumsum(weights / weights.sum())


def lexicon(rng: np.random.Generator) -> list[tuple[str, str]]:
    """Words with vowel harmony, each with a translation. Some have a selector or a detached final vowel."""
    draws = rng.integers(1 << 30, size=(WORDS, 12)).tolist()
    characters = zipf(CHINESE_CHARACTERS).searchsorted(rng.random((WORDS, 2))).tolist()
    words = []
    for rank, (draw, codes) in enumerate(zip(draws, characters, strict=True)):
        vowels = "aiou" if draw[0] % 2 else "eiöü"
        syllables = [CONSONANTS[draw[k] % 14] + vowels[draw[k + 4] % 4] for k in range(1, 3 + draw[9] % 3)]
        word = spelled("".join(syllables))
        word += [
            "",
            "",
            "",
            spelled("n"),
            spelled("l"),
            spelled("g") + "\u180b",
            spelled("r") + MVS + spelled(vowels[0]),
        ][draw[10] % 7]
        words.append((word, "".join(chr(0x4E00 + 3 * code) for code in codes[: 1 + (rank > 30)])))
    return words


def write_corpus(path: Path, pairs: int) -> None:
    """Sentences of 10 to 30 words, untidy as real ones: three suffix conventions, look-alike letters, numbers."""
    rng = np.random.default_rng(0)
    words, chances = lexicon(rng), zipf(WORDS)
    with path.open("w", encoding="utf-8") as file:
        for row in range(pairs):
            length = int(rng.integers(10, 31))
            connector = (NNBSP, NNBSP, MVS, " ")[row % 4]
            mongolian, chinese = [], []
            for rank, luck in zip(
                chances.searchsorted(rng.random(length)).tolist(), rng.integers(1100, size=length).tolist(), strict=True
            ):
                word, translation = (str(rank % 2000),) * 2 if luck > 1090 else words[rank]
                word = word.translate(LOOK_ALIKES) if luck % 10 == 0 else word
                mongolian.append(word + connector + SUFFIXES[luck % 11] if luck < 300 else word)
                chinese.append(translation + "," * (luck % 25 == 1))
            file.write(f"{' '.join(mongolian)} ᠃\t{''.join(reversed(chinese))}。\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_260_000)
    parser.add_argument("--out", required=True, type=Path, help="a folder to work in; needs about 4 GB")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    results = []
    for pairs in (args.pairs // 10, args.pairs):
        corpus, out = args.out / f"{pairs}.tsv", args.out / f"prepared-{pairs}"
        if not corpus.exists():
            print(f"writing {corpus}", flush=True)
            write_corpus(args.out / "partial.tsv", pairs)
            shutil.move(args.out / "partial.tsv", corpus)
        seconds, memory = measure(["mnzh", "prepare", "--langs", "mn,zh", "--train", str(corpus), "--out", str(out)])
        results.append(f"| {pairs:,} | {seconds:.0f} s | {1e6 * seconds / pairs:.0f} µs | {memory:.2f} GB |")
    print("\n| Pairs | Time | A pair | Peak memory |\n|---|---|---|---|", *results, sep="\n")


if __name__ == "__main__":
    main()
