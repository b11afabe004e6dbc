"""Turns files of subwords into fairseq's memory-mapped format, by running the stock fairseq-preprocess."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import UserError
from ..processes import running
from ..storage.prepared_folder import DICTIONARY
from .workers import usable_cores

_BYTES_PER_WORKER = 20_000_000  # a further process pays only with this much text to read
_MOST_WORKERS = 16


def binarize(root: Path, names: list[str]) -> None:
    """Write bin/NAME.bin and bin/NAME.idx for each text/NAME under `root`.

    fairseq-preprocess takes only two languages a call, but any number of test sets. So every file is given as a test
    set, which needs one call and one import of torch, and the results are renamed afterwards.
    """
    largest = max((root / "text" / name).stat().st_size for name in names)
    workers = max(1, min(usable_cores(), _MOST_WORKERS, largest // _BYTES_PER_WORKER))
    arguments = ["--user-dir", "fairseq_xlm_mnzh", "--only-source"]
    arguments += ["--srcdict", f"bin/{DICTIONARY}", "--destdir", "binarized", "--workers", str(workers)]
    arguments += ["--testpref", ",".join(f"text/{name}" for name in names)]
    _run_preprocess(arguments, root)
    for index, name in enumerate(names):
        fairseq_name = f"test{index}" if index > 0 else "test"
        for suffix in ("bin", "idx"):
            (root / "binarized" / f"{fairseq_name}.{suffix}").rename(root / "bin" / f"{name}.{suffix}")
    shutil.rmtree(root / "binarized")


def _run_preprocess(arguments: list[str], folder: Path) -> None:
    """Run fairseq-preprocess in a folder, and show of its log only the size of each file as it is done."""
    print("+ fairseq-preprocess", shlex.join(arguments), file=sys.stderr, flush=True)
    command = [sys.executable, "-m", "fairseq_cli.preprocess", *arguments]
    last_line = ""
    with running(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        assert process.stdout is not None
        for line in process.stdout:
            last_line = line
            if " sents, " in line:  # as in "... [None] text/NAME: 10 sents, 90 tokens, 0.0% replaced"
                _, _, message = line.rpartition("] ")
                sizes, _, _ = message.partition(" tokens")
                print(f"  {sizes} tokens", file=sys.stderr)
    if process.returncode != 0:
        cause = last_line.strip() or f"status {process.returncode}"
        raise UserError(
            f"fairseq-preprocess failed with: {cause}. "
            "Check that there is free disk space and memory, and that fairseq-preprocess --help runs."
        )
