"""Changes how fairseq-train starts and resumes, so that a run that was killed ends as an unbroken one would."""

import functools
import logging
import multiprocessing.util
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq import checkpoint_utils, file_io
from fairseq.trainer import Trainer

from ..errors import UserError
from ..storage.atomic_writes import replacing_file
from ..storage.outputs import owning

logger = logging.getLogger(__name__)

PROGRESS_KEY = "fairseq_xlm_mnzh"  # within fairseq's "extra_state"
_SAVE_DIR_LOCK = ExitStack()


def is_our_task(cfg: Any) -> bool:
    """Tell whether a run has one of this plugin's tasks. fairseq's own tasks must train as they always do."""
    return str(getattr(cfg.task, "_name", "")).startswith("xlm_")


def apply() -> None:
    """Apply the changes to fairseq."""
    if not file_io.IOPathManager:  # with it, paths may be remote
        _write_checkpoints_whole()
    _save_progress()
    _load_starting_weights()
    _restore_progress()
    _own_the_save_dir()


@contextmanager
def _writing(path: str) -> Iterator[Path]:
    try:
        with replacing_file(Path(path)) as temporary:
            yield temporary
    except (OSError, RuntimeError) as error:  # torch reports a failed write as the latter
        cause = getattr(error, "strerror", None) or getattr(error.__context__, "strerror", None) or error
        raise UserError(
            f"{path} could not be written ({cause}). Earlier checkpoints are whole. Free some space, and run the same "
            "command again; --keep-last-epochs and --keep-interval-updates limit how many are kept."
        ) from None


def _write_checkpoints_whole() -> None:
    """checkpoint_last.pt is a plain copy, so a kill can leave half of it. A full disk ends in tracebacks."""

    def save(state: Any, filename: str, async_write: bool = False) -> None:
        with _writing(filename) as temporary, temporary.open("wb") as file:
            torch.save(state, file)

    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
        with _writing(dst_path) as temporary:
            shutil.copyfile(src_path, temporary)
        return True

    checkpoint_utils.torch_persistent_save = save
    file_io.PathManager.copy = staticmethod(copy)


def _early_stopping() -> Any:
    """fairseq counts towards --patience in attributes of this function."""
    for name in ("fairseq_cli.train", "__main__"):
        function = getattr(sys.modules.get(name), "should_stop_early", None)
        if function is not None:
            return function
    return SimpleNamespace()


def _save_progress() -> None:
    """fairseq forgets the count towards --patience, and lets only the first device say anything."""
    save_all, save_one = checkpoint_utils.save_checkpoint, Trainer.save_checkpoint

    @functools.wraps(save_all)
    def gather_and_save(cfg: Any, trainer: Any, *args: Any, **kwargs: Any) -> Any:
        if hasattr(trainer.task, "gather_progress") and not cfg.no_save:
            trainer.progress = {
                "task": trainer.task.gather_progress(trainer.get_model()),
                "early_stopping": {cfg.best_checkpoint_metric: dict(vars(_early_stopping()))},
            }
        return save_all(cfg, trainer, *args, **kwargs)

    @functools.wraps(save_one)
    def save_with_progress(trainer: Any, filename: str, extra_state: dict[str, Any]) -> Any:
        progress = vars(trainer).pop("progress", None)
        return save_one(trainer, filename, extra_state | ({PROGRESS_KEY: progress} if progress else {}))

    checkpoint_utils.save_checkpoint = gather_and_save
    Trainer.save_checkpoint = save_with_progress


def _load_starting_weights() -> None:
    """fairseq's --finetune-from-model reads only a checkpoint of the very same vocabulary, so our tasks read it."""
    load = Trainer.load_checkpoint

    @functools.wraps(load)
    def load_start_or_checkpoint(trainer: Any, *args: Any, **kwargs: Any) -> Any:
        weights = getattr(trainer.task, "starting_weights", None)
        if weights is None:
            return load(trainer, *args, **kwargs)
        # The model holds them already, but perhaps rounded to half precision. The master weights come from this load.
        trainer.get_model().load_state_dict(weights)
        trainer._optim_history = []
        trainer.task.starting_weights = None
        return None

    Trainer.load_checkpoint = load_start_or_checkpoint


def _restore_progress() -> None:
    """Restore what `_save_progress` saved.

    Also, a finished job would train one more step, and a new one is charged with the time of its starting model.
    """
    load = checkpoint_utils.load_checkpoint

    @functools.wraps(load)
    def load_with_progress(cfg: Any, trainer: Any, **kwargs: Any) -> Any:
        extra_state, epoch_iterator = load(cfg, trainer, **kwargs)
        if not trainer.get_num_updates():  # as after --finetune-from-model or --reset-optimizer, which start a new run
            trainer._previous_training_time = 0
            if is_our_task(trainer.cfg) and trainer.get_lr() <= trainer.cfg.optimization.stop_min_lr:
                raise UserError("The first learning rate is below --stop-min-lr, so nothing would train. Lower that.")
        elif extra_state and PROGRESS_KEY in extra_state:
            progress = extra_state[PROGRESS_KEY]
            if not cfg.reset_dataloader:
                trainer.task.restore_progress(trainer.get_model(), progress["task"])
            if not cfg.reset_meters:
                vars(_early_stopping()).update(progress["early_stopping"].get(cfg.best_checkpoint_metric, {}))
            if limit := _limit_reached(trainer):
                logger.warning(f"Training has already reached its {limit}. Raise that to go on.")
                trainer.cfg.optimization.max_epoch = -1
        return extra_state, epoch_iterator

    checkpoint_utils.load_checkpoint = load_with_progress


def _own_the_save_dir() -> None:
    """Two runs with one --save-dir would write over each other's checkpoints."""
    load = checkpoint_utils.load_checkpoint

    @functools.wraps(load)
    def own_and_load(cfg: Any, trainer: Any, **kwargs: Any) -> Any:
        if is_our_task(trainer.cfg) and trainer.is_data_parallel_master and not cfg.no_save:
            _SAVE_DIR_LOCK.close()  # a program may train one model after another
            _SAVE_DIR_LOCK.enter_context(owning(Path(cfg.save_dir)))
            # Unlike atexit, this also runs when a process that fairseq spawned ends.
            multiprocessing.util.Finalize(None, _SAVE_DIR_LOCK.close, exitpriority=0)
        return load(cfg, trainer, **kwargs)

    checkpoint_utils.load_checkpoint = own_and_load


def _limit_reached(trainer: Any) -> str:
    limits = trainer.cfg.optimization
    reached = {
        "--max-update": 0 < limits.max_update <= trainer.get_num_updates(),
        "--stop-time-hours": 0 < limits.stop_time_hours < trainer._previous_training_time / 3600,
        "--patience": 0 < trainer.cfg.checkpoint.patience <= getattr(_early_stopping(), "num_runs", 0),
    }
    return next((flag for flag, is_reached in reached.items() if is_reached), "")
