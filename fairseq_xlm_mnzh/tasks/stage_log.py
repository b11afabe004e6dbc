"""Keeps account of what a training run reads, for the history in its checkpoints."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..errors import UserError
from ..storage.checkpoints import Checkpoint
from ..storage.model_record import TRANSLATOR, ModelRecord
from ..storage.prepared_folder import SLOTS, Corpus, PreparedFolder
from ..storage.training_history import SLOT_EXAMPLES, Glossaries, History, Stage, TrainingFile, newest_first, short_name

logger = logging.getLogger(__name__)


class StageLog:
    """The log of the present stage, in which a task notes each file that it trains on, and each update."""

    def __init__(self, task: str, folder: PreparedFolder) -> None:
        self._task = task
        self._folder = folder
        self._earlier = History()
        self._stacks: list[str] = []
        self._is_resumed = False
        self._readings: dict[tuple[str, str], TrainingFile] = {}  # by corpus or file, and use
        self._updates: range | None = None
        self.unread_uses: set[str] = set()  # those whose term of the loss has had no weight so far

    def begin(self, earlier: History, record: ModelRecord, is_resumed: bool) -> None:
        """Start on a model with this history. A resumed run that reads the same files lengthens the last stage."""
        self._stacks, self._is_resumed = list(record.stacks), is_resumed
        own = self._folder.glossaries() if record.kind == TRANSLATOR else []
        self._earlier = replace(earlier, glossaries=newest_first(own, earlier.glossaries))

    def note_corpora(self, use: str, corpora: Iterable[Corpus], split: str, languages: Sequence[str]) -> None:
        """Note that these languages of a split of each corpus are read for a use, such as `PAIRS`."""
        for corpus in corpora:
            reading = TrainingFile(short_name(corpus.origin) + corpus.remark, use, [], corpus.sizes[split], split)
            if corpus.kind == SLOTS:
                reading = replace(reading, origin="made from all prepared pairs", use=SLOT_EXAMPLES)
            self._note(corpus.name, reading, languages)

    def note_file(self, use: str, path: str, languages: Sequence[str], rows: int) -> None:
        """Note a file that is read from outside the prepared folder."""
        self._note(path, TrainingFile(short_name(path), use, [], rows), languages)

    def _note(self, key: str, reading: TrainingFile, languages: Sequence[str]) -> None:
        known = self._readings.get((key, reading.use), reading)
        together = sorted({*known.languages, *languages}, key=self._folder.language_index)
        self._readings[key, reading.use] = replace(known, languages=together)

    def note_update(self, number: int) -> None:
        """Note an update by fairseq's number, which goes on after resuming and repeats when an update is retried."""
        self._updates = range(number if self._updates is None else self._updates.start, number + 1)

    def history(self) -> History:
        """Return the earlier stages, followed by this one if it has made an update."""
        if self._updates is None:
            return self._earlier
        read = [reading for reading in self._readings.values() if reading.use not in self.unread_uses]
        stage = Stage(self._task, len(self._updates), self._stacks, read, self._fingerprint())
        stages = list(self._earlier.stages)
        if self._is_resumed and stages and stages[-1].fingerprint == stage.fingerprint:
            last = stages.pop()
            stage = replace(last.with_files(read), updates=last.updates + stage.updates)
        return replace(self._earlier, stages=[*stages, stage])

    def _fingerprint(self) -> str:
        """The subwords' counts tell two folders apart whose files have the same names and sizes."""
        described = ascii([self._task, *self._readings.values()]).encode()
        return hashlib.sha256(described + self._folder.counts().tobytes()).hexdigest()[:16]


def history_to_continue(checkpoint: Checkpoint, folder: PreparedFolder) -> History:
    """Return a checkpoint's history. One of version 1 holds no glossaries, so they are sought in its data folder."""
    history = checkpoint.history
    if checkpoint.record.kind != TRANSLATOR or history.stages[-1:] != [checkpoint.unrecorded_stage]:
        return history
    return replace(history, glossaries=history.glossaries or _glossaries_left_behind(checkpoint, folder))


def _glossaries_left_behind(checkpoint: Checkpoint, folder: PreparedFolder) -> Glossaries:
    path = checkpoint.task_option("data")
    try:
        earlier = PreparedFolder(path)
        checkpoint.record.check_use(str(checkpoint.path), TRANSLATOR, earlier)
        return earlier.glossaries()
    except UserError:
        logger.warning(
            f"{checkpoint.path} does not hold its glossaries, and its data folder is not at {path}. "
            f"If that had terms which {folder.path} lacks, give them all to mnzh export --glossary."
        )
        return []
