"""Formats the recipes' tables of results."""

from collections.abc import Sequence

from tabulate import tabulate


def markdown_table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a Markdown table whose cells are written as they are given."""
    return tabulate(rows, titles, tablefmt="github", disable_numparse=True) + "\n"
