"""Fit the training of recipes/best.sh to a corpus, a machine and a time. It writes each stage's options to a file."""

import argparse
import itertools
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...data.corpus_weights import like_validation
from ...errors import UserError
from ...files import replacing_folder
from ...models.config import SIZES
from ...storage.prepared_folder import SLOTS, Corpus, PreparedFolder
from ...storage.token_files import TokenStore
from . import gpu_memory
from .speed import SHAPES, Machine, Shape, measure_machine

TOKENS_PER_WEIGHT = 2.5  # a model that would read fewer loses to a smaller one
PASSES_FOR_DROPOUT = {0: 0.05, 6: 0.1, 40: 0.2, 150: 0.3}
PASSES_FOR_PRETRAINING, PASSES_FOR_R_DROP, PASSES_FOR_MONOLINGUAL, MOST_PASSES = 20, 30, 150, 1000
UPDATES_FOR_R_DROP = 7000  # it halves them, and with fewer a model is left half-trained
WANTED_UPDATES, FEWEST_BATCH_TOKENS, MOST_BATCH_TOKENS = 30_000, 600, 8192
PRETRAINING_SHARE, IN_DOMAIN_SHARE, VALIDATION_SHARE = 0.2, 0.4, 0.03
LEAST_TRAINING_SECONDS = 10
VALIDATION_BATCH_TOKENS = 3000
MOST_SENTENCE_TOKENS = 512  # training skips longer ones


class Task(NamedTuple):
    """Sizes are in target tokens, summed over the directions."""

    directions: int
    vocabulary: int
    train: int
    in_domain: int  # the worth of the training pairs, when they are weighted like the validation set
    valid: int
    test: int
    monolingual: int  # of the language that has least, or 0 if back-translation is not possible
    longest: int = MOST_SENTENCE_TOKENS  # of the training sentences
    other_files: tuple[str, ...] = ()  # those with no pairs in these directions, which only pretraining can read
    unreadable_files: tuple[str, ...] = ()  # those that no stage can read


class Budget(NamedTuple):
    """What the time buys for one shape. The speed and the passes are those of plain updates."""

    seconds: float  # that are left for training
    speed: float  # tokens a second
    batch: int  # the tokens that each device reads for an update
    parts: int  # into which that batch is cut, to fit a GPU's memory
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
    sizes = (len(data.pipeline.subwords.pieces), train, round(in_domain), valid, test, monolingual)
    return Task(len(directions), *sizes, _longest_sentence(data), *_files_beside_pairs(data, directions))


def _longest_sentence(data: PreparedFolder) -> int:
    stores = (
        TokenStore(data.token_files([corpus], "train", language, "target"))
        for corpus in data.manifest.corpora
        if "train" in corpus.sizes
        for language in corpus.languages
    )
    return min(max(int(store.sizes.max()) for store in stores), MOST_SENTENCE_TOKENS)


