"""Has fairseq's commands keep the rule for outputs: no input is overwritten, and no good file by half of one."""

import functools
import os
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils, utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from ..errors import UserError
from ..storage.outputs import output_file
from . import plugin


def apply() -> None:
    """Replace fairseq's handling of --save-dir and --results-path."""
    # fairseq checks --save-dir by writing and deleting `dummy`, even if the user has a file of that name.
    checkpoint_utils.verify_checkpoint_directory = functools.partial(_make_folder, option="--save-dir")
    if generate := plugin.command_module("generate"):
        _write_results_whole(generate)


def _make_folder(path: str, option: str) -> None:
    """Make the folder that an `option` names, and check that it can be written."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise UserError(f"{path} cannot be written ({cause}). Give {option} another folder.") from None


def _write_results_whole(generate: Any) -> None:
    """Have fairseq-generate replace its file of results only when the new one is complete.

    By default it empties that file before it has read anything.
    """
    main = generate.main

    @functools.wraps(main)
    def main_with_safe_results(cfg: Any) -> Any:
        if getattr(cfg, "task", None) not in plugin.TASKS or not isinstance(cfg, Namespace) or not cfg.results_path:
            return main(cfg)
        if os.sep in cfg.gen_subset:
            raise UserError(f"--gen-subset is {cfg.gen_subset}. Give the name of a split, such as test.")
        _make_folder(cfg.results_path, "--results-path")
        results = Path(cfg.results_path, f"generate-{cfg.gen_subset}.txt")
        inputs = [*utils.split_paths(cfg.path), cfg.lm_path, cfg.glossary, cfg.tm]
        if results.is_symlink() or not results.resolve().is_relative_to(Path(cfg.data).resolve()):
            inputs.append(cfg.data)  # earlier results may lie within the data folder, and are no input
        with output_file(results, inputs) as temporary, temporary.open("w", buffering=1, encoding="utf-8") as file:
            return generate._main(convert_namespace_to_omegaconf(cfg), file)

    generate.main = main_with_safe_results
