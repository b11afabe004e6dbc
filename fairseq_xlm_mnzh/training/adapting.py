"""Plans recipes/adapt.sh: it scores the starting model, and fits the training to the pairs, a machine and a time."""

import json
import time
from pathlib import Path
from typing import NamedTuple

from ..inference.loading import load_checkpoint, load_folder
from ..storage.checkpoints import ModelRecord
from ..storage.locations import RUN_DATA
from ..storage.prepared_folder import TEXT, PreparedFolder
from ..storage.starting_model import find_starting_model, model_name
from ..storage.training_history import short_name
from .adapting_steps import BEFORE, TRAINED
from .command import run_as_command
from .export.evaluation import scores_on_test
from .planning import gpu_memory
from .planning.aligned import LEAST_SHARE, STATES_SHARE, TABLE_RATE
from .planning.encoder_speed import EncoderSpeed, measure_encoder
from .planning.plan import (
    LEAST_TRAINING_SECONDS,
    PASSES_FOR_DROPOUT,
    VALIDATION_BATCH_TOKENS,
    VALIDATION_SHARE,
    Plan,
    planner_parser,
    write_plan,
)
from .planning.speed import SHAPES, Machine, Shape, measure_machine
from .planning.task import Task, measure_task

MOST_PASSES = 100  # after so many, a trained model only learns the pairs by heart
FEWEST_UPDATES = 300  # a small corpus gets these all the same, since new pieces need them
WANTED_UPDATES = 30_000
FEWEST_BATCH_TOKENS, MOST_BATCH_TOKENS = 1000, 8192
FEWEST_VALIDATIONS, MOST_VALIDATIONS = 1, 40
MOST_WARMUP_UPDATES = 400
LR_FACTOR, HIGHEST_LR = 4 / 3, 5e-3  # a short run gains from a higher rate than training from nothing takes
ALIGNED_LR = 1e-3  # a higher one would make a model forget the words that it learned from monolingual text
COMMAND_SECONDS = 25  # for starting this command and the four that follow it
ALIGNED_COMMAND_SECONDS = 40  # more, for loading a public encoder in each
SEARCH_COST = 6  # of finding a token with a beam, in tokens of training


class Adaptation(NamedTuple):
    """What is to be adapted: the starting model, the directions to train, and whether their pairs have documents."""

    record: ModelRecord
    directions: list[list[str]]
    has_documents: bool
    encoder: EncoderSpeed | None = None  # that of the model's aligned encoder, if it has one

    @property
    def untrained_directions(self) -> list[list[str]]:
        """Those of the model that the new pairs do not train. They stay in the model, and are scored."""
        return [direction for direction in self.record.directions if direction not in self.directions]


def make_plan(adaptation: Adaptation, task: Task, machine: Machine, seconds: float) -> Plan:
    """Plan the stage `mt`, and any `states` before it, so that they, tuning and exporting take at most `seconds`."""
    if adaptation.encoder is None:
        return _plan_training(adaptation, task, machine, seconds)
    both_sides = 2 * task.train / task.directions
    share = min(1, max(LEAST_SHARE, round(STATES_SHARE * seconds * adaptation.encoder.storing / both_sides, 3)))
    seconds -= ALIGNED_COMMAND_SECONDS + share * both_sides / adaptation.encoder.storing
    seconds -= (4 * task.valid + task.test) / adaptation.encoder.translating
    plan = _plan_training(adaptation, task._replace(train=max(1, round(share * task.train))), machine, seconds)
    plan.stages["mt"] += ["--table-rate", TABLE_RATE]
    plan.stages["states"] = ["--pair-share", share, "--mono-share", LEAST_SHARE]
    if share < 1:
        plan.summary += f". There is time to store the encoder's states of only {100 * share:.3g}% of the pairs"
    return plan


