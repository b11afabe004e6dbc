"""BLEU of the same Mongolian sentences in capitals, in markup and run together, beside that of the plain ones."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.scoring.scorer import Scorer
from measuring import read_pairs

FORMS: dict[str, Callable[[str], str]] = {
    "As given": str,
    "With a capital and a stop": lambda line: f"{line.capitalize()}.",
    "In title case": str.title,
    "In capitals": str.upper,
    "In `<p>`": "<p>{}</p>".format,
    "After a list marker": "1. {}".format,
    "Before an emoji": "{} 😀".format,
}
ADDED = re.compile(r"^1\. |</?p>| 😀$|。$")  # the references have none of these
JOINS = {"Two, joined by a comma": (2, ", "), "Ten, joined by commas": (10, ", "), "Thirty, run together": (30, " ")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="a file of Mongolian, a tab and Chinese")
    parser.add_argument("--model")
    parser.add_argument("--lines", type=int, help="use only so many")
    args = parser.parse_args()
    translator, pairs = Translator.load(args.model), read_pairs(args.pairs)
    sources, references = pairs["mn"][: args.lines], pairs["zh"][: args.lines]

    def show(name: str, lines: list[str], expected: list[str]) -> None:
        texts = [ADDED.sub("", text) for text in translator.translate(lines, "mn", "zh")]
        length = sum(map(len, texts)) / sum(map(len, expected))
        print(f"| {name} | {Scorer('zh').score(texts, expected)['bleu'].value:.2f} | {length:.0%} |", flush=True)

    print("| Source | BLEU | Length |\n|---|---|---|")
    for name, form in FORMS.items():
        show(name, list(map(form, sources)), references)
    for name, (count, gap) in JOINS.items():
        groups = [slice(first, first + count) for first in range(0, len(sources), count)]
        chinese_gap = "，" if gap.strip() else ""
        show(name, [gap.join(sources[own]) for own in groups], [chinese_gap.join(references[own]) for own in groups])


if __name__ == "__main__":
    main()
