"""Fit the training of recipes/best.sh to a corpus, a machine and a time. It writes each stage's options to a file."""

import argparse
import itertools
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from speed import SHAPES, Machine, Shape, measure_machine

from fairseq_xlm_mnzh.corpus.folder import Corpus, PreparedFolder
from fairseq_xlm_mnzh.data.tokens import TokenStore
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.files import replacing_folder
from fairseq_xlm_mnzh.models.config import SIZES
from fairseq_xlm_mnzh.tasks.corpus_weights import like_validation

TOKENS_PER_WEIGHT = 2.5  # a model that would read fewer loses to a smaller one
PASSES_FOR_DROPOUT = {0: 0.05, 6: 0.1, 40: 0.2, 150: 0.3}
PASSES_FOR_PRETRAINING, PASSES_FOR_R_DROP, PASSES_FOR_MONOLINGUAL, MOST_PASSES = 20, 30, 150, 1000
UPDATES_FOR_R_DROP = 7000  # it halves them, and with fewer a model is left half-trained
WANTED_UPDATES, FEWEST_BATCH_TOKENS, MOST_BATCH_TOKENS = 30_000, 600, 8192
PRETRAINING_SHARE, IN_DOMAIN_SHARE, VALIDATION_SHARE = 0.2, 0.4, 0.03
LEAST_TRAINING_SECONDS = 10


class Task(NamedTuple):
    """Sizes are in target tokens, summed over the directions."""

    directions: int
    vocabulary: int
    train: int
    in_domain: int  # the worth of the training pairs, when they are weighted like the validation set
    valid: int
    test: int
    monolingual: int  # of the language that has least, or 0 if back-translation is not possible


class Budget(NamedTuple):
    """What the time buys for one shape. The speed and the passes are those of plain updates."""

    seconds: float  # that are left for training
    speed: float  # tokens a second
    batch: int  # tokens
    passes: float
    uses_text: bool
    r_drop: bool


@dataclass
class Plan:
    summary: str
    stages: dict[str, list[object]] = field(default_factory=dict)


def measure_task(data: PreparedFolder, source: str | None, target: str | None) -> Task:
    def tokens(corpora: list[Corpus], split: str, language: str) -> int:
        return TokenStore(data.token_files(corpora, split, language, "target")).token_count if corpora else 0

    asked = [
        (a, b) for a, b in itertools.permutations(data.languages, 2) if source in (None, a) and target in (None, b)
    ]
    if not (directions := [pair for pair in asked if data.parallel("train", *pair)]):
        raise UserError(f"{data.path} has no training pairs in this direction. Give --train, or see unsupervised.sh.")
    train, valid, test = (
        sum(tokens(data.parallel(split, *pair), split, pair[1]) for pair in directions)
        for split in ("train", "valid", "test")
    )
    in_domain = 0.0
    for pair in directions:
        corpora = data.parallel("train", *pair)
        weights = like_validation(data, corpora, pair) if data.parallel("valid", *pair) else {}
        sized = [(weights.get(corpus.name, 1.0), tokens([corpus], "train", pair[1])) for corpus in corpora]
        in_domain += sum(w * size for w, size in sized) ** 2 / sum(w**2 * size for w, size in sized)  # Kish's size
    alone = (
        tokens([corpus for corpus in data.monolingual("train", code) if len(corpus.languages) == 1], "train", code)
        for code in data.languages
    )
    monolingual = 0 if source or target else min(alone)
    return Task(len(directions), len(data.pipeline.subwords.pieces), train, round(in_domain), valid, test, monolingual)


def _batch_tokens(tokens: float, devices: int) -> int:
    return int(min(max(tokens / WANTED_UPDATES / devices, FEWEST_BATCH_TOKENS), MOST_BATCH_TOKENS)) // 50 * 50


def _finishing_seconds(task: Task, speed: float) -> float:
    """For starting each command, choosing the model and its length penalty, and scoring it."""
    return 55 + 10 * task.directions + 5 * (task.valid + task.test) / speed


def _budget(task: Task, machine: Machine, shape: Shape, seconds: float) -> Budget:
    rough = machine.tokens_per_second(shape, task.vocabulary, MOST_BATCH_TOKENS)
    batch = _batch_tokens(min(rough * seconds, MOST_PASSES * task.train), machine.devices)
    speed = machine.tokens_per_second(shape, task.vocabulary, batch)
    left = min(0.99 * seconds - _finishing_seconds(task, speed / machine.devices), MOST_PASSES * task.train / speed)
    passes = left * speed / ((task.train + task.in_domain) / 2)
    uses_text = passes >= PASSES_FOR_MONOLINGUAL and task.monolingual * task.directions >= task.train
    has_time = passes >= PASSES_FOR_R_DROP and left * speed >= UPDATES_FOR_R_DROP * batch * machine.devices
    return Budget(left, speed, batch, passes, uses_text, has_time and not uses_text)


