"""Gathering what a run has written so far, and filling the page with it."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2

from ..corpus.report import format_report
from ..errors import UserError
from ..files import replacing_file
from ..text.scripts import TRADITIONAL, has_script
from .charts import SIGNALS, progress_charts, validation_charts
from .logs import read_log

_FONT = Path(__file__).parent.parent / "inference/page/NotoSansMongolian.woff2"
_COLUMNS = ("source", "reference", "translation")
_SAMPLES = 10


def write_report(run: Path, out: Path) -> None:
    logs, scores = (
        sorted(run.rglob(name), key=lambda path: path.stat().st_mtime) for name in ("train.log", "score.txt")
    )
    corpus = next(
        (path for path in (run / "data/report.json", run / "report.json") if (path.parent / "bin").is_dir()), None
    )
    if not (logs or scores or corpus):
        raise UserError(f"{run} has no prepared data, train.log or score.txt. Give the --out of a recipe.")
    tests = [_test(path.parent, run) for path in scores]
    is_traditional = any(has_script(text, TRADITIONAL) for test in tests for row in test["samples"] for text in row)
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.tests["traditional"] = lambda text: has_script(text, TRADITIONAL)
    page = environment.get_template("report.html").render(
        name=run.resolve().name,
        corpus=corpus and _corpus(corpus),
        stages=[_stage(path, run) for path in logs],
        tests=tests,
        font=base64.b64encode(_FONT.read_bytes()).decode() if is_traditional else "",
    )
    with replacing_file(out) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def _corpus(path: Path) -> dict[str, Any]:
    try:
        report = json.loads(path.read_bytes())
        return {"text": format_report({**report, "warnings": []}), "warnings": report["warnings"]}
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not ours. Rerun mnzh prepare.") from None


def _stage(path: Path, run: Path) -> dict[str, Any]:
    log = read_log(path)
    return {
        "name": path.parent.relative_to(run).as_posix(),
        "is_finished": (path.parent / "finished").exists(),
        "updates": log.updates,
        "warnings": log.warnings,
        "progress": progress_charts(log),
        "signals": list(validation_charts(log, SIGNALS)),
    }


def _test(folder: Path, run: Path) -> dict[str, Any]:
    """Its scores, and sentences from even steps through it."""
    rows = list(zip(*(_lines(folder / f"{name}.txt") for name in _COLUMNS), strict=False))
    samples = rows[:: max(1, -(-len(rows) // _SAMPLES))]
    return {
        "name": folder.relative_to(run).as_posix(),
        "scores": _lines(folder / "score.txt"),
        "size": len(rows),
        "samples": samples,
    }


def _lines(path: Path) -> list[str]:
    return path.read_bytes().decode(errors="replace").split("\n")[:-1] if path.is_file() else []
