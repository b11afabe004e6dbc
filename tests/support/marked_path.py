"""Run one of fairseq's commands with a change to the path of a sentence, which shows in whatever takes that path.

python marked_path.py generate DATA --user-dir fairseq_xlm_mnzh ...
"""

import importlib
import sys

from fairseq_xlm_mnzh.inference.stages import Normalising

# Normalising turns the full-width digits into ASCII, so only a caller that starts from raw text still has them.
RAW_NUMBER, MARKED_NUMBER, CLOSING_MARK = "２５", "77", "☆"


def mark(set_attribute):
    apply, apply_reverse = Normalising.apply, Normalising.apply_reverse
    set_attribute(
        Normalising, "apply", lambda self, text, *rest: apply(self, text.replace(RAW_NUMBER, MARKED_NUMBER), *rest)
    )
    set_attribute(Normalising, "apply_reverse", lambda self, text: apply_reverse(self, text) + CLOSING_MARK)


if __name__ == "__main__":
    mark(setattr)
    importlib.import_module(f"fairseq_cli.{sys.argv.pop(1)}").cli_main()
