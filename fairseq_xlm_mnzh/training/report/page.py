"""Gathers what a run has written so far, and fills the page with it."""

import base64
import json
import time
from pathlib import Path
from typing import Any

import jinja2

from ...corpus.cleaning import DESCRIPTIONS
from ...corpus.report import format_report
from ...errors import UserError
from ...storage.outputs import output_file
from ...storage.prepared_folder import SPLITS
from ...text.scripts import TRADITIONAL, has_script, main_script
from ..fairseq_train import LOG
from ..held_out import COLUMNS, SCORES, read_rows, sample_rows
from ..records import FINISHED
from .charts import SIGNALS, progress_charts, validation_charts
from .logs import TrainingLog, read_log

_FONT = Path(__file__).parents[2] / "server/page/NotoSansMongolian.woff2"
_SAMPLES = 10
_SILENT_SECONDS = 1800  # a live run writes to its log more often
# Every report begins so. A later template must keep these lines, by which mnzh report knows its own page.
OPENING = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:;"""


def write_report(run: Path, out: Path) -> None:
    """Write the page about the run folder of a recipe, which may still be at work."""
    logs = _oldest_first(run, LOG)
    scores = _oldest_first(run, SCORES)
    corpus = _corpus_report(run)
    if not (logs or scores or corpus):
        raise UserError(f"{run} has no prepared data, train.log or score.txt. Give the --out of a recipe.")
    samples = [path.with_name(f"{name}.txt") for path in scores for name in COLUMNS]
    with output_file(out, [*logs, *scores, *samples, corpus]) as target:
        target.write_text(_page(run, corpus, logs, scores), encoding="utf-8", errors="replace")


def _corpus_report(run: Path) -> Path | None:
    """Return the report of mnzh prepare, whose --out may be the run's data/ or the run itself."""
    for folder in (run / "data", run):
        if (folder / "report.json").is_file() and (folder / "bin").is_dir():
            return folder / "report.json"
    return None


def _oldest_first(run: Path, name: str) -> list[Path]:
    return sorted(filter(Path.is_file, run.rglob(name)), key=lambda path: path.stat().st_mtime)


def _page(run: Path, corpus: Path | None, logs: list[Path], scores: list[Path]) -> str:
    tests = [_test(path.parent, run) for path in scores]
    is_traditional = any(has_script(text, TRADITIONAL) for test in tests for row in test["samples"] for text in row)
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.tests["traditional"] = lambda text: main_script(text) == TRADITIONAL
    return environment.get_template("report.html").render(
        name=run.resolve().name,
        corpus=_corpus(corpus) if corpus else None,
        stages=[_stage(path, run) for path in logs],
        tests=tests,
        font=base64.b64encode(_FONT.read_bytes()).decode() if is_traditional else "",
    )


def _corpus(path: Path) -> dict[str, Any]:
    try:
        report = json.loads(path.read_bytes())
        return {
            "files": [_file_row(corpus) for corpus in report["corpora"]],
            "languages": report["languages"],
            "vocabulary_size": report["vocabulary_size"],
            "text": format_report({**report, "warnings": []}),
            "warnings": report["warnings"],
        }
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not ours. Rerun mnzh prepare.") from None


def _file_row(corpus: dict[str, Any]) -> dict[str, Any]:
    dropped = [f"{DESCRIPTIONS.get(reason, reason)}: {count:,}" for reason, count in corpus["dropped"].items()]
    sizes = [f"{corpus['sizes'].get(split, 0):,}" for split in SPLITS]
    return {"origin": corpus["origin"], "languages": corpus["languages"], "sizes": sizes, "dropped": dropped}


def _state(log: TrainingLog, path: Path) -> str:
    if (path.parent / FINISHED).exists():
        return "finished"
    if log.errors:
        return "failed"
    if time.time() - path.stat().st_mtime > _SILENT_SECONDS:
        return f"stopped, or silent since {log.last_heard or 'its start'}"
    return "not finished"


def _stage(path: Path, run: Path) -> dict[str, Any]:
    log = read_log(path)
    return {
        "name": path.parent.relative_to(run).as_posix(),
        "state": _state(log, path),
        "time": str(log.time),
        "errors": log.errors,
        "updates": log.updates,
        "warnings": log.warnings,
        "progress": progress_charts(log),
        "signals": list(validation_charts(log, SIGNALS)),
    }


def _test(folder: Path, run: Path) -> dict[str, Any]:
    """Return the scores of a test folder, and sentences from even steps through it."""
    size, samples = sample_rows(folder, _SAMPLES)
    return {
        "name": folder.relative_to(run).as_posix(),
        "scores": read_rows(folder / SCORES),
        "size": size,
        "samples": samples,
    }
