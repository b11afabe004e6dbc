"""Train the small model that comes with the package, on pairs and on the general model's translations.

It trains twice, for 95 and for 19 minutes. To ship it, copy OUT/model to fairseq_xlm_mnzh/inference/shipped.
If CORPORA has no folder chinese/, the model learns only spoken commands and interface strings, from
massive/{train,valid,test}.tsv, software/{android,django}.tsv and lexicon/{names,terms}.tsv.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.training.commands import best_device, in_child_process, run_command
from fairseq_xlm_mnzh.training.records import run_stage
from fairseq_xlm_mnzh.training.run_folder import owning_run_folder

from .bare_form import write_bare_form
from .corpora import EVERYDAY, choose_corpora
from .distillation import translate_with_general

CREDITS = Path(__file__).with_name("shipped-credits.md")
TRAIN = ("mnzh", "train", "--langs", "mn,zh", "--int8", "yes", "--minutes", 95)
SUMMARY = (
    "A small Cyrillic model for short everyday sentences, spoken commands and interface strings. It is not for news."
)


def distil(out: Path, language: str, text: Path) -> Path:
    """Have the general model translate a file, as a stage in taught/, and return the file of pairs."""
    pairs = out / "taught" / f"{language}-{text.stem}" / "translated-by-general.tsv"
    work = partial(in_child_process, translate_with_general, text, language, best_device(), pairs)
    run_stage(pairs.parent, ["distil", language, text], [text], work)
    return pairs


def train(corpora: Path, out: Path, options: list[str]) -> None:
    """Train on all the pairs as they are, and then briefly on the same pairs in one form."""
    chosen = choose_corpora(corpora, out)
    sentences = [
        *sorted(EVERYDAY.glob("*.tsv")),
        distil(out, "mn", corpora / "mongolian/commonvoice.txt"),
        distil(out, "mn", corpora / "mongolian/everyday.txt"),
        distil(out, "zh", chosen / "chinese/tatoeba.txt"),
    ]
    localised = distil(out, "mn", chosen / "massive/localised.txt")
    strings = [corpora / f"software/{name}.tsv" for name in ("android", "django")]
    words = [chosen / f"lexicon/{name}.tsv" for name in ("basic", "names", "terms", "wordnet")]
    commands_and_words = [chosen / "massive/train.tsv", *words]
    valid = EVERYDAY / "held-out/valid.tsv"

    # The plan would choose less dropout for so few passes, but the rows that are like the validation set are read
    # dozens of times. Its batch would be smaller too, and then a CPU spends much of its time in the optimiser.
    common = [*TRAIN, "--mt-args", "--dropout 0.15 --max-tokens 1500", "--summary", SUMMARY]
    common += ["--test", corpora / "massive/test.tsv", EVERYDAY / "held-out/test.tsv"]
    common += ["--valid", corpora / "massive/valid.tsv"]
    run_command(*common, valid, "--out", out / "first", "--train", *sentences, *commands_and_words, *strings, *options)

    # Commands have no capital and no stop, and sentences have both. The model must end by knowing its text in one form.
    bare, files = out / "bare", [*sentences, localised, *strings, valid]
    run_stage(bare, ["bare-form", *files], files, partial(write_bare_form, files, bare))
    pairs = [
        path for folder in ("everyday", "mn-*", "zh-*", "software") for path in sorted(bare.glob(f"{folder}/*.tsv"))
    ]
    run_command(
        *(*common, bare / "held-out/valid.tsv", "--out", out / "last", "--train", *pairs, *commands_and_words),
        *("--start-from", out / "first/model", "--minutes", 19, "--mt-args", "--lr 1e-3 --corpus-weights valid:0.4"),
        *("--notes", CREDITS, *options),
    )


def train_on_commands_alone(corpora: Path, out: Path, options: list[str]) -> None:
    """Train once, on the corpora that need no large download."""
    names = ("massive/train", "software/android", "software/django", "lexicon/names", "lexicon/terms")
    run_command(
        *(*TRAIN, "--notes", CREDITS, "--out", out, "--train", *(corpora / f"{name}.tsv" for name in names)),
        *("--valid", corpora / "massive/valid.tsv", "--test", corpora / "massive/test.tsv"),
        *("--summary", "A Cyrillic model for spoken commands and interface strings. It is not for news.", *options),
    )


def main() -> None:
    """Train with whichever corpora there are."""
    parser = argparse.ArgumentParser("mnzh recipe shipped", description=__doc__)
    parser.add_argument("corpora", type=Path, help=f"the folder of the files that {CREDITS} names")
    parser.add_argument("out", type=Path, help="the run folder")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="options of mnzh train, for both of its runs")
    args = parser.parse_args()
    if not (args.corpora / "chinese").is_dir():
        warning = f"{args.corpora} has no folder chinese/, so the model will learn no everyday sentences."
        print(f"warning: {warning}", file=sys.stderr)
        train_on_commands_alone(args.corpora, args.out, args.options)
        return
    model = args.out / "model"
    if model.exists() and not model.is_symlink():
        raise UserError(f"{model} is from another kind of run. Give another folder to write.")
    with owning_run_folder(args.out, ["corpora", "taught", "bare"]):
        train(args.corpora, args.out, args.options)
        if not model.is_symlink():
            model.symlink_to("last/model")


if __name__ == "__main__":
    sys.exit(exit_status(main))
