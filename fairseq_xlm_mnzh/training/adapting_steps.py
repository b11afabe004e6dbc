"""The small steps of recipes/adapt.sh: finding the starting model, and comparing scores.

They import no torch, so each takes a moment.
"""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..storage.atomic_writes import replacing_file
from ..storage.locations import PACKAGED, find_model, is_model_folder, named_path, open_text_files, packaged_name
from ..storage.model_description import reading_description
from .command import run_as_command
from .tables import markdown_table

# These are files in the plan's folder.
BEFORE, TRAINED = "before.json", "trained.json"
_TITLES = ["Direction", "BLEU", "chrF", "Test set", "Sentences", "Remark"]

ScoreRow = dict[str, Any]  # the scores of one test set in one direction, as model.json holds them


def locate(name: str, out: str) -> None:
    """Print a line each: the model, the source of its vocabulary, its languages, and whether that can be extended."""
    given, model = named_path(name), find_model(name)
    is_in_run = model != given
    if not is_in_run and not (given.is_dir() and is_model_folder(given)):
        raise UserError(
            f"--start-from {name} is not a model. Give a model folder, a recipe's run folder, or the word "
            f"{' or '.join(PACKAGED)}. mnzh export makes a model folder from a checkpoint."
        )
    if model.resolve().is_relative_to(Path(out).resolve()):
        raise UserError(f"--start-from {name} lies within --out {out}, which this run writes. Choose another --out.")
    text = open_text_files(name)
    # The records of a run name a packaged model by its word, and so do not depend on where it is installed.
    for path in (model, text.path):
        print(packaged_name(path) or path)
    print(",".join(text.languages))
    print("no" if text.pipeline.has_public_subwords else "yes")


def compare(plan: str, model: str, file: str) -> None:
    """Write and print the table of scores before and after. Those after are the ones on the model's card."""
    before = json.loads(Path(plan, BEFORE).read_bytes())
    trained = json.loads(Path(plan, TRAINED).read_bytes())
    with reading_description(Path(model)) as description:
        table = markdown_table(_TITLES, comparison_rows(before, description["scores"], trained))
    with replacing_file(Path(file)) as temporary:
        temporary.write_text(table, encoding="utf-8")
    print(table, end="")


def comparison_rows(before: list[ScoreRow], after: list[ScoreRow], trained: list[str]) -> list[list[str]]:
    """Return the table's cells for each test set and direction. `trained` names directions, such as mn-zh."""
    unmatched = list(before)  # two test sets may have one short name, and then they come in the same order
    rows = []
    for new in after:
        same = (old for old in unmatched if (old["origin"], old["direction"]) == (new["origin"], new["direction"]))
        old = next(same, None)
        if old is not None:
            unmatched.remove(old)
        scores = [f"{_shown(old, metric)} → {_shown(new, metric)}" for metric in ("bleu", "chrf")]
        remark = _remark(old, new, is_trained=new["direction"] in trained)
        rows.append([new["direction"], *scores, new["origin"], f"{new['sentences']:,}", remark])
    return rows


def _shown(row: ScoreRow | None, metric: str) -> str:
    return "none" if row is None else f"{row['scores'][metric]['score']:.1f}"


def _remark(old: ScoreRow | None, new: ScoreRow, is_trained: bool) -> str:
    if old is None:
        return "new to the model"
    remarks = [] if is_trained else ["not trained"]
    if any(new["scores"][metric]["score"] < old["scores"][metric]["score"] for metric in ("bleu", "chrf")):
        remarks.append("worse than before")
    return ", ".join(remarks)


def main() -> None:
    """Run the step that the first argument names, with the other arguments."""
    steps: dict[str, Callable[..., None]] = {"locate": locate, "compare": compare}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    steps[parser.parse_args(sys.argv[1:2]).step](*sys.argv[2:])


if __name__ == "__main__":
    run_as_command(main)