def _choose_shape(task: Task, machine: Machine, seconds: float) -> Shape:
    def is_affordable(shape: Shape) -> bool:
        budget = _budget(task, machine, shape, seconds)
        tokens = budget.seconds * budget.speed / (1 + budget.r_drop)
        return task.train >= shape.fewest_tokens and tokens >= TOKENS_PER_WEIGHT * shape.weights()

    return max(itertools.takewhile(is_affordable, SHAPES), key=Shape.weights, default=SHAPES[0])


def make_plan(task: Task, machine: Machine, seconds: float) -> Plan:
    shape = _choose_shape(task, machine, seconds)
    left, speed, batch, passes, uses_text, r_drop = _budget(task, machine, shape, seconds)
    is_short, left = left < LEAST_TRAINING_SECONDS, max(left, LEAST_TRAINING_SECONDS)
    is_mixed, pretrains = task.in_domain < 0.8 * task.train, passes >= PASSES_FOR_PRETRAINING
    cost, share, task_options = 1 + r_drop, 1 - PRETRAINING_SHARE * pretrains, ["--task", "xlm_translation"]
    passes = share * max(0, passes) / cost
    dropout = PASSES_FOR_DROPOUT[max(least for least in PASSES_FOR_DROPOUT if least <= passes)]
    shared = [*shape.options(), *machine.options, "--max-tokens", batch, "--max-tokens-valid", 3000]
    shared += ["--optimizer", "xlm_muon", "--lr-scheduler", "xlm_linear", "--weight-decay", 0.05]
    shared += ["--validate-interval", 10**6, "--save-interval", 10**6, "--no-epoch-checkpoints"]
    regular = ["--dropout", dropout, "--r-drop", 2 * r_drop]

    def schedule(share: float, cost: int, lr: float, warmup: float = 1.0) -> list[object]:
        """`cost` is that of an update, in plain ones."""
        updates = share * left * speed / (batch * machine.devices * cost)
        validations = min(max(VALIDATION_SHARE * share * left * speed / max(1, task.valid), 4), 40)
        warmup *= min(SIZES[shape.arch].warmup_updates, updates / 12)
        hours, interval = round(share * left / 3600, 5), max(1, round(updates / validations))
        timing = ["--stop-time-hours", hours, "--save-interval-updates", interval]
        return [*timing, "--lr", f"{lr:.3g}", "--warmup-updates", round(warmup)]

    plan = Plan(
        f"{shape.layers} + {shape.layers} layers of width {shape.width}, for {left / 60:.1f} minutes: "
        f"about {passes:.0f} passes over the pairs, at dropout {dropout}"
        + ", with R-Drop" * r_drop
        + ", after pretraining" * pretrains
        + ", with back-translation" * uses_text
        + ", ending on the pairs most like the validation set" * is_mixed
        + ". The time is too short to keep to" * is_short
    )
    if pretrains:
        masking = ["--mask-prob", 0.3, "--tokens-per-sample", 64, "--with-pair-text"]
        plan.stages["tlm"] = [*shared, *schedule(PRETRAINING_SHARE, 1, shape.lr), *masking]
    if uses_text:
        cost = 3
        turn = max(4, round(share * left * speed / (batch * machine.devices * cost) / 4))
        task_options = ["--task", "xlm_unmt", "--parallel-weight", "1"]
        task_options += ["--denoising-weight", f"0:1,{turn}:1,{turn * 4 // 3}:0"]
        task_options += ["--back-translation-weight", f"0:0,{turn}:0,{turn * 4 // 3}:1"]
    first = [*shared, *regular, *task_options]
    if not is_mixed:
        plan.stages["mt"] = [*first, *schedule(share, cost, shape.lr)]
        return plan
    general = schedule(share * (1 - IN_DOMAIN_SHARE), cost, shape.lr)
    plan.stages["general"] = [*first, *general, "--final-lr-share", IN_DOMAIN_SHARE, "--corpus-weights", "valid:0.5"]
    ending = schedule(share * IN_DOMAIN_SHARE, 1 + r_drop, IN_DOMAIN_SHARE * shape.lr, warmup=0.2)
    plan.stages["mt"] = [*shared, *regular, *ending, "--corpus-weights", "valid:0.9"]
    return plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=float, required=True, help="that are left of the time")
    parser.add_argument("--from", dest="source")
    parser.add_argument("--to", dest="target")
    parser.add_argument("--devices", type=int)
    parser.add_argument("--out", type=Path, required=True)
    args, start = parser.parse_args(), time.monotonic()
    try:
        task = measure_task(PreparedFolder(args.data), args.source, args.target)
    except UserError as error:
        sys.exit(f"error: {error}")
    machine = measure_machine(args.devices)
    plan = make_plan(task, machine, args.seconds - (time.monotonic() - start))
    with replacing_folder(args.out) as folder:
        (folder / "summary.txt").write_text(f"{plan.summary}.\n", encoding="utf-8")
        for name, options in plan.stages.items():
            (folder / f"{name}.options").write_text(" ".join(map(str, options)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
