"""Store a frozen cross-lingual encoder's state of each training word, for --aligned-states."""

import argparse
from pathlib import Path

from ..errors import UserError

_DEFAULT_WIDTH = 256


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of mnzh states."""
    parser.add_argument("data", type=Path, metavar="DATA", help="the bin folder that mnzh prepare wrote")
    origins = parser.add_mutually_exclusive_group(required=True)
    origins.add_argument(
        "--encoder", metavar="hf:NAME", help="the encoder, on the hub or in a folder; of BERT's or XLM-R's architecture"
    )
    origins.add_argument(
        "--model", metavar="MODEL", help="use the encoder of this trained model, so that it can train further"
    )
    parser.add_argument(
        "--out",
        required=True,
        type=Path,
        metavar="DIR",
        help="the folder of the store; an interrupted run goes on there",
    )
    parser.add_argument(
        "--layers", type=int, metavar="N", help="how many of the encoder's layers to run (default: three quarters)"
    )
    parser.add_argument(
        "--width",
        type=int,
        metavar="N",
        help=f"the width of a stored state, and so of the model (default: {_DEFAULT_WIDTH})",
    )
    for kind, text in (("pair", "pairs"), ("mono", "monolingual sentences")):
        parser.add_argument(
            f"--{kind}-share",
            type=float,
            default=1.0,
            metavar="SHARE",
            help=f"the share of the {text} to store (default: 1)",
        )
    parser.add_argument(
        "--back-translations",
        type=Path,
        metavar="DIR",
        help="also store the sentences in this output of the recipe back_translate",
    )
    parser.add_argument("--device", default="cpu", help="where the encoder runs: cpu, cuda or cuda:N (default: cpu)")


def run(args: argparse.Namespace) -> None:
    """Fill the store, and say what it holds."""
    from ..aligned.encoder_files import describe_encoder
    from ..aligned.filling import StatesOptions, fill_store, space_of_model
    from ..allocator import keep_freed_memory
    from ..modules.tensors import usable_device
    from ..storage.prepared_folder import PreparedFolder

    if not (0 < args.pair_share <= 1 and 0 < args.mono_share <= 1):
        raise UserError("--pair-share and --mono-share must be above 0, and at most 1.")
    data, device, space = PreparedFolder(args.data), usable_device(args.device), None
    if args.model is None:
        encoder = describe_encoder(args.encoder, args.layers)
        width = min(_DEFAULT_WIDTH, encoder.width) if args.width is None else args.width
    elif args.layers is not None or args.width is not None:
        raise UserError("--model brings its own layers and width. Drop --layers and --width.")
    else:
        encoder, space = space_of_model(args.model)
        width = space.projection.size(1)
    keep_freed_memory()
    options = StatesOptions(encoder, width, space, args.pair_share, args.mono_share, args.back_translations, device)
    manifest = fill_store(data, args.out, options)
    size = sum(path.stat().st_size for path in args.out.iterdir())
    print(f"{args.out} holds the states of {sum(manifest.parts.values()):,} sentences, in {size / 1e6:,.0f} MB")
