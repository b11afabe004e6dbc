"""Finds the model that mnzh train --start-from adapts, and compares its scores before and after."""

from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate

from ..errors import UserError
from ..storage.atomic_writes import replacing_file
from ..storage.locations import PACKAGED, find_model, is_model_folder, named_path
from ..storage.model_folder import reading_description

_TITLES = ["Direction", "BLEU", "chrF", "Test set", "Sentences", "Remark"]

ScoreRow = dict[str, Any]  # the scores of one test set in one direction, as model.json holds them


class Baseline(NamedTuple):
    """What is noted of the starting model before training, for the table of scores and for the card."""

    name: str
    scores: list[ScoreRow]
    files: list[str]  # the new pairs
    trained: list[str]  # the directions that they train, such as mn-zh
    untrained: list[list[str]]  # the model's other directions

    def card_summary(self, given: str) -> str:
        """Return the user's summary or a default one, with a warning for each direction that was not trained."""
        warnings = [f"Adapting did not train {' → '.join(own)}, which may have become worse." for own in self.untrained]
        return " ".join([given or f"Adapted from {self.name} to {', '.join(self.files)}.", *warnings])


def locate_start(name: str, out: Path) -> Path:
    """Return the model folder, or the run's checkpoint, that --start-from names."""
    given, model = named_path(name), find_model(name)
    is_in_run = model != given
    if not is_in_run and not (given.is_dir() and is_model_folder(given)):
        raise UserError(
            f"--start-from {name} is not a model. Give a model folder, a recipe's run folder, or the word "
            f"{' or '.join(PACKAGED)}. mnzh export makes a model folder from a checkpoint."
        )
    if model.resolve().is_relative_to(out.resolve()):
        raise UserError(f"--start-from {name} lies within --out {out}, which this run writes. Choose another --out.")
    return model


def write_comparison(baseline: Baseline, model: Path, file: Path) -> None:
    """Write and print the table of scores before and after. Those after are the ones on the model's card."""
    with reading_description(model) as description:
        rows = comparison_rows(baseline.scores, description["scores"], baseline.trained)
    table = tabulate(rows, _TITLES, tablefmt="github", disable_numparse=True)
    with replacing_file(file) as temporary:
        temporary.write_text(f"{table}\n", encoding="utf-8")
    print(f"\nScores on the same held-out rows, before → after:\n\n{table}")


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
