"""Choose a translator's length penalties on the validation set, and store them in its checkpoint."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_checkpoint(parser)
    parser.add_argument(
        "--device", default="cpu", help="the device that translates: cpu, cuda or cuda:N (default: cpu)"
    )


def run(args: argparse.Namespace) -> None:
    from ..inference.loading import load_checkpoint, locate_checkpoint
    from ..modules.tensors import usable_device
    from ..storage.checkpoints import replace_record
    from ..storage.outputs import owning
    from ..storage.prepared_folder import PreparedFolder
    from ..training.export.evaluation import with_tuned_penalties

    usable_device(args.device)
    path, data_path = locate_checkpoint(args.checkpoint, args.data)
    data = PreparedFolder(data_path)
    with owning(path):
        tuned = with_tuned_penalties(load_checkpoint(path, data), data, args.device)
        replace_record(path, tuned.record)
    print(f"wrote {path}")
