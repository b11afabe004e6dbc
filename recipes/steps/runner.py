"""Lends the shell recipes the lock, the stage records and the three stages that they share with mnzh train.

usage: runner.py own OUT NAME... -- COMMAND...                 run a command while holding the lock of a run folder
       runner.py begin|remake FOLDER INPUT... -- COMMAND...    exit with 3 if the stage is finished, or else start it
       runner.py train FOLDER fairseq-train DATA OPTION...     run fairseq-train, with its log in FOLDER
       runner.py choose DATA FOLDER                            write FOLDER/model.pt from the better weights
       runner.py test DATA MODEL SOURCE TARGET FOLDER          score the test set as a stage, and show the result
"""

import sys
from pathlib import Path

from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.training.checkpoint_choice import choose_weights
from fairseq_xlm_mnzh.training.fairseq_train import run_fairseq_train
from fairseq_xlm_mnzh.training.held_out import score_test_set, show_results
from fairseq_xlm_mnzh.training.recipes import run_in_owned_folder
from fairseq_xlm_mnzh.training.records import StageRecord, begin

IS_FINISHED = 3


def main() -> None:
    """Do what the first argument names."""
    match sys.argv[1:]:
        case ["own", out, *words]:
            end = words.index("--")
            sys.exit(run_in_owned_folder(Path(out), words[:end], words[end + 1 :]))
        case [("begin" | "remake") as kind, folder, *words]:
            end = words.index("--")
            if not begin(Path(folder), StageRecord.of(words[end + 1 :], words[:end]), remake=kind == "remake"):
                sys.exit(IS_FINISHED)
        case ["train", folder, *command]:
            run_fairseq_train(Path(folder), command)
        case ["choose", data, folder]:
            choose_weights(Path(data), Path(folder))
        case ["test", data, model, source, target, folder]:
            score_test_set(Path(data), Path(model), source, target, Path(folder))
            show_results(Path(folder))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(exit_status(main))
