"""Train the general model, which reads through LaBSE.

To ship it, copy OUT/model to fairseq_xlm_mnzh/inference/general.
"""

import argparse
import sys
from pathlib import Path

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.training.planning.plan import Argv
from fairseq_xlm_mnzh.training.run_folder import owning_run_folder
from fairseq_xlm_mnzh.training.runner import Run

from .corpora import EVERYDAY, LABSE, choose_corpora

CREDITS = Path(__file__).with_name("general-credits.md")
# Whole sentences of ordinary language count for more than lists of names and the strings of programs.
CORPUS_WEIGHTS = (
    "advice.tsv=3,explanations.tsv=3,people-and-leisure.tsv=3,public-life.tsv=3,"
    "conversation.tsv=2,errands.tsv=2,home-and-work.tsv=2,freebsd.tsv=0.6,sakai.tsv=0.4,devtools.tsv=0.4,"
    "wikidata.tsv=0.5,terms.tsv=0.5,names.tsv=0.5,train.tsv=0.5,android.tsv=0.5"
)
TRAINING: Argv = [
    *("--arch", "transformer_xl_small", "--encoder-layers", 2),
    *("--encoder-attention-heads", 6, "--decoder-attention-heads", 6),
    *("--back-translation-weight", 0, "--denoising-weight", 1, "--parallel-weight", 1),
    *("--corpus-weights", CORPUS_WEIGHTS),
    *("--word-shuffle", 2, "--word-drop", 0.02, "--word-mask", 0, "--slot-chance", 0.1),
    *("--dropout", 0.1, "--weight-decay", 0.05, "--optimizer", "xlm_muon", "--table-rate", 0.15),
    *("--lr-scheduler", "xlm_linear", "--max-tokens", 1500, "--cpu-bf16"),
]


def data_options(corpora: Path, chosen: Path) -> Argv:
    """Return the options of mnzh prepare, given the folder of all the corpora and that of their chosen rows."""
    chinese = [f"zh={path}" for path in sorted(chosen.glob("chinese/*.txt"))]
    mongolian = [f"mn={corpora}/mongolian/{name}.txt" for name in ("commonvoice", "everyday")]
    return [
        *("--train", *sorted(EVERYDAY.glob("*.tsv")), *sorted(chosen.glob("*/*.tsv"))),
        *("--valid", corpora / "news/flores-dev.tsv", EVERYDAY / "held-out/valid.tsv"),
        *("--test", corpora / "news/ntrex.tsv", EVERYDAY / "held-out/test.tsv"),
        *("--mono", *chinese, *mongolian),
        *("--segmenter", "zh=jieba", "--vocab-size", 30000, "--alpha", 1, "--slot-share", 0.08),
    ]


def train(run: Run, updates: int) -> None:
    """Train in three stages, with back-translation between them."""
    storing: Argv = ["--encoder", LABSE, "--width", 384]
    run.store_states(storing)
    common = [*TRAINING, "--aligned-states", run.states, "--save-interval-updates", 500]
    common += ["--validate-interval", 10**6, "--save-interval", 10**6, "--no-epoch-checkpoints"]
    later = [*common, "--warmup-updates", 20]
    later += ["--corpus-weights", f"{CORPUS_WEIGHTS},conversation.tsv=4,errands.tsv=4,home-and-work.tsv=4"]
    each = updates * 3 // 8

    # The rate falls in one straight line through two stages. Mongolian text is scarce, so it is all back-translated.
    schedule = ["--max-update", each, "--warmup-updates", 50, "--lr", "3e-3", "--final-lr-share", 0.5]
    run.train_translator("first", "xlm_unmt", common + schedule, ["states"])
    start = run.going_on_from("first") + run.back_translate("back", "first", ["mn"], 1, storing)
    schedule = ["--max-update", each, "--lr", "1.5e-3", "--seed", run.seed + 1]
    run.train_translator("second", "xlm_unmt", later + start + schedule, ["back"])

    # The model now writes Mongolian well enough to make sources for Chinese text, which helps everyday sentences most.
    start = run.going_on_from("second") + run.back_translate("back-chinese", "second", ["zh"], 0.5, storing)
    schedule = ["--max-update", updates - 2 * each, "--lr", "1e-3", "--seed", run.seed + 2]
    run.train_translator("mt", "xlm_unmt", later + start + schedule, ["back-chinese"])


def main() -> None:
    """Run every stage, from choosing the rows to exporting."""
    parser = argparse.ArgumentParser("mnzh recipe general", description=__doc__)
    parser.add_argument("corpora", type=Path, help=f"the folder of the files that {CREDITS} names")
    parser.add_argument("out", type=Path, help="the run folder")
    parser.add_argument("updates", type=int, nargs="?", default=4000, help="the length of training (default: 4000)")
    args = parser.parse_args()
    if args.updates < 10:
        raise UserError(f"UPDATES is a number from 10 up, not '{args.updates}'.")
    summary = "A Cyrillic model for ordinary sentences. It gives the gist of news, with mistakes."
    stages = ["corpora", "data", "states", "first", "back", "second", "back-chinese", "mt", "tuned", "model"]
    with owning_run_folder(args.out, stages):
        chosen = choose_corpora(args.corpora, args.out)
        run = Run(args.out, ["mn", "zh"], data_options(args.corpora, chosen), int8=True, summary=summary, notes=CREDITS)
        run.prepare()
        train(run, args.updates)
        run.finish_translator()
        run.export()


if __name__ == "__main__":
    sys.exit(exit_status(main))
