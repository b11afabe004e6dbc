"""Make sentence pairs from documents in Mongolian and their Chinese translations."""

import argparse
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UserError
from ..formats.documents.choosing import FORMATS, extension_of
from ..storage.outputs import check_unnamed_output, output_file
from ..text.languages import is_chinese, is_mongolian, parse_languages
from . import options

if TYPE_CHECKING:
    from ..pairing.finding import Documents, PairingResult

_LEAST_PAIRED_SHARE = 0.3  # of either language's sentences
_PAGE_OPENING = r"<!doctype html>.*script-src 'sha256-.*<title>Review of "  # as pairing/review.html has it


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of mnzh pair."""
    parser.add_argument("sides", nargs=2, metavar="LANG=PATH", help="the two documents or folders, as mn=PATH zh=PATH")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the TSV file of pairs to write")
    parser.add_argument(
        "--review",
        type=Path,
        metavar="FILE",
        help="the HTML page for reviewing the pairs (default: as --out, with .review.html)",
    )
    parser.add_argument(
        "--mine",
        action="store_true",
        help="search for pairs in any order, where only a few sentences may have a translation",
    )
    options.add_scorer(parser, "labse", "0.25, or 0.5 with --mine")
    parser.add_argument(
        "--dictionary",
        action="append",
        default=[],
        metavar="FILE",
        help="a file of word pairs, to help a --scorer that is a translator or none",
    )
    parser.add_argument(
        "--format",
        choices=FORMATS,
        help="the format of the documents (default: by each file's name, or else by its content)",
    )
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    """Write the table and the page, and print what was found and what was left."""
    languages, paths = zip(*_sides(args.sides), strict=True)
    review = _review_path(args)

    from ..allocator import keep_freed_memory
    from ..formats.sources import ReadingOptions, parallel_source
    from ..modules.tensors import usable_device
    from ..pairing.choosing import NO_MODEL, is_encoder, open_embedder
    from ..pairing.finding import LEAST_ALIGNED, LEAST_MINED, aligned_pairs, mined_pairs
    from ..pairing.reading import SentenceReader
    from ..pairing.writing import review_page, table_lines

    least = options.least_score(args, LEAST_MINED if args.mine else LEAST_ALIGNED)
    if args.dictionary and is_encoder(args.scorer):
        raise UserError("An encoder has no use for --dictionary. Leave it out, or give --scorer a model or none.")
    if args.mine and args.scorer == NO_MODEL and not args.dictionary:
        raise UserError("Lengths and numbers alone cannot mine pairs. Give --dictionary, or another --scorer.")
    device, notes = usable_device(args.device or "cpu"), Counter[str]()
    reader = SentenceReader(args.format, args.encoding, notes)
    files = [reader.files(path, (args.out, review)) for path in paths]
    reading = ReadingOptions(["mn", "zh"], args.encoding)
    inputs = [*files[0], *files[1], *(path for own in args.dictionary for path in parallel_source(own, reading).paths)]
    with output_file(args.out, inputs) as table, output_file(review, inputs) as page:
        first, second = map(reader.documents, paths, files, languages)
        keep_freed_memory()
        embedder = open_embedder(args.scorer, device, args.dictionary, args.encoding)
        if args.mine:
            found = mined_pairs((first, second), embedder, least, device, notes)
        else:
            found = aligned_pairs((first, second), embedder, least, are_matched=not any(map(Path.is_dir, paths)))
        lines = table_lines(found, languages)
        if len(lines) == 1:
            raise UserError(
                f"Nothing in {paths[0]} translates anything in {paths[1]} with a score of {least:g}. Check the paths, "
                "or lower --least-score."
            )
        summary, paired_share = _summary(found, (first, second), languages, args.mine)
        summary += [f"{description}: {count:,}" for description, count in notes.items()]
        table.write_bytes("".join(f"{line}\n" for line in lines).encode())
        page.write_bytes(review_page(found, lines, args.out.name, summary).encode())
    options.announce("\n".join([*summary, f"wrote {args.out} and {review}"]), args.out)
    if paired_share < _LEAST_PAIRED_SHARE and not args.mine:
        options.warn("Few sentences are paired. Check that these are translations. If their order differs, add --mine.")


def _sides(arguments: list[str]) -> list[tuple[str, Path]]:
    """Return the language and the path of the Mongolian side, and then those of the Chinese side."""
    given = [argument.partition("=")[::2] for argument in arguments]
    sides = [
        (code, Path(path).expanduser())
        for is_language in (is_mongolian, is_chinese)
        for code, path in given
        if path and is_language(code) and parse_languages(code) == [code]
    ]
    if len(sides) != 2 or is_chinese(sides[0][0]) or not is_chinese(sides[1][0]):
        raise UserError("Give one Mongolian side and one Chinese side, as in mn=report.mn.docx zh=report.zh.docx.")
    for _, path in sides:
        if not path.is_file() and not path.is_dir():
            raise UserError(f"{path} is neither a file nor a folder. Check the path.")
    return sides


def _review_path(args: argparse.Namespace) -> Path:
    if args.out.is_dir() or args.out.name in ("", "-"):
        raise UserError(f"--out {args.out} is no file's name. Give one such as pairs.tsv.")
    if args.out.suffix == ".gz" or extension_of(args.out) not in ("", ".tsv", ".txt", ".tab"):
        raise UserError(f"{args.out} would hold text with tabs between its columns. Give it the extension .tsv.")
    if args.review is None and args.out.exists() and not args.out.is_file():
        raise UserError(f"The page cannot lie beside {args.out}. Name it with --review.")
    review = args.review or args.out.with_suffix(".review.html")
    if review.resolve() == args.out.resolve():
        raise UserError("--review and --out are the same file. Give each its own.")
    if args.review is None:
        check_unnamed_output(review, _PAGE_OPENING, "--review")
    return review


def _summary(
    found: "PairingResult", sides: "tuple[Documents, Documents]", languages: tuple[str, ...], is_mined: bool
) -> tuple[list[str], float]:
    """Return lines that say what was found, and the greater of the two languages' shares of paired sentences."""
    from ..pairing.evidence import DOUBTFUL_BELOW

    pairs = [pair for pairs in found.documents for pair in pairs if pair.is_whole]
    doubtful = sum(pair.score < DOUBTFUL_BELOW for pair in pairs)
    lines = [f"pairs: {len(pairs):,}, of which doubtful (under {DOUBTFUL_BELOW}): {doubtful:,}"]
    shares = []
    for column, (language, side, lone) in enumerate(zip(languages, sides, found.unmatched, strict=True)):
        total = sum(map(len, side))
        paired = sum(len(pair.chinese if column else pair.mongolian) for pair in pairs)
        shares.append(paired / total)
        lines.append(f"{language} sentences in pairs: {paired:,} of {total:,}")
        if lone and not is_mined:
            named = ", ".join(lone[:3]) + ("…" if lone[3:] else "")
            lines.append(f"{language} documents with no partner: {len(lone):,} of {len(side):,} ({named})")
    return lines, max(shares)
