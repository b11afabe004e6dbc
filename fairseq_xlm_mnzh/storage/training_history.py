"""Records how a model's weights came to be: the stages of its training, what each read, and its glossaries."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ..text.tokenising.public_subwords import HUB_PREFIX

# What a stage can read a file as.
PAIRS, MONOLINGUAL, LABELLED = "pairs", "monolingual text", "labelled sentences"
SLOT_EXAMPLES, DICTIONARY = "examples of slots", "a dictionary for code-switching"
BACK_TRANSLATED = "text that an earlier model back-translated"
DENOISED, BACK_TRANSLATED_ONLINE = "text to denoise", "text to back-translate"
EARLIER_DATA = "training data of an earlier model"  # a model folder of version 1 says no more of a file
# Starts that are no training of ours. Each stands as a stage, with this in place of a task.
PUBLIC_MODEL, WORD_VECTORS = "public model", "word vectors"

Glossaries = list[tuple[list[str], list[list[str]]]]  # the languages and the rows of each

_HOMES = ("home", "users")


@dataclass(frozen=True)
class TrainingFile:
    """One file, and the use that a stage made of it."""

    origin: str  # a `short_name`
    use: str
    languages: list[str] = field(default_factory=list)
    rows: int | None = None
    split: str = "train"


@dataclass(frozen=True)
class Stage:
    """One task's training on one set of files, however often it was stopped and resumed."""

    task: str
    updates: int
    stacks: list[str]  # those of the present model whose weights went through it
    read: list[TrainingFile] | None  # None if it is not known, as in a checkpoint of version 1
    fingerprint: str = ""  # of its task and of all that it was given to read
    notes: str = ""  # Markdown from the card of the model that ended with this stage, such as credits and licences

    @classmethod
    def from_state(cls, fields: dict[str, Any]) -> "Stage":
        """Read a stage as a checkpoint or a model.json stores it."""
        read = None if fields["read"] is None else [TrainingFile(**file) for file in fields["read"]]
        return cls(**{**fields, "read": read})

    def with_files(self, files: Iterable[TrainingFile] | None) -> "Stage":
        """Return the stage with more files. If either list is unknown, so is the result."""
        if self.read is None or files is None:
            return replace(self, read=None)
        return replace(self, read=self.read + [file for file in files if file not in self.read])


@dataclass(frozen=True)
class History:
    """A model's stages of training, oldest first, and a translator's glossaries, newest first."""

    stages: list[Stage] = field(default_factory=list)
    glossaries: Glossaries = field(default_factory=list)

    @classmethod
    def of_start(cls, kind: str, name: str, stacks: Sequence[str]) -> "History":
        """Return the history of weights that were just taken from a public model or from word vectors."""
        return cls([Stage(kind, 0, list(stacks), [TrainingFile(name, kind)], name)])

    def as_start_of(self, stack: str) -> "History":
        """Return a language model's history as that of the one stack that starts from it."""
        return History([replace(stage, stacks=[stack]) for stage in self.stages])

    def to_state(self) -> dict[str, Any]:
        """Return the history in the form that a checkpoint stores."""
        # fairseq walks every list of a checkpoint at each save, so a glossary is stored as one string.
        glossaries = [{"languages": own, "entries": glossary_text(rows)} for own, rows in self.glossaries]
        return {"stages": [asdict(stage) for stage in self.stages], "glossaries": glossaries}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "History":
        """Read what `to_state` returned."""
        stages = [Stage.from_state(fields) for fields in state["stages"]]
        return cls(stages, [(own["languages"], glossary_rows(own["entries"])) for own in state["glossaries"]])


def glossary_text(rows: Iterable[Sequence[str]]) -> str:
    """Write a glossary as we store it, with tabs and no quoting, since no cell holds a tab or a line end."""
    return "".join("\t".join(row) + "\n" for row in rows)


def glossary_rows(text: str) -> list[list[str]]:
    """Read the rows of a glossary that `glossary_text` wrote."""
    return [line.split("\t") for line in text.split("\n")[:-1]]


def newest_first(newer: Glossaries, older: Glossaries) -> Glossaries:
    """Join two sets of glossaries, with no entry twice. Of two entries for one term, translating takes the first."""

    def entry(languages: list[str], row: list[str]) -> frozenset[tuple[str, str]]:
        return frozenset(zip(languages, row, strict=False))

    if newer == older:
        return newer
    known = {entry(languages, row) for languages, rows in newer for row in rows}
    rest = [(languages, [row for row in rows if entry(languages, row) not in known]) for languages, rows in older]
    return newer + [(languages, rows) for languages, rows in rest if rows]


def joined_starts(histories: Sequence[History]) -> History:
    """Return the history of a model whose stacks start from these. A stage that both went through is listed once."""
    return _joined(histories, lambda stage: (stage.task, stage.fingerprint, stage.updates))


def joined_averages(histories: Sequence[History]) -> History:
    """Return the history of the mean of checkpoints. A stage counts as far as the furthest of them got."""
    return _joined(histories, lambda stage: (stage.task, stage.fingerprint))


def _joined(histories: Sequence[History], identity: Callable[[Stage], Hashable]) -> History:
    stages: list[Stage] = []
    glossaries: Glossaries = []
    for history in histories:
        unmatched = list(range(len(stages)))
        for stage in history.stages:
            index = next((index for index in unmatched if identity(stages[index]) == identity(stage)), None)
            if index is None:
                stages.append(stage)
                continue
            unmatched.remove(index)
            same = stages[index].with_files(stage.read)
            stacks = list(dict.fromkeys(same.stacks + stage.stacks))
            stages[index] = replace(same, updates=max(same.updates, stage.updates), stacks=stacks)
        glossaries = newest_first(history.glossaries, glossaries)
    return History(stages, glossaries)


def short_name(origin: str) -> str:
    """Return a file's name and that of its folder, unless that is a user's home.

    A model goes to other people, who need not learn where its trainer keeps files.
    """
    labelled = re.split(r"(?:^|,)([\w-]+)=", origin)
    if len(labelled) > 3 and not labelled[0]:  # mn=FILE,zh=FILE
        return ", ".join(short_name(path) for path in labelled[2::2])
    parts = [part for part in re.split(r"[/\\]", origin) if part not in ("", ".", "..") and not part.endswith(":")]
    folders = parts[:-1]
    own_home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home fails for a user who has none)
    if Path(origin).parent == own_home or (len(folders) > 1 and folders[-2].lower() in _HOMES):
        return parts[-1]
    return "/".join(parts[-2:])


def public_name(name: str) -> str:
    """Name a public model for a card, as hf:NAME if it was given so, or else by its folder's `short_name`."""
    path = name.removeprefix(HUB_PREFIX)
    if name.startswith(HUB_PREFIX) and not Path(path).exists():
        return name
    return short_name(path)
