"""Defines a plan. This imports no torch, so the process that runs the stages stays small."""

from dataclasses import dataclass

Argv = list[object]  # the words of a command, each of which is passed as its str()
Direction = tuple[str, str]  # the source language and the target language


@dataclass
class Plan:
    """A summary for the user, and the command-line options of each stage, in the order in which the stages run."""

    summary: str
    stages: dict[str, Argv]
