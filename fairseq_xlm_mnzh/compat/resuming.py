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
from ..storage.atomic_writes import explaining_failed_write, replacing_file
from ..storage.outputs import owning

logger = logging.getLogger(__name__)

PROGRESS_KEY = "fairseq_xlm_mnzh"  # within fairseq's "extra_state"
_SAVE_DIR_LOCK = ExitStack()


def is_our_task(cfg: Any) -> bool:
    """Tell whether a run has one of this plugin's tasks. fairseq's own tasks must train as they always do."""
    return str(getattr(cfg.task, "_name", "")).startswith("xlm_")


def apply() -> None:
    """Change how fairseq saves and loads checkpoints."""
    if not file_io.IOPathManager:  # with it, paths may be remote
        _write_checkpoints_whole()
    _save_progress()
    _load_starting_weights()
    _restore_progress()


@contextmanager
def _writing(path: str) -> Iterator[Path]:
    remedy = (
        "Earlier checkpoints are whole. Free some space, and run the same command again; --keep-last-epochs and "
        "--keep-interval-updates limit how many are kept."
    )
    with explaining_failed_write(path, remedy), replacing_file(Path(path)) as temporary:
        yield temporary


def _write_checkpoints_whole() -> None:
    """Have each checkpoint written under another name, and then renamed.

    fairseq makes checkpoint_last.pt by a plain copy, so a kill can leave half of it.
    """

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
    """Return the function in whose attributes fairseq counts towards --patience."""
    for name in ("fairseq_cli.train", "__main__"):
        function = getattr(sys.modules.get(name), "should_stop_early", None)
        if function is not None:
            return function
    return SimpleNamespace()


def _save_progress() -> None:
    """Have checkpoints hold the count towards --patience and each device's memory, both of which fairseq forgets."""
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
    """Have our tasks load --finetune-from-model, since fairseq reads only a checkpoint of the same vocabulary."""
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
    """Have loading a checkpoint lock --save-dir, restore what `_save_progress` saved, and check the run's limits.

    Left alone, a finished run trains one more step, and a new one is charged with the time of its starting model.
    """
    load = checkpoint_utils.load_checkpoint

    @functools.wraps(load)
    def load_with_progress(cfg: Any, trainer: Any, **kwargs: Any) -> Any:
        if is_our_task(trainer.cfg) and trainer.is_data_parallel_master and not cfg.no_save:
            _lock_save_dir(cfg.save_dir)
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


def _lock_save_dir(path: str) -> None:
    """Lock --save-dir until the process ends, since two runs there would write over each other's checkpoints."""
    _SAVE_DIR_LOCK.close()  # a program may train one model after another
    _SAVE_DIR_LOCK.enter_context(owning(Path(path)))
    # Unlike atexit, this also runs when a process that fairseq spawned ends.
    multiprocessing.util.Finalize(None, _SAVE_DIR_LOCK.close, exitpriority=0)


def _limit_reached(trainer: Any) -> str:
    limits = trainer.cfg.optimization
    reached = {
        "--max-update": 0 < limits.max_update <= trainer.get_num_updates(),
        "--stop-time-hours": 0 < limits.stop_time_hours < trainer._previous_training_time / 3600,
        "--patience": 0 < trainer.cfg.checkpoint.patience <= getattr(_early_stopping(), "num_runs", 0),
    }
    return next((flag for flag, is_reached in reached.items() if is_reached), "")
