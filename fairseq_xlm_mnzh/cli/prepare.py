"""Turn raw text into the folder that fairseq's commands train on."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..corpus.cleaning import LEAST_SCORE, MOST_RATIO, OPTIONAL_REASONS
from ..errors import UserError
from ..text.scripts import CYRILLIC, TRADITIONAL
from . import dependencies, options

if TYPE_CHECKING:
    from ..corpus.pair_filter import PairFilter
    from ..corpus.script_conversion import Conversion

_SCRIPTS = {"traditional": TRADITIONAL, "cyrillic": CYRILLIC}
_LISTS = {
    "--train": (
        "CORPUS",
        "training pairs: TSV, CSV, xlsx, JSON Lines, TMX, XLIFF, PO or <seg> XML; the prefix of line-aligned files "
        "PREFIX.mn and PREFIX.zh; or mn=FILE,zh=FILE. Write mn,_,zh=FILE to name the columns",
    ),
    "--valid": ("CORPUS", "validation pairs (default: held out from the training pairs)"),
    "--test": ("CORPUS", "test pairs (default: held out from the training pairs)"),
    "--mono": ("LANG=FILE", "monolingual text: a sentence or paragraph a line, and a blank line between documents"),
    "--glossary": ("CORPUS", "terms and their translations, to train on and to use when translating"),
    "--labelled-train": ("LANG=FILE", "training examples for a classifier: one or two sentences, and a label"),
    "--labelled-valid": (
        "LANG=FILE",
        "validation examples for a classifier (default: held out from its training ones)",
    ),
    "--labelled-test": ("LANG=FILE", "test examples for a classifier"),
    "--segmenter": (
        "LANG=KIND",
        "how to cut text before BPE: none or kytea:MODEL; for Chinese also characters, jieba, jieba:DICTIONARY, "
        "or auto to choose by size (default: characters for Chinese, otherwise none)",
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of mnzh prepare."""
    parser.add_argument("--langs", required=True, metavar="mn,zh", help="the language codes, with commas between them")
    parser.add_argument(
        "--out",
        required=True,
        type=Path,
        metavar="DIR",
        help="the folder in which to write bin/, text/ and the reports",
    )
    for flag, (metavar, text) in _LISTS.items():
        parser.add_argument(flag, nargs="+", action="extend", metavar=metavar, help=text)
    options.add_encoding(parser)
    parser.add_argument(
        "--script",
        choices=_SCRIPTS,
        help="convert all Mongolian into this script (default: that of --vocabulary, if any)",
    )
    parser.add_argument(
        "--labels",
        metavar="EXTENSION",
        help="the extension of the files of labels that lie beside the pairs (default: label)",
    )
    parser.add_argument(
        "--keep",
        nargs="+",
        action="extend",
        choices=OPTIONAL_REASONS,
        help="keep the rows that would be dropped for these reasons",
    )
    parser.add_argument(
        "--max-ratio", type=float, help=f"drop a pair if one side is this many times longer (default: {MOST_RATIO:g})"
    )
    options.add_scorer(parser, None, str(LEAST_SCORE))
    parser.add_argument(
        "--slot-share",
        type=float,
        help="how many examples with placeholders to make for each training pair, from which the model learns to use"
        " a glossary (default: 0.2)",
    )
    parser.add_argument(
        "--vocabulary",
        metavar="SOURCE",
        help="use the vocabulary of a bin folder, a model folder, a run folder, shipped or general, so that its "
        "models fit the new folder; or that of a public model, as hf:NAME or a folder, for --init-encoder",
    )
    parser.add_argument(
        "--extend-vocabulary",
        action="store_true",
        help="add the characters and subwords that this text needs to those of --vocabulary, for --finetune-from-model",
    )
    parser.add_argument(
        "--vocab-size",
        type=int,
        metavar="N",
        help="the largest number of subwords (default: by the size of the corpus)",
    )
    parser.add_argument(
        "--alpha",
        type=float,
        help="XLM's sampling exponent: a language weighs in the vocabulary as its share of the sentences to this "
        "power (default: 0.5)",
    )
    parser.add_argument("--seed", type=int, help="the random seed, which chooses the held-out rows (default: 1)")


def run(args: argparse.Namespace) -> None:
    """Prepare the folder, and print the report."""
    dependencies.require("fairseq")  # it is run last, in another process

    from ..corpus.prepare import PrepareOptions, prepare
    from ..corpus.report import format_report
    from ..text.languages import parse_languages

    given = options.given_fields(PrepareOptions, args)
    languages = parse_languages(args.langs)
    script = _SCRIPTS[args.script] if args.script else _script_of_vocabulary(args.vocabulary, languages)
    conversion = _conversion(script, languages) if script else None
    report = prepare(PrepareOptions(languages=languages, **given), conversion, _pair_filter(args, languages))
    print(format_report(report))
    if args.extend_vocabulary:
        pieces = report["borrowed_vocabulary"]
        print(
            f"added {pieces['added_characters']:,} characters and {pieces['added_subwords']:,} subwords "
            f"to the {pieces['kept']:,} pieces of {args.vocabulary}"
        )
    print(f"wrote {args.out / 'bin'}")


def _pair_filter(args: argparse.Namespace, languages: list[str]) -> "PairFilter | None":
    if args.scorer is None:
        if args.least_score is not None or args.device is not None:
            raise UserError("--least-score and --device are for scoring pairs. Give --scorer labse, or leave them out.")
        return None

    from ..corpus.pair_filter import PairFilter, sides_to_score
    from ..modules.tensors import usable_device
    from ..pairing.choosing import open_embedder
    from ..pairing.filtering import row_scores

    least = options.least_score(args, LEAST_SCORE)
    if not args.train or sides_to_score(languages) is None:
        raise UserError("--scorer judges training pairs of Mongolian and Chinese. Give some, or leave it out.")
    embedder = open_embedder(args.scorer, usable_device(args.device or "cpu"), args.glossary or (), args.encoding)
    return PairFilter(partial(row_scores, embedder), least)


def _script_of_vocabulary(vocabulary: str | None, languages: list[str]) -> str | None:
    """Return the one Mongolian script of --vocabulary. A model that learned the other too would write either."""
    from ..corpus.public_vocabulary import is_public_model
    from ..corpus.script_conversion import LANGUAGE
    from ..storage.locations import open_text_files

    if vocabulary is None or is_public_model(vocabulary) or LANGUAGE not in languages:
        return None
    settings = open_text_files(vocabulary).settings.get(LANGUAGE)
    scripts = set(settings.scripts if settings else ()) & set(_SCRIPTS.values())
    return scripts.pop() if len(scripts) == 1 else None


def _conversion(script: str, languages: list[str]) -> "Conversion":
    from ..corpus.script_conversion import LANGUAGE, Conversion

    if LANGUAGE not in languages:
        raise UserError(
            f"--script converts the language {LANGUAGE}, which --langs lacks. "
            f"Call Mongolian {LANGUAGE}, or convert the files first with mnzh convert."
        )

    def convert(texts: list[str]) -> list[str]:
        from ..conversion.converter import Converter  # it imports torch, which text in one script can do without

        return Converter().convert(texts, "mn_Mong" if script == TRADITIONAL else "mn_Cyrl")

    return Conversion(script, convert)
