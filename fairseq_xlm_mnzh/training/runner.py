"""The stages of which a training run is made. Each prints its commands, is skipped once finished, and resumes.

Start reading in sequences.py, which calls these in their order.
"""

import itertools
import json
import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..storage.atomic_writes import replacing_file
from ..storage.locations import RUN_DATA, RUN_MODEL, is_model_folder
from ..storage.prepared_folder import PreparedFolder
from .checkpoint_choice import CHOSEN, choose_weights
from .commands import PLUGIN, best_device, in_child_process, run_command, run_quietly
from .fairseq_train import run_fairseq_train
from .held_out import score_test_set
from .planning.plan import Argv, Direction, Plan
from .records import FINISHED, run_stage


@dataclass
class Run:
    """A run folder and the user's options. Each stage is a folder within `out`, and the last translator is mt/."""

    out: Path
    languages: list[str]
    data_options: Argv  # for mnzh prepare
    source: str | None = None  # if it is set, only the directions from this language are trained
    target: str | None = None
    seed: int = 1
    devices: int | None = None
    minutes: float = 120
    lm_options: Argv = field(default_factory=list)  # for fairseq-train, when pretraining
    mt_options: Argv = field(default_factory=list)  # for fairseq-train, when training a translator
    int8: bool = False
    summary: str = ""  # for the model's card
    notes: Path | None = None
    started: float = field(default_factory=time.monotonic)

    @property
    def data(self) -> Path:
        """The prepared folder."""
        return self.out / RUN_DATA

    @property
    def states(self) -> Path:
        """The store of an aligned encoder's states."""
        return self.out / "states/store"

    @property
    def chosen_checkpoint(self) -> Path:
        """The checkpoint that is tuned, tested and exported."""
        return self.out / "mt" / CHOSEN

    @property
    def directions(self) -> list[Direction]:
        """Every direction that `source` and `target` allow."""
        pairs = itertools.permutations(self.languages, 2)
        return [
            (first, second) for first, second in pairs if self.source in (None, first) and self.target in (None, second)
        ]

    def seconds_left(self) -> float:
        """Return what is left of `minutes`."""
        return 60 * self.minutes - (time.monotonic() - self.started)

    def records(self, *stages: str) -> Argv:
        """Return the records of these stages. With them among its inputs, a later stage notices if they change."""
        return [self.out / name / FINISHED for name in stages]

    def prepare(self) -> None:
        """Run mnzh prepare, as the stage data/."""
        folder = self.out / "data"
        command = ["mnzh", "prepare", "--langs", ",".join(self.languages), "--seed", self.seed, *self.data_options]
        run_stage(folder, command, self.data_options, lambda: run_command(*command, "--out", folder))

    def plan(self, make: Callable[["Run"], Plan], *options: object) -> dict[str, Argv]:
        """Call `make` in a child process as the stage plan/, print the plan, and return the options of its stages.

        It is made only once, since it depends on the machine's speed and on the time that preparing took.
        """
        file = self.out / "plan/plan.json"

        def work() -> None:
            with replacing_file(file) as temporary:
                temporary.write_text(json.dumps(asdict(in_child_process(make, self))) + "\n")

        settings = {"minutes": self.minutes, "from": self.source, "to": self.target, "devices": self.devices}
        command = ["plan", *(f"--{name}={value}" for name, value in settings.items() if value), *options]
        run_stage(file.parent, command, [*self.records("data"), *options], work)
        try:
            plan = Plan(**json.loads(file.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            raise UserError(f"{file.parent} is damaged. Delete it.") from None
        print(f"The plan: {plan.summary}.")
        return plan.stages

    def pretrain(self, name: str, task: str, options: Argv, after: Sequence[str] = ()) -> None:
        """Train a language model. `after` names the other stages that it reads, besides data/."""
        self._train(name, ["--task", task, *options], self.lm_options, after)

    def train_translator(self, name: str, task: str, options: Argv, after: Sequence[str] = ()) -> None:
        """Train a translator. `after` names the other stages that it reads, besides data/."""
        own: Argv = ["--task", task]
        own += ["-s", self.source] if self.source else []
        own += ["-t", self.target] if self.target else []
        self._train(name, own + options, self.mt_options, after)

    def _train(self, name: str, options: Argv, given: Argv, after: Sequence[str]) -> None:
        """The options that the user has `given` come last, and so override the others."""
        folder = self.out / name
        command = ["fairseq-train", self.data, *PLUGIN, "--save-dir", folder, "--seed", self.seed, *options]
        command += ["--distributed-world-size", self.devices, *given] if self.devices else given
        run_stage(folder, command, self.records("data", *after) + given, lambda: run_fairseq_train(folder, command))

    def going_on_from(self, stage: str) -> Argv:
        """Return the option that starts a model where an earlier stage ended."""
        return ["--finetune-from-model", self.out / stage / "checkpoint_last.pt"]

    def store_states(self, options: Argv, name: str = "states", after: Sequence[str] = ("data",)) -> None:
        """Run mnzh states. The device is no part of the record, so that another machine can go on with the store."""
        command = ["mnzh", "states", self.data, *options, "--out", self.states]
        run_stage(
            self.out / name, command, self.records(*after), lambda: run_command(*command, "--device", best_device())
        )

    def back_translate(
        self, name: str, translator_stage: str, languages: Sequence[str], share: float, storing: Argv
    ) -> Argv:
        """Have a stage's translator translate a `share` of the monolingual text in `languages`, from its stored states.

        Then store the states of the result with the options `storing`, and return the option that trains on it.
        """
        data, stages = PreparedFolder(self.data), []
        for source, target in self.directions:
            if target in languages and any(len(own.languages) == 1 for own in data.monolingual("train", target)):
                stages.append(f"{name}/{source}-{target}")
                self._back_translate(self.out / stages[-1], translator_stage, source, target, share)
        option = ["--back-translations", self.out / name]
        self.store_states([*storing, *option], name, after=["states", *stages])
        return list(option)

    def _back_translate(self, folder: Path, translator_stage: str, source: str, target: str, share: float) -> None:
        """Make sources for training `source` → `target`, and binarise them in the folder above."""
        checkpoint, text = self.out / translator_stage / "checkpoint_last.pt", folder / "translation.txt"

        def work() -> None:
            in_child_process(_translate_states, self.data, checkpoint, self.states, target, source, share, text)
            with (folder / f"subwords.{source}").open("w", encoding="utf-8") as file:
                run_command(
                    "mnzh", "encode", "--data", self.data, "--lang", source, "--source", text, output=file.write
                )
            (folder.parent / f"dict.{source}.txt").unlink(missing_ok=True)
            options = ["--only-source", "-s", source, "-t", target, "--srcdict", self.data / "dict.txt"]
            run_quietly(
                "fairseq-preprocess", *PLUGIN, *options, "--trainpref", folder / "subwords", "--destdir", folder.parent
            )

        run_stage(folder, ["back-translate", checkpoint, share], self.records(translator_stage), work)

    def finish_translator(self, try_average: bool = False) -> None:
        """Choose the weights of mt/ to keep and, if there are validation pairs, tune their length penalties.

        An average of checkpoints gains little once the rate has fallen to 0, and comparing it takes time.
        """
        choose_weights(self.data, self.chosen_checkpoint.parent, try_average)
        data, folder = PreparedFolder(self.data), self.out / "tuned"
        command = ["mnzh", "tune", self.chosen_checkpoint, "--data", self.data]

        def work() -> None:
            with (folder / "penalties.txt").open("w", encoding="utf-8") as file:

                def show(line: str) -> None:
                    file.write(line)
                    print(line, end="", flush=True)

                run_command(*command, "--device", best_device(), output=show, errors=show)

        if any(data.parallel("valid", *direction) for direction in self.directions):
            run_stage(folder, command, [self.chosen_checkpoint], work, remake=True)

    def test(self, needs_training_pairs: bool) -> list[Path]:
        """Score each direction that has test pairs, and return the folders of the results."""
        data, folders = PreparedFolder(self.data), []
        for source, target in self.directions:
            if data.parallel("test", source, target) and (
                data.parallel("train", source, target) or not needs_training_pairs
            ):
                folders.append(self.out / "test" / f"{source}-{target}")
                score_test_set(self.data, self.chosen_checkpoint, source, target, folders[-1])
        return folders

    def export(self, checkpoint: Path | None = None, *options: object) -> None:
        """Export the translator, or another checkpoint, as model/.

        The record lies in mt/exported, since the model folder is the user's to edit and to pass on.
        """
        checkpoint, folder, model = checkpoint or self.chosen_checkpoint, self.out / "mt/exported", self.out / RUN_MODEL
        command = ["mnzh", "export", checkpoint, "--data", self.data, *options, "--out", model]
        command += ["--int8"] if self.int8 else []
        command += [f"--summary={self.summary}"] if self.summary else []
        command += ["--notes", self.notes] if self.notes else []
        if not is_model_folder(model):
            (folder / FINISHED).unlink(missing_ok=True)
        inputs = [checkpoint, self.notes] if self.notes else [checkpoint]
        run_stage(folder, command, inputs, lambda: run_command(*command, "--device", best_device()), remake=True)

    def show_usage(self) -> None:
        """Print the command that translates with the exported model."""
        print(f"\nTranslate with:\n  mnzh translate --model {shlex.quote(str(self.out / RUN_MODEL))}")


def _translate_states(*arguments: Any) -> None:
    from .back_translating import back_translate  # it imports torch

    back_translate(*arguments)
