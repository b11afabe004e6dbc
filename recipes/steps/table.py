"""Write a Markdown table to a file, and print it."""

import argparse
import sys
from pathlib import Path

from tabulate import tabulate

from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.storage.atomic_writes import replacing_file


def main() -> None:
    """Write the cells as they are given, in even columns."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("rows", nargs="+", help="the titles and then each row, with ' | ' between the cells")
    args = parser.parse_args()
    titles, *rows = (row.split(" | ") for row in args.rows)
    table = tabulate(rows, titles, tablefmt="github", disable_numparse=True)
    with replacing_file(args.file) as temporary:
        temporary.write_text(f"{table}\n", encoding="utf-8")
    print(table)


if __name__ == "__main__":
    sys.exit(exit_status(main))
