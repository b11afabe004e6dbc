"""Fits the training of mnzh train to a corpus, a machine and a time, and writes each stage's options to a file.

A plan has up to three stages. `tlm` pretrains, if there is time. `general` trains on all the pairs, if some of them
are unlike the validation set. `mt` always comes last, and makes the translator.
"""

import argparse
import time
from dataclasses import dataclass, field
from pathlib import Path

from ...models.config import SIZES
from ...storage.atomic_writes import replacing_entries
from ...storage.prepared_folder import PreparedFolder
from ..command import run_as_command
from .budget import choose_shape, make_budget
from .speed import Machine, measure_machine
from .task import Task, measure_task

PASSES_FOR_DROPOUT = {0: 0.05, 6: 0.1, 40: 0.2, 150: 0.3}  # the dropout from each number of passes up
PASSES_FOR_PRETRAINING = 20
PRETRAINING_SHARE = 0.2  # of the time for training
IN_DOMAIN_SHARE = 0.4  # of the translator's time, at its end
VALIDATION_SHARE = 0.03  # of the tokens that a stage reads
FEWEST_VALIDATIONS, MOST_VALIDATIONS = 4, 40
MIXED_BELOW = 0.8  # a corpus is of mixed domains if its worth in the domain is below this share of its size
BACK_TRANSLATION_COST = 3  # of an update, in plain ones
LEAST_TRAINING_SECONDS = 10
VALIDATION_BATCH_TOKENS = 3000

Options = list[object]


@dataclass
class Plan:
    """A sentence for the user, and the options of fairseq-train for each stage, in the order of training."""

    summary: str
    stages: dict[str, Options] = field(default_factory=dict)


def make_plan(task: Task, machine: Machine, seconds: float) -> Plan:
    """Plan the best translator that this machine can train, tune and score in `seconds`."""
    planner = _Planner(task, machine, seconds)
    return Plan(planner.summary(), planner.stages())


