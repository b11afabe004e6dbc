"""Count the package's files whose code one sentence runs, and the package's frames above the network's first layer."""

import argparse
import io
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import FrameType
from typing import Any

import fairseq_xlm_mnzh
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.cli.main import main as mnzh

PACKAGE = str(Path(fairseq_xlm_mnzh.__file__).parent)
SENTENCE = "Би маргааш 3 ном авна."


def own_frames(frame: FrameType | None) -> list[str]:
    """Return the package's frames on a stack, outermost first."""
    frames = []
    while frame is not None:
        if frame.f_code.co_filename.startswith(PACKAGE):
            frames.append(f"{frame.f_code.co_filename[len(PACKAGE) + 1 :]}: {frame.f_code.co_name}")
        frame = frame.f_back
    return frames[::-1]


def trace(work: Any) -> tuple[set[str], list[str]]:
    """Return the files whose functions `work` calls, and the stack at its first layer. Importing does not count."""
    files: set[str] = set()
    stack: list[str] = []

    def on_call(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and frame.f_code.co_filename.startswith(PACKAGE):
            files.add(frame.f_code.co_filename[len(PACKAGE) + 1 :])
            if not stack and frame.f_code.co_name == "forward" and frame.f_code.co_filename.endswith("layer.py"):
                stack.extend(own_frames(frame))

    with redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        work()
        sys.setprofile(on_call)
        work()
        sys.setprofile(None)
    return files, stack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--list", action="store_true", help="also name the files and the frames")
    args = parser.parse_args()
    translator = Translator.load(args.model)

    def command() -> None:
        sys.argv = ["mnzh", "translate", "--model", args.model]
        sys.stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(SENTENCE.encode())))
        mnzh()

    for name, work in {
        "an open Translator": lambda: translator.translate_in_detail(SENTENCE),
        "mnzh translate": command,
    }.items():
        files, stack = trace(work)
        print(f"{name}: {len(files)} files, {len(stack)} frames")
        if args.list:
            print(" ".join(sorted(files)), *stack, sep="\n  ")


if __name__ == "__main__":
    main()
