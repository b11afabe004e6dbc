"""Turning files of subwords into fairseq's memory-mapped format, with the stock fairseq-preprocess."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import UserError
from ..storage.prepared_folder import DICTIONARY
from .workers import usable_cores

_BYTES_PER_WORKER = 20_000_000


def binarize(root: Path, names: list[str]) -> None:
    """Write bin/NAME.bin and bin/NAME.idx for each text/NAME under `root`.

    fairseq-preprocess takes two languages a call, and fixed names. Given as a list of test sets, the files
    of any number of languages need one call, and one import of torch.
    """
    largest = max((root / "text" / name).stat().st_size for name in names)
    workers = max(1, min(usable_cores(), 16, largest // _BYTES_PER_WORKER))
    arguments = [
        "--user-dir",
        "fairseq_xlm_mnzh",
        "--only-source",
        "--srcdict",
        f"bin/{DICTIONARY}",
        "--destdir",
        "binarized",
    ]
    arguments += ["--workers", str(workers), "--testpref", ",".join(f"text/{name}" for name in names)]
    print("+ fairseq-preprocess", shlex.join(arguments), file=sys.stderr, flush=True)
    command = [sys.executable, "-m", "fairseq_cli.preprocess", *arguments]
    with subprocess.Popen(
        command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        last_line = ""
        for last_line in process.stdout or ():
            if " sents, " in last_line:
                print("  " + last_line.rpartition("] ")[2].partition(" tokens")[0], "tokens", file=sys.stderr)
    if process.returncode != 0:
        raise UserError(
            f"fairseq-preprocess failed with: {last_line.strip() or f'status {process.returncode}'}. "
            "Check that there is free disk space and memory, and that fairseq-preprocess --help runs."
        )
    for index, name in enumerate(names):
        for suffix in ("bin", "idx"):
            (root / f"binarized/test{index or ''}.{suffix}").rename(root / f"bin/{name}.{suffix}")
    shutil.rmtree(root / "binarized")
