"""Label each line with a model of xlm_classification, and print the label and its probability."""

import argparse
from pathlib import Path

from ..formats.plain_text import display_name, read_lines
from ..storage.outputs import refuse_printing_into
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_filter_arguments(parser, needs_data=False)
    parser.add_argument(
        "--data", required=True, type=Path, metavar="DIR", help="the bin folder that the model was trained on"
    )
    parser.add_argument(
        "--model",
        required=True,
        type=Path,
        metavar="CHECKPOINT",
        help="a classifier's checkpoint, or a --save-dir for its best one",
    )


def run(args: argparse.Namespace) -> None:
    from ..inference.classifier import Classifier
    from ..inference.loading import locate_checkpoint
    from ..progress import shown
    from ..storage.prepared_folder import PreparedFolder

    refuse_printing_into([args.file])
    checkpoint, data = locate_checkpoint(args.model, args.data)
    classifier = Classifier(checkpoint, PreparedFolder(data))
    labels = classifier.label_lines(read_lines(args.file, args.encoding), args.lang, display_name(args.file))
    for found in shown(labels, "labelling", unit="lines"):
        if found is None:
            print()
        else:
            label, probability = found
            print(f"{label}\t{probability:.4f}")
