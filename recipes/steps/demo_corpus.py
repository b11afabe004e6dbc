"""Build a small Mongolian-Chinese corpus from the translation catalogues and CLDR data inside wheels."""

import argparse
import pickle
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.formats.po_syntax import entries_of
from fairseq_xlm_mnzh.storage.atomic_writes import replacing_file

Pair = tuple[str, str]

CHINESE_LOCALES = {"mn": "zh_Hans", "mn_MN": "zh_Hans_CN"}
MONGOLIAN_CATALOGUE = re.compile(r"(.*)/(mn|mn_MN)/(LC_MESSAGES/.*\.po)")
CLDR_NAMES = ("territories", "languages", "scripts", "currency_names")
LONGEST_MONGOLIAN = 150  # characters; the few paragraphs would cost time and teach nothing


class Inert:
    """Stands in for Babel's classes, so that reading its pickles runs none of its code."""

    def __init__(self, *args: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


class InertUnpickler(pickle.Unpickler):
    """Reads a pickle's plain data, and replaces every class and function in it with Inert."""

    def find_class(self, module: str, name: str) -> type:
        return Inert


def catalogue_pairs(wheel: ZipFile) -> Iterator[Pair]:
    """Yield the Mongolian and Chinese translations of each message in a wheel's catalogues."""
    names = set(wheel.namelist())
    for match in filter(None, map(MONGOLIAN_CATALOGUE.fullmatch, sorted(names))):
        chinese_name = f"{match[1]}/{CHINESE_LOCALES[match[2]]}/{match[3]}"
        if chinese_name in names:
            mongolian, chinese = _messages(wheel, match[0]), _messages(wheel, chinese_name)
            yield from ((text, chinese[key]) for key, text in mongolian.items() if key in chinese)


def _messages(wheel: ZipFile, name: str) -> dict[tuple[str | None, str], str]:
    return {
        (entry.fields.get("msgctxt"), entry.fields["msgid"]): entry.translations[0]
        for entry in entries_of(wheel.read(name).decode(), name)
        if "msgid" in entry.fields and not entry.is_header and "fuzzy" not in entry.flags and all(entry.translations)
    }


def cldr_pairs(wheel: ZipFile) -> Iterator[Pair]:
    """Yield the names of countries, languages, scripts and currencies, if the wheel is Babel's."""
    if "babel/locale-data/mn.dat" not in wheel.namelist():
        return
    mongolian, chinese = (InertUnpickler(wheel.open(f"babel/locale-data/{code}.dat")).load() for code in ("mn", "zh"))
    for kind in CLDR_NAMES:
        yield from ((name, chinese[kind][key]) for key, name in mongolian[kind].items() if key in chinese[kind])


def write_pairs(path: Path, pairs: list[Pair]) -> None:
    """Write the usable pairs as TSV, and print how many were dropped for each reason."""
    kept: dict[str, str] = {}
    dropped: Counter[str] = Counter()
    for pair in pairs:
        mongolian, chinese = (" ".join(text.split()) for text in pair)  # messages may span lines
        if not (re.search("[а-яөү]", mongolian, re.IGNORECASE) and re.search("[\u4e00-\u9fff]", chinese)):
            dropped["untranslated"] += 1
        elif len(mongolian) > LONGEST_MONGOLIAN:
            dropped["too long"] += 1
        elif mongolian in kept:
            dropped["repeated"] += 1
        else:
            kept[mongolian] = chinese
    with replacing_file(path) as temporary:
        temporary.write_bytes("".join(f"{mn}\t{zh}\n" for mn, zh in kept.items()).encode())
    reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.items()) or "none"
    print(f"{path}: {len(kept):,} pairs (dropped: {reasons})")


def main() -> None:
    """Read every wheel in a folder, and write the two files of pairs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", type=Path, help="the folder that holds the wheels")
    parser.add_argument("out", type=Path, help="the folder that gets messages.tsv and names.tsv")
    args = parser.parse_args()
    messages: list[Pair] = []
    names: list[Pair] = []
    for path in sorted(args.wheels.glob("*.whl")):
        with ZipFile(path) as wheel:
            messages += catalogue_pairs(wheel)
            names += cldr_pairs(wheel)
    if not messages:
        raise UserError(f"No wheel in {args.wheels} has both catalogues. Download those in demo-wheels.txt.")
    write_pairs(args.out / "messages.tsv", messages)
    write_pairs(args.out / "names.tsv", names)


if __name__ == "__main__":
    sys.exit(exit_status(main))
