"""Starts a stack from a pretrained language model."""

import logging
import re
from collections.abc import Iterable

from ..errors import UserError
from ..modules.stack import Stack
from ..storage.checkpoints import CAUSAL_LM, MASKED_LM, ModelRecord, read_checkpoint
from ..storage.training_history import History
from .config import check_same_shape

logger = logging.getLogger(__name__)


def initialise_stack(stack: Stack, role: str, path: str, record: ModelRecord, data: str) -> History:
    """Copy every weight that the LM at `path` has into the `role` stack of the model that `record` describes.

    Return the history that the stack inherits.
    """
    name = f"--init-{role} {path}"
    checkpoint = read_checkpoint(path)
    if checkpoint.record.kind not in (MASKED_LM, CAUSAL_LM):
        raise UserError(
            f"{name} is a {checkpoint.record.kind}. Give a checkpoint of xlm_mlm, xlm_tlm or xlm_clm, "
            "or go on from it with --finetune-from-model."
        )
    checkpoint.check_trained()
    checkpoint.record.check_text(name, record.stacks[role].vocabulary_hash, record.languages, data)
    ((saved_role, saved),) = checkpoint.record.stacks.items()
    if saved.shape.vocabulary_size != stack.shape.vocabulary_size:
        raise UserError(f"{name}: with a public model's subwords, start an encoder from MLM and a decoder from CLM.")
    check_same_shape(name, saved.shape, stack.shape, role)

    offered = {key.removeprefix(f"{saved_role}.stack."): value for key, value in checkpoint.weights.items()}
    fresh, unused = stack.load_state_dict(offered, strict=False)
    sizes = {key: value.numel() for key, value in stack.state_dict().items()}
    copied = [key for key in sizes if key not in fresh]
    for label, keys in (("copied", copied), ("fresh", fresh)):
        count = sum(sizes[key] for key in keys)
        logger.info(f"{name} ({checkpoint.record.kind}): {label} {count:,} parameters: {_parts(keys)}")
    if unused:
        logger.info(f"{name} ({checkpoint.record.kind}): not needed: {_parts(unused)}")
    return checkpoint.history.as_start_of(role)


def _parts(keys: Iterable[str]) -> str:
    """Name each block once, however many layers have it."""
    parts = (re.sub(r"^layers\.\d+\.(\w+).*", r"layers.*.\1", key) for key in keys)
    return ", ".join(dict.fromkeys(re.sub(r"\.(weight|bias)$", "", part) for part in parts)) or "none"
