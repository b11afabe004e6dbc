"""Chooses the weights that a translator keeps: its best checkpoint, or the average of its last ones."""

import json
from pathlib import Path

from .commands import PLUGIN, run_command, run_quietly

BEST, AVERAGE, CHOSEN = "checkpoint_best.pt", "checkpoint_average.pt", "model.pt"
_AVERAGED_CHECKPOINTS = 5


def choose_weights(data: Path, folder: Path, try_average: bool = True) -> None:
    """Write model.pt in a training folder, unless it is there, from whichever weights validate better on `data`."""
    if (folder / CHOSEN).is_file():
        return
    chosen = BEST
    if try_average and len(list(folder.glob("checkpoint*[0-9].pt"))) > 1:
        run_command("mnzh", "average", folder, "--last", _AVERAGED_CHECKPOINTS, "--out", folder / AVERAGE)
        validate = ["fairseq-validate", data, *PLUGIN, "--task", "xlm_translation", "--log-format", "json"]
        average, best = (logged_score(run_quietly(*validate, "--path", folder / name)) for name in (AVERAGE, BEST))
        chosen = better_checkpoint(average, best)
        print(f"validation score: {average} averaged, {best} best; {CHOSEN} is {chosen}")
    # The average of one checkpoint is a copy of it without the optimiser's state.
    run_quietly("mnzh", "average", folder / chosen, "--out", folder / CHOSEN)


def better_checkpoint(average_score: float | None, best_score: float | None) -> str:
    """Return the name of the checkpoint to keep. The average wins a tie, and wins if the best one has no score."""
    if best_score is None:
        return AVERAGE
    if average_score is not None and average_score >= best_score:
        return AVERAGE
    return BEST


def logged_score(log: str) -> float | None:
    """Return the mean BLEU in a JSON validation log, or else its round-trip score, or None if it has neither."""
    for line in reversed(log.split("\n")):
        _, is_validation, text = line.partition(" | valid | ")
        if not is_validation:
            continue
        figures = json.loads(text)
        for name in ("valid_bleu", "valid_round_trip"):
            if figures.get(name) not in (None, "None"):
                return float(figures[name])
    return None
