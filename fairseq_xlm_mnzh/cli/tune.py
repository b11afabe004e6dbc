"""Choose a translator's length penalties on the validation set, and store them in its checkpoint."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_checkpoint(parser)


def run(args: argparse.Namespace) -> None:
    from ..corpus.folder import PreparedFolder
    from ..inference.evaluation import with_tuned_penalties
    from ..inference.model_folder import load_checkpoint
    from ..models.checkpoints import chosen_checkpoint, replace_record

    path, data = chosen_checkpoint(args.checkpoint), PreparedFolder(args.data)
    replace_record(path, with_tuned_penalties(load_checkpoint(path, data), data).record)
    print(f"wrote {path}")
