"""Time and peak memory of mnzh translate on Word files of a growing number of pages."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import docx

from measuring import measure, read_pairs

PARAGRAPHS_A_PAGE, SENTENCES_A_PARAGRAPH = 8, 5  # about 250 words a page


def write_document(path: Path, sentences: Iterator[str], pages: int) -> None:
    """Each page has a heading, and each paragraph has a word in bold type."""
    document = docx.Document()
    for _ in range(pages):
        document.add_heading(next(sentences)).paragraph_format.page_break_before = True
        for _ in range(PARAGRAPHS_A_PAGE):
            words = " ".join(f"{next(sentences).capitalize()}." for _ in range(SENTENCES_A_PARAGRAPH)).split()
            paragraph = document.add_paragraph(f"{words[0]} ")
            paragraph.add_run(words[1]).bold = True
            paragraph.add_run(" " + " ".join(words[2:]))
    document.save(str(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="a file of Mongolian, a tab and Chinese")
    parser.add_argument("--out", required=True, type=Path, help="a folder to work in")
    parser.add_argument("--pages", type=int, nargs="+", default=[1, 30, 300])
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    print("| Pages | Seconds | Peak memory |\n|---|---|---|")
    for pages in args.pages:
        given, translated = args.out / f"{pages}.docx", args.out / f"{pages}.zh.docx"
        write_document(given, itertools.cycle(read_pairs(args.pairs)["mn"]), pages)
        seconds, gigabytes = measure(["mnzh", "translate", given, "--out", translated])
        print(f"| {pages} | {seconds:.1f} | {gigabytes:.2f} GB |", flush=True)


if __name__ == "__main__":
    main()
