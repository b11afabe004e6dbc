"""Makes pairs for the small model to learn from, by having the general model translate monolingual text."""

from pathlib import Path

from fairseq_xlm_mnzh.allocator import keep_freed_memory
from fairseq_xlm_mnzh.formats.plain_text import read_lines
from fairseq_xlm_mnzh.inference.translator import Translator
from fairseq_xlm_mnzh.progress import shown
from fairseq_xlm_mnzh.storage.atomic_writes import replacing_file
from fairseq_xlm_mnzh.storage.locations import GENERAL_NAME

_LONGEST = {"mn": 140, "zh": 40}  # characters; the small model is for short sentences


def translate_with_general(text: Path, source: str, device: str, out: Path) -> None:
    """Write Mongolian, a tab and Chinese, for each short sentence whose translation gets no warning."""
    keep_freed_memory()
    lines = list(read_lines(text))
    short = [line for line in lines if line.strip() and len(line) <= _LONGEST[source]]
    translations = Translator.load(GENERAL_NAME, device=device).translate_lines(short, source, beam=3)
    pairs = [
        (line, translation.text) if source == "mn" else (translation.text, line)
        for line, translation in zip(short, shown(translations, "translating", len(short), "lines"), strict=True)
        if not translation.warning
    ]
    with replacing_file(out) as temporary:
        temporary.write_text("".join(f"{mongolian}\t{chinese}\n" for mongolian, chinese in pairs), encoding="utf-8")
    print(f"{text}: of {len(lines):,} lines, {len(short):,} are short, and {len(pairs):,} of those are kept")
