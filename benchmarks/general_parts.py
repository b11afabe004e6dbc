"""Train a translator with each part of the general model's method for the same time, and score it on validation sets.

Run it from the repository's root, with that folder on PYTHONPATH.
"""

import argparse
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tabulate import tabulate

from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.training.commands import run_quietly
from fairseq_xlm_mnzh.training.records import run_stage
from fairseq_xlm_mnzh.training.runner import Run
from packaged_models.corpora import EVERYDAY
from packaged_models.general import CORPUS_WEIGHTS, TRAINING

# These rows add one part after another, so each switches off those that come later.
SWITCHED_OFF = {
    "encoder": ["--denoising-weight", "0"],
    "monolingual": ["--reorder", "0", "--context-noise", "0", "--word-swap", "0"],
    "reordering": ["--context-noise", "0", "--word-swap", "0"],
    "meaning-noise": [],
}
ROWS = ("no-pretraining", "mlm+tlm", *SWITCHED_OFF, "back-translation")


@dataclass
class Row(Run):
    """A run that reads the prepared text and the stored states of the general model's run."""

    general: Path = Path()

    @property
    def data(self) -> Path:
        return self.general / "data/bin"

    @property
    def states(self) -> Path:
        return self.general / "states/store"

    def train_for(self, seconds: float, name: str, task: str, *options: object) -> None:
        """Train one stage until the time is up."""
        common = ["--arch", "transformer_xl_small", "--cpu-bf16", "--max-tokens", 1500, "--optimizer", "xlm_muon"]
        common += ["--weight-decay", 0.05, "--lr-scheduler", "xlm_linear", "--lr", "3e-3", "--warmup-updates", 20]
        ending = ["--dropout", 0, "--stop-time-hours", seconds / 3600, "--disable-validation", "--no-epoch-checkpoints"]
        self.train_translator(name, task, [*common, *options, *ending])

    def score(self, file: Path, source: str, target: str, metric: str) -> str:
        """Return a metric and its interval, for a file of Mongolian and Chinese pairs."""
        rows = [line.split("\t") for line in file.read_text(encoding="utf-8").splitlines()]
        texts = {code: self.out / f"{file.stem}.{code}" for code in self.languages}
        for column, path in enumerate(texts.values()):
            path.write_text("".join(f"{row[column]}\n" for row in rows), encoding="utf-8")
        found = self.out / f"{file.stem}.{source}-{target}"
        model = ["--model", self.out / "mt/checkpoint_last.pt", "--data", self.data, "--no-confidence"]
        translations = run_quietly("mnzh", "translate", texts[source], *model, "--from", source, "--to", target)
        found.write_text(translations, encoding="utf-8")
        scores = run_quietly("mnzh", "score", "--lang", target, "--ref", texts[target], "--hyp", found, "--intervals")
        words = next(line.split() for line in scores.splitlines() if line.startswith(f"{metric} "))
        return f"{float(words[2]):.1f} ± {float(words[4]):.1f}"


def measure(row: Row, corpora: Path) -> None:
    """Train a row's translator, and write its scores to row.txt."""
    name, seconds = row.out.name, 60 * row.minutes
    supervised = ["xlm_translation", "--corpus-weights", CORPUS_WEIGHTS]
    aligned = ["--aligned-states", row.states, *TRAINING]
    if name == "no-pretraining":
        row.train_for(seconds, "mt", *supervised)
    elif name == "mlm+tlm":
        row.train_for(seconds / 3, "tlm", "xlm_tlm", "--mask-prob", 0.3, "--tokens-per-sample", 64)
        starts = [f"--init-{stack}={row.out}/tlm/checkpoint_last.pt" for stack in ("encoder", "decoder")]
        row.train_for(2 * seconds / 3, "mt", *supervised, *starts)
    elif name == "back-translation":
        row.train_for(seconds / 2, "first", "xlm_unmt", *aligned, "--final-lr-share", 0.5)
        started, first = time.monotonic(), row.going_on_from("first")
        back = row.back_translate("back", "first", ["mn"], 0.5, ["--model", first[1]])
        left = seconds / 2 - (time.monotonic() - started)  # back-translating takes its time from the second stage
        row.train_for(left, "mt", "xlm_unmt", *aligned, *first, *back, "--lr", "1.5e-3", "--seed", 2)
    else:
        row.train_for(seconds, "mt", "xlm_unmt", *aligned, *SWITCHED_OFF[name])
    flores, everyday = corpora / "news/flores-dev.tsv", EVERYDAY / "held-out/valid.tsv"
    tests = [(flores, "mn", "zh", "BLEU"), (everyday, "mn", "zh", "BLEU"), (flores, "zh", "mn", "chrF2")]
    (row.out / "row.txt").write_text("\t".join([name, *(row.score(*test) for test in tests)]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument(
        "run", type=Path, help="the folder of mnzh recipe general, whose text and states all rows share"
    )
    parser.add_argument("out", type=Path)
    parser.add_argument("minutes", type=float)
    parser.add_argument("rows", nargs="+", choices=ROWS)
    args = parser.parse_args()
    for name in args.rows:
        row = Row(args.out / name, ["mn", "zh"], [], minutes=args.minutes, general=args.run)
        run_stage(row.out, [name], [], partial(measure, row, args.corpora))
    cells = [(args.out / name / "row.txt").read_text(encoding="utf-8").split("\t") for name in args.rows]
    print(tabulate(cells, ["Row", "FLORES mn-zh BLEU", "Everyday mn-zh BLEU", "FLORES zh-mn chrF"], tablefmt="github"))


if __name__ == "__main__":
    sys.exit(exit_status(main))
