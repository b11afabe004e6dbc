"""Train the best translator that your files and your time allow."""

import argparse
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import UserError
from . import dependencies

_USAGE = """mnzh train --langs mn,zh --train FILE... --minutes 120 --out DIR [options]
       mnzh train --start-from MODEL --train FILE... --out DIR [options]
       mnzh train --aligned-encoder hf:NAME --langs mn,zh --train FILE... --mono LANG=FILE... --out DIR [options]"""
_EPILOG = """Any other option, such as --train, --valid, --test, --mono or --glossary, goes to mnzh prepare.
Quotes hold within the options that end in -args, as in --mt-args "--adam-betas '(0.9, 0.98)'".
Run the same command again to go on after an interruption. Finished stages are skipped."""
_PRETRAINING = ("--lm-updates", "--lm-args", "--tlm-args")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add nothing, since `run` parses its own words and passes the rest to mnzh prepare."""


def run(args: argparse.Namespace) -> None:
    """Choose the sequence of stages that `args.words` ask for, and run it."""
    own, data_options = _separate(args.words)
    options = _parser().parse_args(own)
    given = {word.partition("=")[0] for word in own + data_options}
    dependencies.require_all()  # training may otherwise meet a missing one after hours

    from ..storage.locations import open_text_files
    from ..training import adaptation, sequences
    from ..training.runner import Run

    if not (options.out and data_options and (options.langs or options.start_from)):
        raise UserError("Give --out, some text, and --langs or --start-from. See --help.")
    if options.start_from:
        brought = ["--arch", "--vocabulary", "--segmenter", "--aligned-encoder"]
        _refuse(given, brought, "The model of --start-from brings its own.")
        _refuse(given, ["--mono", *_PRETRAINING], "Adapting trains on pairs alone, and trains no language model.")
        adaptation.locate_start(options.start_from, options.out)
        options.langs = options.langs or ",".join(open_text_files(options.start_from).languages)
    _refuse(given, ["--arch"], "mnzh train chooses the size. For your own, use mnzh recipe pretrain_translate.")
    if options.aligned_encoder:
        _refuse(given, ["--vocabulary"], "An aligned encoder's translator learns its own subwords.")
        _refuse(given, _PRETRAINING, "With an aligned encoder, no language model is trained.")
    languages = options.langs.replace(",", " ").split()
    for language in filter(None, (options.source, options.target)):
        if language not in languages:
            raise UserError(f"--from and --to take one of {options.langs}, not '{language}'.")
    if options.notes and not options.notes.is_file():
        raise UserError(f"--notes {options.notes}: there is no such file.")

    passed_on = ("source", "target", "seed", "devices", "minutes", "mt_options", "summary", "notes")
    training = Run(
        options.out,
        languages,
        list(data_options),
        lm_options=options.tlm_options + options.lm_options,
        int8=options.int8 == "yes",
        **{name: getattr(options, name) for name in passed_on},
    )
    if options.start_from:
        sequences.adapt(training, options.start_from)
    elif options.aligned_encoder:
        sequences.train_on_aligned_encoder(training, options.aligned_encoder)
    else:
        sequences.train_from_scratch(training)


def _refuse(given: set[str], flags: Iterable[str], reason: str) -> None:
    for flag in flags:
        if flag in given:
            raise UserError(f"{reason} Leave out {flag}.")


def _minutes(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not float(text):
        raise UserError(f"--minutes takes a number above 0, not '{text}'.")
    return float(text)


def _devices(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d*", text):
        raise UserError(f"--devices takes a number from 1 up, not '{text}'.")
    return int(text)


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise UserError(f"A quotation mark is not closed in: {text}\nClose it, or put a backslash before it.") from None


def _updates(text: str) -> list[str]:
    return ["--max-update", text]


def _for_fairseq(destination: str, metavar: str = '"..."', type: Any = _words) -> dict[str, Any]:
    return {"dest": destination, "metavar": metavar, "type": type, "action": "extend", "default": []}


# Each option's help, and its other settings for argparse.
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "--langs": ("the languages (default: those of --start-from)", {"metavar": "mn,zh"}),
    "--out": ("gets a folder for each stage, and the model folder model/", {"metavar": "DIR", "type": Path}),
    "--minutes": (
        "the time for everything; the model's size and the schedule are chosen to fit it (default: 120)",
        {"metavar": "N", "type": _minutes, "default": 120.0},
    ),
    "--start-from": (
        "adapt a model to your pairs: a model folder, a run folder, shipped or general. It brings its languages, "
        "size, vocabulary, segmenters and glossary. Training only one direction harms its others",
        {"metavar": "MODEL"},
    ),
    "--aligned-encoder": (
        "read through a frozen public encoder with BERT's or XLM-R's architecture, which needs far fewer pairs: "
        "hf:NAME or a folder. The best is hf:sentence-transformers/LaBSE",
        {"metavar": "ENCODER"},
    ),
    "--from": ("train only the directions from this language", {"metavar": "LANG", "dest": "source"}),
    "--to": ("train only the directions into this language", {"metavar": "LANG", "dest": "target"}),
    "--seed": ("seeds the choice of held-out rows, and training (default: 1)", {"type": int, "default": 1}),
    "--devices": (
        "GPUs to train on or, with none, processes; each adds a batch to every update (default: all GPUs)",
        {"metavar": "N", "type": _devices},
    ),
    "--int8": ("store the model in a quarter of the space (default: no)", {"choices": ("yes", "no")}),
    "--summary": ("what the model is for, for its card", {"metavar": "TEXT", "default": ""}),
    "--notes": ("Markdown to end the card with, such as credits", {"metavar": "FILE", "type": Path}),
    "--lm-updates": ("the most updates of pretraining", _for_fairseq("lm_options", "N", _updates)),
    "--mt-updates": (
        "the most updates of each stage that trains a translator",
        _for_fairseq("mt_options", "N", _updates),
    ),
    "--lm-args": ("options for fairseq-train when pretraining, which override the plan", _for_fairseq("lm_options")),
    "--tlm-args": ("options for fairseq-train that only TLM takes, such as --pair-weight", _for_fairseq("tlm_options")),
    "--mt-args": (
        "options for fairseq-train when training a translator, which override the plan",
        _for_fairseq("mt_options"),
    ),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("mnzh train", _USAGE, __doc__, _EPILOG)
    for flag, (text, settings) in _OPTIONS.items():
        parser.add_argument(flag, help=text, **settings)
    return parser


def _separate(words: list[str]) -> tuple[list[str], list[str]]:
    """Return our own options, and those for mnzh prepare.

    Each of ours is joined to its value, since argparse would take the value in --mt-args --cpu for an option.
    """
    own: list[str] = []
    others: list[str] = []
    waiting = iter(words)
    for word in waiting:
        flag, equals, value = word.partition("=")
        if flag not in (*_OPTIONS, "-h", "--help"):
            others += [flag, value] if equals and flag.startswith("--") else [word]
        elif word in _OPTIONS and (following := next(waiting, None)) is not None:
            own.append(f"{word}={following}")
        else:
            own.append(word)
    return own, others