def _files_beside_pairs(
    data: PreparedFolder, directions: list[tuple[str, str]]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the training files that only pretraining reads, and those that no stage reads."""
    translated = {corpus.origin for pair in directions for corpus in data.parallel("train", *pair)}
    pretrained = {corpus.origin for code in data.languages for corpus in data.monolingual("train", code, True)}
    for pair in itertools.combinations(data.languages, 2):
        pretrained |= {corpus.origin for corpus in data.parallel("train", *pair)}
    given = [corpus.origin for corpus in data.manifest.corpora if "train" in corpus.sizes and corpus.kind != SLOTS]
    others = [origin for origin in dict.fromkeys(given) if origin not in translated]
    return tuple(name for name in others if name in pretrained), tuple(
        name for name in others if name not in pretrained
    )


def _batch_tokens(tokens: float, devices: int) -> int:
    return int(min(max(tokens / WANTED_UPDATES / devices, FEWEST_BATCH_TOKENS), MOST_BATCH_TOKENS)) // 50 * 50


def _fits(task: Task, machine: Machine, shape: Shape, tokens: int) -> bool:
    free = machine.free_bytes
    return free is None or gpu_memory.fits(shape, task.vocabulary, tokens, task.longest, free)


def _parts(task: Task, machine: Machine, shape: Shape, batch: int, r_drop: bool) -> int:
    """Return the fewest parts into which a batch must be cut to fit. R-Drop runs each sentence twice."""
    copies, most = 2 if r_drop else 1, max(1, batch // task.longest)
    return next((parts for parts in range(1, most) if _fits(task, machine, shape, copies * batch // parts)), most)


def _finishing_seconds(task: Task, speed: float) -> float:
    """For starting each command, choosing the model and its length penalty, and scoring it."""
    return 55 + 10 * task.directions + 5 * (task.valid + task.test) / speed


def _budget(task: Task, machine: Machine, shape: Shape, seconds: float) -> Budget:
    budget = _budget_in_parts(task, machine, shape, seconds, 1)
    parts = _parts(task, machine, shape, budget.batch, budget.r_drop)
    if parts == 1:
        return budget
    # Parts are slower, so this batch is no larger and has no more need of R-Drop: it fits too.
    return _budget_in_parts(task, machine, shape, seconds, parts)


def _budget_in_parts(task: Task, machine: Machine, shape: Shape, seconds: float, parts: int) -> Budget:
    rough = machine.tokens_per_second(shape, task.vocabulary, MOST_BATCH_TOKENS)
    batch = _batch_tokens(min(rough * seconds, MOST_PASSES * task.train), machine.devices)
    speed = machine.tokens_per_second(shape, task.vocabulary, batch // parts)
    left = min(0.99 * seconds - _finishing_seconds(task, speed / machine.devices), MOST_PASSES * task.train / speed)
    passes = left * speed / ((task.train + task.in_domain) / 2)
    uses_text = passes >= PASSES_FOR_MONOLINGUAL and task.monolingual * task.directions >= task.train
    has_time = passes >= PASSES_FOR_R_DROP and left * speed >= UPDATES_FOR_R_DROP * batch * machine.devices
    return Budget(left, speed, batch, parts, passes, uses_text, has_time and not uses_text)


def _choose_shape(task: Task, machine: Machine, seconds: float) -> Shape:
    def is_affordable(shape: Shape) -> bool:
        budget = _budget(task, machine, shape, seconds)
        tokens = budget.seconds * budget.speed / (1 + budget.r_drop)
        can_learn = task.train >= shape.fewest_tokens and tokens >= TOKENS_PER_WEIGHT * shape.weights()
        return can_learn and _fits(task, machine, shape, 2 * max(FEWEST_BATCH_TOKENS, task.longest))

    return max(itertools.takewhile(is_affordable, SHAPES), key=Shape.weights, default=SHAPES[0])


def make_plan(task: Task, machine: Machine, seconds: float) -> Plan:
    shape = _choose_shape(task, machine, seconds)
    left, speed, batch, parts, passes, uses_text, r_drop = _budget(task, machine, shape, seconds)
    is_short, left = left < LEAST_TRAINING_SECONDS, max(left, LEAST_TRAINING_SECONDS)
    is_mixed, pretrains = task.in_domain < 0.8 * task.train, passes >= PASSES_FOR_PRETRAINING
    cost, share, task_options = 1 + r_drop, 1 - PRETRAINING_SHARE * pretrains, ["--task", "xlm_translation"]
    passes = share * max(0, passes) / cost
    dropout = PASSES_FOR_DROPOUT[max(least for least in PASSES_FOR_DROPOUT if least <= passes)]
    shared = [*shape.options(), *machine.options, "--max-tokens", batch // parts]
    shared += ["--max-tokens-valid", VALIDATION_BATCH_TOKENS // parts]
    if parts > 1:
        shared += ["--update-freq", parts]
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

    clauses = {
        f"{shape.layers} + {shape.layers} layers of width {shape.width}, for {left / 60:.1f} minutes: "
        f"about {passes:.0f} passes over the pairs, at dropout {dropout}": True,
        ", with R-Drop": r_drop,
        ", after pretraining": pretrains,
        ", with back-translation": uses_text,
        ", ending on the pairs most like the validation set": is_mixed,
        f". Each batch is cut into {parts} parts, to fit the GPU's memory": parts > 1,
        ". The time is too short to keep to": is_short,
        f". It will not use {', '.join(task.other_files)}: there is too little time to pretrain": (
            bool(task.other_files) and not pretrains
        ),
        f". It will not use {', '.join(task.unreadable_files)}: no stage reads such text": bool(task.unreadable_files),
    }
    plan = Plan("".join(clause for clause, applies in clauses.items() if applies))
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
        machine = measure_machine(args.devices)
    except UserError as error:
        sys.exit(f"error: {error}")
    plan = make_plan(task, machine, args.seconds - (time.monotonic() - start))
    with replacing_folder(args.out) as folder:
        (folder / "summary.txt").write_text(f"{plan.summary}.\n", encoding="utf-8")
        for name, options in plan.stages.items():
            (folder / f"{name}.options").write_text(" ".join(map(str, options)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