class _Planner:
    """Makes the choices when it is built, and then writes them as options and as words."""

    def __init__(self, task: Task, machine: Machine, seconds: float) -> None:
        self.task = task
        self.machine = machine
        self.shape = choose_shape(task, machine, seconds)
        self.budget = make_budget(task, machine, self.shape, seconds)
        self.seconds = max(self.budget.seconds, LEAST_TRAINING_SECONDS)
        self.is_mixed = task.in_domain < MIXED_BELOW * task.train
        self.pretrains = self.budget.passes >= PASSES_FOR_PRETRAINING
        self.translator_share = 1 - PRETRAINING_SHARE if self.pretrains else 1
        self.passes = self.translator_share * max(0, self.budget.passes) / self.budget.update_cost
        self.dropout = PASSES_FOR_DROPOUT[max(least for least in PASSES_FOR_DROPOUT if least <= self.passes)]

    def stages(self) -> dict[str, Options]:
        stages = {}
        if self.pretrains:
            stages["tlm"] = self._pretraining()
        if self.is_mixed:
            # The rate falls in one straight line through both stages, so the second starts where the first ends.
            stages["general"] = [
                *self._translation(self.translator_share * (1 - IN_DOMAIN_SHARE)),
                *("--final-lr-share", IN_DOMAIN_SHARE, "--corpus-weights", "valid:0.5"),
            ]
            stages["mt"] = self._in_domain_ending()
        else:
            stages["mt"] = self._translation(self.translator_share)
        return stages

    def summary(self) -> str:
        shape, budget, task = self.shape, self.budget, self.task
        clauses = [
            f"{shape.layers} + {shape.layers} layers of width {shape.width}",
            f"for {self.seconds / 60:.1f} minutes: about {self.passes:.0f} passes over the pairs",
            f"at dropout {self.dropout}",
        ]
        if budget.r_drop:
            clauses.append("with R-Drop")
        if self.pretrains:
            clauses.append("after pretraining")
        if budget.back_translates:
            clauses.append("with back-translation")
        if self.is_mixed:
            clauses.append("ending on the pairs most like the validation set")

        sentences = [", ".join(clauses)]
        if budget.parts > 1:
            sentences.append(f"Each batch is cut into {budget.parts} parts, to fit the GPU's memory")
        if budget.seconds < LEAST_TRAINING_SECONDS:
            sentences.append("The time is too short to keep to")
        if task.other_files and not self.pretrains:
            sentences.append(f"It will not use {', '.join(task.other_files)}: there is too little time to pretrain")
        if task.unreadable_files:
            sentences.append(f"It will not use {', '.join(task.unreadable_files)}: no stage reads such text")
        return ". ".join(sentences)

    def _pretraining(self) -> Options:
        return [
            *self._common_options(),
            *self._schedule(PRETRAINING_SHARE, update_cost=1, lr=self.shape.lr),
            *("--mask-prob", 0.3, "--tokens-per-sample", 64, "--with-pair-text"),
        ]

    def _translation(self, share: float) -> Options:
        """Return the options of the translator's first stage, which takes this share of the time."""
        objectives: Options = ["--task", "xlm_translation"]
        update_cost = self.budget.update_cost
        if self.budget.back_translates:
            objectives = self._back_translation()
            update_cost = BACK_TRANSLATION_COST
        schedule = self._schedule(share, update_cost=update_cost, lr=self.shape.lr)
        return [*self._common_options(), *self._regularisation(), *objectives, *schedule]

    def _back_translation(self) -> Options:
        """Denoising gives way to back-translation between a quarter and a third of the translator's updates."""
        start = max(4, round(self._updates(self.translator_share, BACK_TRANSLATION_COST) / 4))
        end = start * 4 // 3
        return [
            *("--task", "xlm_unmt", "--parallel-weight", "1"),
            *("--denoising-weight", f"0:1,{start}:1,{end}:0"),
            *("--back-translation-weight", f"0:0,{start}:0,{end}:1"),
        ]

    def _in_domain_ending(self) -> Options:
        schedule = self._schedule(
            self.translator_share * IN_DOMAIN_SHARE,
            update_cost=self.budget.update_cost,
            lr=IN_DOMAIN_SHARE * self.shape.lr,
            warmup_share=0.2,
        )
        return [*self._common_options(), *self._regularisation(), *schedule, "--corpus-weights", "valid:0.9"]

    def _common_options(self) -> Options:
        parts = self.budget.parts
        options = [*self.shape.options(), *self.machine.options]
        options += ["--max-tokens", self.budget.batch // parts, "--max-tokens-valid", VALIDATION_BATCH_TOKENS // parts]
        if parts > 1:
            options += ["--update-freq", parts]
        options += ["--optimizer", "xlm_muon", "--lr-scheduler", "xlm_linear", "--weight-decay", 0.05]
        # An epoch may last a second or a day, so a stage validates and saves by its updates alone.
        options += ["--validate-interval", 10**6, "--save-interval", 10**6, "--no-epoch-checkpoints"]
        return options

    def _regularisation(self) -> Options:
        return ["--dropout", self.dropout, "--r-drop", 2 if self.budget.r_drop else 0]

    def _schedule(self, share: float, update_cost: int, lr: float, warmup_share: float = 1.0) -> Options:
        """Return the options that time a stage.

        It takes `share` of the time, and each update costs `update_cost` plain ones. Its rate rises to `lr`, over
        `warmup_share` of the usual warm-up.
        """
        updates = self._updates(share, update_cost)
        affordable = VALIDATION_SHARE * share * self.seconds * self.budget.speed / max(1, self.task.valid)
        validations = min(max(affordable, FEWEST_VALIDATIONS), MOST_VALIDATIONS)
        warmup_updates = warmup_share * min(SIZES[self.shape.arch].warmup_updates, updates / 12)
        return [
            *("--stop-time-hours", round(share * self.seconds / 3600, 5)),
            *("--save-interval-updates", max(1, round(updates / validations))),
            *("--lr", f"{lr:.3g}", "--warmup-updates", round(warmup_updates)),
        ]

    def _updates(self, share: float, update_cost: int) -> float:
        return share * self.seconds * self.budget.speed / (self.budget.batch * self.machine.devices * update_cost)


def planner_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser of the options that every planner takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the prepared folder")
    parser.add_argument("--seconds", type=float, required=True, help="the time that is left")
    parser.add_argument("--from", dest="source")
    parser.add_argument("--to", dest="target")
    parser.add_argument("--devices", type=int)
    parser.add_argument("--out", type=Path, required=True, help="the folder that gets summary.txt and STAGE.options")
    return parser


def write_plan(plan: Plan, out: Path, notes: dict[str, str] | None = None) -> None:
    """Write the folder that a recipe reads a plan from. `notes` holds the text of further files, by their names."""
    files = {f"{stage}.options": " ".join(map(str, options)) for stage, options in plan.stages.items()}
    files |= {"summary.txt": f"{plan.summary}.", **(notes or {})}
    stale = [path.name for path in out.glob("*.options") if path.name not in files]
    with replacing_entries(out, [*stale, *files]) as folder:
        for name, content in files.items():
            (folder / name).write_text(f"{content}\n", encoding="utf-8")


def main() -> None:
    """Measure the prepared folder and this machine, and write the plan's folder."""
    args = planner_parser(__doc__).parse_args()
    start = time.monotonic()
    task = measure_task(PreparedFolder(args.data), args.source, args.target)
    machine = measure_machine(args.devices)
    write_plan(make_plan(task, machine, args.seconds - (time.monotonic() - start)), args.out)


if __name__ == "__main__":
    run_as_command(main)
