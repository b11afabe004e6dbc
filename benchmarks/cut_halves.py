"""Cut a TSV file of pairs into a few pairs and two monolingual halves, of which neither translates the other."""

import argparse
import random
from pathlib import Path

from fairseq_xlm_mnzh.corpus.cleaning import sentence_hash
from fairseq_xlm_mnzh.text.normalising.keys import text_key
from fairseq_xlm_mnzh.text.normalising.normalize import normalize

LANGUAGES = ("mn", "zh")


def sentences(row: list[str]) -> set[int]:
    return {sentence_hash(text_key(normalize(text, code), code)) for text, code in zip(row, LANGUAGES, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="Mongolian, a tab, Chinese")
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--out", required=True, type=Path, help="gets pairs.tsv, mono.mn and mono.zh")
    args = parser.parse_args()
    rows = [line.split("\t") for line in args.file.read_text(encoding="utf-8").split("\n") if line]
    random.Random(0).shuffle(rows)
    middle = (args.pairs + len(rows)) // 2
    first = rows[args.pairs : middle]
    taken = {sentence for row in first for sentence in sentences(row)}
    second = [row for row in rows[middle:] if taken.isdisjoint(sentences(row))]
    files = {
        "pairs.tsv": ["\t".join(row) for row in rows[: args.pairs]],
        "mono.mn": [row[0] for row in first],
        "mono.zh": [row[1] for row in second],
    }
    args.out.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (args.out / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        print(f"{name}: {len(lines):,} lines")
    print(f"{len(rows) - middle - len(second):,} rows are left out of the second half, for sharing a sentence")


if __name__ == "__main__":
    main()
