"""Chooses the weights that a translator keeps: its best checkpoint, or the average of its last ones.

It runs mnzh's and fairseq's commands, and prints each as a recipe does.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from ..errors import UserError

BEST, AVERAGE, CHOSEN = "checkpoint_best.pt", "checkpoint_average.pt", "model.pt"
_AVERAGED_CHECKPOINTS = 5


def finish_translator(data: Path, folder: Path) -> None:
    """Write model.pt in a training folder, from whichever weights validate better on the prepared folder `data`."""
    chosen = BEST
    if len(list(folder.glob("checkpoint*[0-9].pt"))) > 1:
        print(_run("mnzh", "average", folder, "--last", _AVERAGED_CHECKPOINTS, "--out", folder / AVERAGE), end="")
        average_score = validation_score(data, folder / AVERAGE)
        best_score = validation_score(data, folder / BEST)
        chosen = better_checkpoint(average_score, best_score)
        print(f"validation score: {_shown(average_score)} averaged, {_shown(best_score)} best; {CHOSEN} is {chosen}")
    # The average of one checkpoint is a copy of it without the optimiser's state.
    _run("mnzh", "average", folder / chosen, "--out", folder / CHOSEN)


def better_checkpoint(average_score: float | None, best_score: float | None) -> str:
    """Return the name of the checkpoint to keep. The average wins a tie, and wins if the best one has no score."""
    if best_score is None:
        return AVERAGE
    if average_score is not None and average_score >= best_score:
        return AVERAGE
    return BEST


def validation_score(data: Path, checkpoint: Path) -> float | None:
    """Run fairseq-validate on a checkpoint, and return the score in its log."""
    options = ["--user-dir", "fairseq_xlm_mnzh", "--task", "xlm_translation", "--path", str(checkpoint)]
    return logged_score(_run("fairseq-validate", data, *options, "--log-format", "json"))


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


def _shown(score: float | None) -> str:
    return "none" if score is None else f"{score:g}"


def _run(*command: object) -> str:
    """Print a command, run it, and return its output. Of what it writes to standard error, routine lines are hidden."""
    words = list(map(str, command))
    print(f"+ {shlex.join(words)}", file=sys.stderr)
    try:
        result = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
    except FileNotFoundError:
        raise UserError(f"{words[0]} is not on the PATH. Activate the environment that it is installed in.") from None
    for line in result.stderr.splitlines():
        if "| INFO |" not in line:
            print(line, file=sys.stderr)
    if result.returncode < 0:
        raise UserError(f"{words[0]} was ended by signal {-result.returncode}. Run the recipe again to go on.")
    if result.returncode > 0:
        sys.exit(result.returncode)  # the command has said what is wrong
    return result.stdout