def _plan_training(adaptation: Adaptation, task: Task, machine: Machine, seconds: float) -> Plan:
    shape = _shape_of(adaptation.record)
    lr = ALIGNED_LR if adaptation.encoder else min(LR_FACTOR * shape.lr, HIGHEST_LR)
    top_speed = machine.tokens_per_second(shape, task.vocabulary, MOST_BATCH_TOKENS)
    wanted_batch = min(top_speed * seconds, MOST_PASSES * task.train) / WANTED_UPDATES / machine.devices
    batch = int(min(max(wanted_batch, FEWEST_BATCH_TOKENS), MOST_BATCH_TOKENS))
    parts = _fewest_parts(task, machine, shape, batch)
    speed = machine.tokens_per_second(shape, task.vocabulary, batch // parts)

    left = 0.99 * seconds - _finishing_seconds(adaptation, task, speed / machine.devices)
    training_seconds = max(left, LEAST_TRAINING_SECONDS)
    update_tokens = batch * machine.devices
    most_updates = max(FEWEST_UPDATES, MOST_PASSES * task.train // update_tokens)
    updates = min(most_updates, training_seconds * speed / update_tokens)
    passes = updates * update_tokens / task.train
    dropout = PASSES_FOR_DROPOUT[max(least for least in PASSES_FOR_DROPOUT if least <= passes)]
    affordable_validations = VALIDATION_SHARE * updates * update_tokens / max(1, task.valid)
    validations = min(max(int(affordable_validations), FEWEST_VALIDATIONS), MOST_VALIDATIONS)
    # Training also validates when it ends, so the last of these is to fall well before that.
    validation_interval = max(1, round(updates / (validations + 0.5)))

    options = [
        *machine.options,
        *("--max-tokens", batch // parts, "--update-freq", parts),
        *("--max-tokens-valid", max(VALIDATION_BATCH_TOKENS // parts, batch // parts)),
        *("--optimizer", "xlm_muon", "--weight-decay", 0.05, "--dropout", dropout),
        *("--lr-scheduler", "xlm_linear", "--lr", f"{lr:.3g}"),
        *("--warmup-updates", round(min(updates / 12, MOST_WARMUP_UPDATES))),
        *("--max-update", most_updates, "--stop-time-hours", round(training_seconds / 3600, 5)),
        *("--save-interval-updates", validation_interval),
        *("--validate-interval", 10**6, "--save-interval", 10**6, "--no-epoch-checkpoints"),
    ]
    minutes = updates * update_tokens / speed / 60
    sentences = [f"about {passes:.0f} passes over the pairs in {minutes:.1f} minutes, at dropout {dropout}"]
    if adaptation.record.memory_length and not adaptation.has_documents:
        options += ["--mem-len", 0]
        sentences.append("The pairs are not in documents, so the adapted model will have no document memory")
    if parts > 1:
        sentences.append(f"Each batch is cut into {parts} parts, to fit the GPU's memory")
    if left < LEAST_TRAINING_SECONDS:
        sentences.append("The time is too short to keep to")
    if unused := task.other_files + task.unreadable_files:
        sentences.append(f"It will not train on {', '.join(unused)}: adapting reads only pairs in its directions")
    return Plan(". ".join(sentences), {"mt": options})


def _shape_of(record: ModelRecord) -> Shape:
    """Describe a model to the planner by its larger stack, with the learning rate of the nearest usual width."""
    stack = max((stack.shape for stack in record.stacks.values()), key=lambda own: own.layers * own.embed_dim**2)
    nearest = min(SHAPES, key=lambda usual: abs(usual.width - stack.embed_dim))
    return nearest._replace(layers=stack.layers, width=stack.embed_dim, feed_forward=stack.ffn_embed_dim)


def _fewest_parts(task: Task, machine: Machine, shape: Shape, batch: int) -> int:
    if machine.free_bytes is None:
        return 1
    most_parts = max(1, batch // task.longest)  # each part must hold the longest sentence
    for parts in range(1, most_parts):
        if gpu_memory.fits(shape, task.vocabulary, batch // parts, task.longest, machine.free_bytes):
            return parts
    return most_parts


def _finishing_seconds(adaptation: Adaptation, task: Task, speed: float) -> float:
    """Estimate the time for the last validation, for tuning and for the test, which cover untrained directions too."""
    all_directions = task.directions + len(adaptation.untrained_directions)
    searched_tokens = (1.5 * task.valid + task.test) * all_directions / task.directions
    return COMMAND_SECONDS + SEARCH_COST * searched_tokens / speed


def describe(record: ModelRecord, data: PreparedFolder, source: str | None, target: str | None) -> Adaptation:
    """Return the adaptation of a model to every direction with training pairs, or to those from and to a language."""
    directions, has_documents = [], False
    for first in [source] if source else data.languages:
        for second in [target] if target else data.languages:
            corpora = data.parallel("train", first, second)
            if first != second and corpora:
                directions.append([first, second])
                has_documents = has_documents or any(corpus.has_documents for corpus in corpora)
    return Adaptation(record, directions, has_documents)


def _origin(adaptation: Adaptation, start: Path, data: PreparedFolder) -> str:
    """Return the card's summary, for a user who gives none."""
    corpora = [corpus for source, target in adaptation.directions for corpus in data.parallel("train", source, target)]
    files = dict.fromkeys(short_name(corpus.origin) for corpus in corpora if corpus.kind == TEXT)
    return f"Adapted from {model_name(start)} to {', '.join(files)}."


def _untrained_warning(adaptation: Adaptation) -> str:
    """Return the sentences that follow any summary on the card, each after a space."""
    return "".join(
        f" Adapting did not train {source} → {target}, which may have become worse."
        for source, target in adaptation.untrained_directions
    )


def main() -> None:
    """Score the starting model, measure the pairs and this machine, and write the plan's folder."""
    parser = planner_parser(__doc__)
    parser.add_argument(
        "--model", required=True, help="a model folder, the word shipped or general, or a run's checkpoint"
    )
    args = parser.parse_args()
    started = time.monotonic()

    data, start = PreparedFolder(args.data), find_starting_model(args.model)
    task = measure_task(data, args.source, args.target)
    machine = measure_machine(args.devices)
    device = "cpu" if machine.free_bytes is None else "cuda"
    is_folder = start.is_dir()
    model = load_folder(start) if is_folder else load_checkpoint(start, PreparedFolder(start.parents[1] / RUN_DATA))
    adaptation = describe(model.record, data, args.source, args.target)
    if model.record.aligned_encoder is not None:
        adaptation = adaptation._replace(encoder=measure_encoder(model.record.aligned_encoder, data))
    scores = scores_on_test(model, data, device)
    plan = make_plan(adaptation, task, machine, args.seconds - (time.monotonic() - started))

    notes = {
        "origin.txt": _origin(adaptation, start, data),
        "untrained.txt": _untrained_warning(adaptation),
        BEFORE: json.dumps([{**row, "origin": short_name(row["origin"])} for row in scores], indent=2),
        TRAINED: json.dumps(["-".join(direction) for direction in adaptation.directions]),
    }
    write_plan(plan, args.out, notes)


if __name__ == "__main__":
    run_as_command(main)
