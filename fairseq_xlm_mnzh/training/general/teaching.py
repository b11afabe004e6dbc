"""Makes pairs for the small model to learn from, by having the general model translate monolingual text."""

import argparse
from pathlib import Path

from ...allocator import keep_freed_memory
from ...formats.plain_text import read_lines
from ...inference.translator import Translator
from ...progress import shown
from ...storage.atomic_writes import replacing_file
from ...storage.locations import GENERAL_NAME
from ..command import run_as_command

_LONGEST = {"mn": 140, "zh": 40}  # characters; the small model is for short sentences


def main() -> None:
    """Write Mongolian, a tab and Chinese, for each short sentence whose translation is not doubtful."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--from", dest="source", choices=_LONGEST, required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    keep_freed_memory()
    lines = list(read_lines(args.text))
    short = [line for line in lines if line.strip() and len(line) <= _LONGEST[args.source]]
    translations = Translator.load(GENERAL_NAME, device=args.device).translate_lines(short, args.source, beam=3)
    pairs = [
        (line, translation.text) if args.source == "mn" else (translation.text, line)
        for line, translation in zip(short, shown(translations, "translating", len(short), "lines"), strict=True)
        if not translation.warning
    ]
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with replacing_file(args.out) as temporary:
        temporary.write_text("".join(f"{mongolian}\t{chinese}\n" for mongolian, chinese in pairs), encoding="utf-8")
    print(f"{args.text}: of {len(lines):,} lines, {len(short):,} are short, and {len(pairs):,} of those are kept")


if __name__ == "__main__":
    run_as_command(main)
