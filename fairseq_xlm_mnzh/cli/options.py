"""The options and the helpers that several subcommands share."""

import argparse
import dataclasses
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UserError
from ..formats.plain_text import STANDARD_INPUT, display_name, read_lines
from ..storage.output_record import RECORD
from ..storage.outputs import refuse_printing_into
from ..text.languages import parse_languages
from ..text.normalising.suffixes import CONVENTIONS

if TYPE_CHECKING:
    from ..inference.translator import Translator

# A model folder's own files. A user's translation that lies beside them may be written again.
_MODEL_FILES = [
    "model.json",
    "README.md",
    RECORD,
    "*.safetensors",
    "*.npy",
    "subwords.model",
    "imported.json",
    "words.*.json",
    "segmenter.*",
    "glossary-*.tsv",
    "ctranslate2",
]


def add_encoding(parser: argparse.ArgumentParser) -> None:
    """Add --encoding, for a command that reads the user's text."""
    parser.add_argument(
        "--encoding",
        metavar="NAME",
        help="the encoding of the input files, or a list such as utf-8,cp1251 if they differ (default: a guess among"
        " UTF-8, UTF-16 and GB18030)",
    )


def add_filter_arguments(parser: argparse.ArgumentParser, needs_data: bool) -> None:
    """Add the arguments of a command that writes a line for each line of one language, with --data if it needs it."""
    parser.add_argument(
        "file", nargs="?", default=STANDARD_INPUT, metavar="FILE", help="the text to read (default: standard input)"
    )
    parser.add_argument("--lang", required=True, help="the language of the text")
    if needs_data:
        parser.add_argument(
            "--data",
            required=True,
            type=Path,
            metavar="DIR",
            help="whose vocabulary to use: a bin folder, a model folder, a run folder, shipped or general",
        )
    add_encoding(parser)


def add_suffixes(parser: argparse.ArgumentParser) -> None:
    """Add --suffixes, for a command that writes traditional script."""
    parser.add_argument(
        "--suffixes",
        choices=CONVENTIONS,
        default="nnbsp",
        help="the character that attaches a suffix in traditional script (default: nnbsp)",
    )


def add_checkpoint(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that name a translator's checkpoint and its data."""
    parser.add_argument(
        "checkpoint",
        type=Path,
        metavar="CHECKPOINT",
        help="a checkpoint, a --save-dir for its best checkpoint, or a run folder",
    )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="the bin folder that the checkpoint was trained on (default: that of the run folder)",
    )


def add_translator(parser: argparse.ArgumentParser) -> None:
    """Add the options that `load_translator` reads, and those of the search."""
    parser.add_argument(
        "--model",
        action="append",
        metavar="MODEL",
        help="a model folder, a recipe's run folder, general, or shipped (the default); repeat it for an ensemble",
    )
    parser.add_argument(
        "--encoder",
        type=Path,
        metavar="DIR",
        help="a folder with the model's public encoder (default: download it from the Hugging Face hub)",
    )
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="the bin folder that --model was trained on, if that is a checkpoint"
    )
    parser.add_argument("--beam", type=int, default=5, metavar="N", help="the size of the beam (default: 5)")
    glossaries = parser.add_mutually_exclusive_group()
    glossaries.add_argument(
        "--glossary", default=True, metavar="FILE", help="a file of terms to use in place of the model's own glossary"
    )
    glossaries.add_argument(
        "--no-glossary", dest="glossary", action="store_false", help="use no glossary, not even the model's own"
    )
    parser.add_argument(
        "--tm",
        action="append",
        metavar="FILE",
        help="a translation memory, whose translations are used for the sentences that it holds",
    )
    parser.add_argument(
        "--suffixes",
        choices=CONVENTIONS,
        help="the character that attaches a suffix in traditional script (default: as in the training text)",
    )
    parser.add_argument(
        "--no-memory",
        action="store_true",
        help="translate each sentence alone, even with a model that remembers earlier sentences",
    )
    parser.add_argument(
        "--int8",
        action="store_true",
        help="compute in 8-bit integers, which is faster on a CPU and slightly less exact",
    )
    parser.add_argument("--device", default="cpu", help="where the model runs: cpu, cuda or cuda:N (default: cpu)")


