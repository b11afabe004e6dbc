"""Run one of fairseq's commands with a change to the translation pipeline, which shows in whatever runs it.

python marked_path.py generate DATA --user-dir fairseq_xlm_mnzh ...
"""

import importlib
import sys

from fairseq_xlm_mnzh.inference import postprocessing, preprocessing

# Normalising turns the full-width digits into ASCII, so only a caller that starts from raw text still has them.
RAW_NUMBER, MARKED_NUMBER, CLOSING_MARK = "２５", "77", "☆"


def mark(set_attribute):
    normalize, finish = preprocessing.normalize_source, postprocessing.in_convention

    def marked_normalize(text, *others):
        return normalize(text.replace(RAW_NUMBER, MARKED_NUMBER), *others)

    set_attribute(preprocessing, "normalize_source", marked_normalize)
    set_attribute(postprocessing, "in_convention", lambda *arguments: finish(*arguments) + CLOSING_MARK)


if __name__ == "__main__":
    mark(setattr)
    importlib.import_module(f"fairseq_cli.{sys.argv.pop(1)}").cli_main()
