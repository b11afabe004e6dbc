"""Cut a dictionary in two, so that no source word is on both sides."""

import argparse
import json
import sys
import zlib
from pathlib import Path

from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.formats.glossaries import read_glossary
from fairseq_xlm_mnzh.text.normalising.keys import text_key
from fairseq_xlm_mnzh.text.normalising.normalize import normalize

HALVES = ("fitted", "held-out")


def main() -> None:
    """Write the two halves. A word's checksum chooses its half, so the cut is the same in every run."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("out", type=Path, help="gets fitted.jsonl and held-out.jsonl")
    parser.add_argument("languages", nargs=2)
    args = parser.parse_args()
    source, target = args.languages
    entries = read_glossary(args.file, args.languages, source, target)
    halves: dict[str, list[str]] = {name: [] for name in HALVES}
    for word, translation in entries:
        key = text_key(normalize(word, source), source).lower()
        line = json.dumps({source: word, target: translation}, ensure_ascii=False)
        half = HALVES[zlib.crc32(key.encode()) % 2]
        halves[half].append(line)
    args.out.mkdir(parents=True, exist_ok=True)
    for name, lines in halves.items():
        (args.out / f"{name}.jsonl").write_bytes("".join(f"{line}\n" for line in lines).encode())
        print(f"{name}: {len(lines):,} pairs")


if __name__ == "__main__":
    sys.exit(exit_status(main))