def add_scorer(parser: argparse.ArgumentParser, default: str | None, least: str) -> None:
    """Add the options that say how pairs are scored. `least` is the default of --least-score, for the help."""
    parser.add_argument(
        "--scorer",
        default=default,
        metavar="NAME",
        help="what scores a pair: labse, hf:NAME or an encoder's folder; a translator such as "
        "shipped, which needs no download; or none, for only lengths, numbers and a dictionary "
        f"(default: {default or 'pairs are not scored'})",
    )
    parser.add_argument(
        "--least-score",
        type=float,
        metavar="X",
        help=f"keep only pairs that score at least this, from 0 to 1 (default: {least})",
    )
    parser.add_argument("--device", help="where the scorer runs: cpu, cuda or cuda:N (default: cpu)")


def least_score(args: argparse.Namespace, default: float) -> float:
    """Return the checked --least-score."""
    least = default if args.least_score is None else args.least_score
    if not 0 <= least < 1:
        raise UserError(f"--least-score {least:g}: give a number from 0 up to 1.")
    return least


def load_translator(args: argparse.Namespace) -> "Translator":
    """Open the model or the ensemble that the options of `add_translator` name."""
    from ..allocator import freeze_imports, keep_few_kernels, keep_freed_memory
    from ..inference.translator import Translator

    choices = {
        name: getattr(args, name) for name in ("data", "device", "int8", "glossary", "suffixes", "tm", "encoder")
    }
    keep_freed_memory()
    keep_few_kernels()
    translator = Translator.load(args.model, **choices)
    freeze_imports()
    return translator


def translator_files(args: argparse.Namespace, languages: list[str]) -> list[Path]:
    """Return the files and folders from which `load_translator` has made a translator of these languages."""
    from ..formats.sources import ReadingOptions, parallel_source
    from ..inference.loading import locate_models

    paths = []
    for location in locate_models(args.model, args.data):
        if location.data is None:
            paths += [path for pattern in _MODEL_FILES for path in location.path.glob(pattern)]
        else:
            paths += [location.path, location.data]
    glossaries = [args.glossary] if isinstance(args.glossary, str) else []
    for argument in [*glossaries, *(args.tm or [])]:
        paths += parallel_source(argument, ReadingOptions(languages)).paths
    return paths


def announce(message: str, out: Path) -> None:
    """Print a message about an output, but keep it out of that output, as when --out is /dev/stdout."""
    is_printed = out.exists() and os.path.samestat(out.stat(), os.fstat(1))
    print(message, file=sys.stderr if is_printed else sys.stdout)


def warn(message: str) -> None:
    """Tell the user of something that does not stop the command."""
    print(f"warning: {message}", file=sys.stderr)


def check_one_language(code: str) -> None:
    """Refuse a --lang that is not one language code."""
    if parse_languages(code) != [code]:
        raise UserError(f"--lang {code}: give one language.")


def given_fields(kind: Any, args: argparse.Namespace) -> dict[str, Any]:
    """Return the options that the user gave, of those that the dataclass `kind` has."""
    names = [field.name for field in dataclasses.fields(kind)]
    return {name: value for name, value in vars(args).items() if name in names and value is not None}


def filter_lines(args: argparse.Namespace, convert: Callable[[str], str]) -> None:
    """Print what `convert` makes of each line of the input. An error of the user's is given its line number."""
    refuse_printing_into([args.file])
    for number, line in enumerate(read_lines(args.file, args.encoding), 1):
        try:
            print(convert(line), flush=args.file == STANDARD_INPUT)
        except UserError as error:
            raise UserError(f"{display_name(args.file)}, line {number}: {error}") from None
