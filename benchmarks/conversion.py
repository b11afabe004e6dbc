"""How often converting between scripts and encodings is right, by key, and how fast it goes.

Run it from the repository's root, with that folder on PYTHONPATH.
"""

import argparse
import random
import re
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch

from fairseq_xlm_mnzh import Converter
from fairseq_xlm_mnzh.formats.plain_text import read_lines
from fairseq_xlm_mnzh.text.conversion.letters import in_script, transliterated
from fairseq_xlm_mnzh.text.menksoft.reading import from_menksoft
from fairseq_xlm_mnzh.text.menksoft.writing import to_menksoft
from fairseq_xlm_mnzh.text.normalising.keys import text_key
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from packaged_models.converter_pairs import IRREGULAR, explained, mistyped, read_headwords, read_table

DEVELOPMENT_ONE_IN = 5  # the rules and the lists were tuned on this share of the word forms


def key(text: str) -> str:
    return text_key(normalize(text, "mn"), "mn")


def is_for_development(word: str) -> bool:
    return zlib.crc32(word.encode()) % DEVELOPMENT_ONE_IN == 0


def rows_of(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in read_lines(path) if line]


def share(found: Sequence[str], expected: Sequence[str]) -> str:
    right = sum(key(one) == key(other) for one, other in zip(found, expected, strict=True))
    return f"{right:,} of {len(expected):,} ({right / len(expected):.1%})"


def menksoft(corpora: Path) -> None:
    for name, convert in (("menksoft-to-unicode", from_menksoft), ("unicode-to-menksoft", to_menksoft)):
        given, expected = zip(*rows_of(corpora / f"menksoft/{name}.tsv"), strict=True)
        print(f"{name}: {share(list(map(convert, given)), expected)}")
    paths = [*sorted((corpora / "traditional").iterdir()), corpora / "news/flores-dev.traditional.tsv"]
    lines = [normalize(row[0], "mn") for path in paths for row in rows_of(path)]
    words = [word for line in lines for word in line.split(" ") if re.search("[\u1820-\u1842]", word)]
    print(f"there and back: {share([from_menksoft(to_menksoft(word)) for word in words], words)}")


def word_forms(corpora: Path) -> None:
    """Headwords are seen if the rules can make the form from a word of the lists that the models learned."""
    cyrillic, traditional, numbers = zip(*rows_of(corpora / "lexicon/inflected.tsv"), strict=True)
    headwords = read_headwords(corpora / f"lexicon/{name}.tsv" for name in ("cyrillic-traditional", "spellings"))
    seen = {*explained(Counter(word.lower() for word in cyrillic), headwords), *read_table(IRREGULAR)}
    groups = {
        "All": [True] * len(cyrillic),
        "Used in development": list(map(is_for_development, cyrillic)),
        "Not used in development": [not is_for_development(word) for word in cyrillic],
        "Of unseen headwords": [word.lower() not in seen for word in cyrillic],
    }
    are_right = [
        [key(one) == key(other) for one, other in zip(Converter().convert(given, to), expected, strict=True)]
        for given, to, expected in ((traditional, "mn_Cyrl", cyrillic), (cyrillic, "mn_Mong", traditional))
    ]
    print("| Word forms | Running words | Into Cyrillic | Into traditional script |\n|---|---|---|---|")
    for name, chosen in groups.items():
        counts = [int(number) * is_chosen for number, is_chosen in zip(numbers, chosen, strict=True)]
        shares = [sum(map(int.__mul__, counts, own)) / sum(counts) for own in are_right]
        print(f"| {name} | {sum(counts):,} | {shares[0]:.1%} | {shares[1]:.1%} |")


def look_alikes(corpora: Path) -> None:
    """Each form is retyped with letters that leave its key as it was, where some try finds such letters."""
    rng, rows = random.Random(0), []
    for cyrillic, traditional, number in rows_of(corpora / "lexicon/inflected.tsv"):
        spelling = transliterated(normalize(traditional, "mn"))
        tries = (in_script(mistyped(spelling, rng)) for _ in range(10))
        if typed := next((own for own in tries if own != in_script(spelling) and key(own) == key(traditional)), None):
            rows.append((cyrillic, traditional, typed, int(number)))
    usual = Converter().convert([row[1] for row in rows], "mn_Cyrl")
    retyped = Converter().convert([row[2] for row in rows], "mn_Cyrl")
    print("| Retyped forms | Running words | Read as the usual spelling is | Right |\n|---|---|---|---|")
    for name, is_used in (("Used in development", True), ("Not used in development", False)):
        counts = [row[3] * (is_for_development(row[0]) == is_used) for row in rows]
        same = sum(count for count, one, other in zip(counts, usual, retyped, strict=True) if one == other)
        right = sum(count for count, row, one in zip(counts, rows, retyped, strict=True) if key(one) == key(row[0]))
        print(f"| {name} | {sum(counts):,} | {same / sum(counts):.1%} | {right / sum(counts):.1%} |")


def speed(corpora: Path) -> None:
    torch.set_num_threads(1)
    converter = Converter()
    for name, to in (("flores-dev.traditional", "mn_Cyrl"), ("flores-dev", "mn_Mong")):
        converter.convert("ном ᠨᠣᠮ", to)
        lines = [row[0] for row in rows_of(corpora / f"news/{name}.tsv")]
        converter.counts.clear()
        start = time.monotonic()
        converter.convert(lines, to)
        words = converter.counts.total()
        print(f"into {to}: {words / (time.monotonic() - start):,.0f} words a second, of {words:,} on one core")


def main() -> None:
    measures = {"menksoft": menksoft, "words": word_forms, "look-alikes": look_alikes, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("corpora", type=Path, help="a folder with lexicon/, menksoft/, news/ and traditional/")
    args = parser.parse_args()
    measures[args.measure](args.corpora)


if __name__ == "__main__":
    main()
