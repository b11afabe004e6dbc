"""Train the two character models that convert between Cyrillic and traditional script.

To ship them, copy each OUT/DIRECTION/model to fairseq_xlm_mnzh/conversion/DIRECTION.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.training.planning.plan import Argv
from fairseq_xlm_mnzh.training.records import run_stage
from fairseq_xlm_mnzh.training.run_folder import owning_run_folder
from fairseq_xlm_mnzh.training.runner import Run

from .converter_pairs import write_training_pairs

CREDITS = Path(__file__).with_name("converter-credits.md")
DIRECTIONS = ("into-cyrillic", "into-traditional")
WORDS = ("lexicon/cyrillic-traditional.tsv", "lexicon/spellings.tsv")  # Cyrillic, a tab and traditional script
TEXT = (  # Cyrillic, before any tab
    *("mongolian/commonvoice.txt", "mongolian/everyday.txt", "massive/train.tsv", "prose/freebsd.tsv"),
    *("software/android.tsv", "software/sakai.tsv"),
)


def train(out: Path, direction: str, updates: int) -> None:
    """Train and export one direction. To the toolkit, a word is a sentence of characters in an unknown language."""
    pairs, valid = (f"from,to={out}/pairs/{direction}.{split}.tsv" for split in ("train", "valid"))
    data: Argv = ["--train", pairs, "--valid", valid, "--test", valid, "--slot-share", 0]
    data += ["--keep", "duplicate", "untranslated", "proportion"]
    summary = (
        f"One half of mnzh convert: it spells a single word {direction.replace('-', ' ')} script. It is no translator."
    )
    run = Run(out / direction, ["from", "to"], data, "from", "to", int8=True, summary=summary, notes=CREDITS)
    options: Argv = [
        *("--arch", "transformer_xl_tiny", "--encoder-layers", 3, "--dropout", 0, "--label-smoothing", 0.02),
        *("--max-tokens", 1200, "--optimizer", "xlm_muon", "--weight-decay", 0.05),
        *("--lr", "6e-3", "--lr-scheduler", "xlm_linear", "--warmup-updates", updates // 40, "--max-update", updates),
        *("--save-interval-updates", 500, "--keep-interval-updates", 1, "--no-epoch-checkpoints"),
    ]
    with owning_run_folder(run.out, ["data", "mt", "model"]):
        run.prepare()
        run.train_translator("mt", "xlm_translation", options)
        run.export(run.out / "mt/checkpoint_last.pt", "--no-scores")


def main() -> None:
    """Write the training pairs, and train each direction."""
    parser = argparse.ArgumentParser("mnzh recipe converter", description=__doc__)
    parser.add_argument("corpora", type=Path, help=f"the folder of {', '.join(WORDS + TEXT)}. See {CREDITS}")
    parser.add_argument("out", type=Path, help="the run folder")
    parser.add_argument("updates", type=int, nargs="?", default=6000, help="the updates of each model (default: 6000)")
    parser.add_argument("directions", nargs="*", help=f"{' or '.join(DIRECTIONS)} (default: both)")
    args = parser.parse_args()
    if args.updates < 1 or not set(args.directions) <= set(DIRECTIONS):
        raise UserError(f"Give a number of updates from 1 up, and then any of: {' '.join(DIRECTIONS)}")
    words, text = ([args.corpora / name for name in names] for names in (WORDS, TEXT))
    pairs = args.out / "pairs"
    with owning_run_folder(args.out, [pairs.name]):
        run_stage(pairs, ["converter-pairs"], words + text, partial(write_training_pairs, words, text, pairs))
        for direction in args.directions or DIRECTIONS:
            train(args.out, direction, args.updates)


if __name__ == "__main__":
    sys.exit(exit_status(main))
