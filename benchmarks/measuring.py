"""What the benchmarks share: running a command, and watching its time and memory."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import psutil

PLUGIN = ["--user-dir", "fairseq_xlm_mnzh"]
Command = Sequence[str | Path | int]


def output_of(command: Command) -> str:
    result = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    if result.returncode:
        raise SystemExit(result.stdout[-3000:])
    return result.stdout


def measure(command: Command, log: IO[bytes] | None = None) -> tuple[float, float]:
    """Seconds, and the peak in GB of all the command's processes together, with shared pages counted once."""
    start, peak = time.monotonic(), 0
    with subprocess.Popen(list(map(str, command)), stdout=log) as process:
        parent = psutil.Process(process.pid)
        while process.poll() is None:
            try:
                family = [parent, *parent.children(recursive=True)]
                infos = [member.memory_full_info() for member in family]
                peak = max(peak, sum(getattr(info, "pss", info.rss) for info in infos))
            except psutil.Error:
                pass  # one has just ended
            time.sleep(0.5)
    if process.returncode:
        raise SystemExit(process.returncode)
    return time.monotonic() - start, peak / 1e9


def read_pairs(path: Path) -> dict[str, list[str]]:
    """Return the lines of each language in a file of Mongolian, a tab and Chinese."""
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n") if line]
    return {"mn": [row[0] for row in rows], "zh": [row[1] for row in rows]}
