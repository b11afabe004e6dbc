"""Environments in which commands see a GPU: this machine's own if it has one, and otherwise a simulated card."""

import json
import os
from pathlib import Path

import torch

from running import COLD, ENVIRONMENT

SUPPORT = Path(__file__).parent
HAS_REAL_GPU = torch.cuda.is_available()


def simulated(cold=False, **card):
    """The environment of a simulated card, whose settings are those of simulated_gpu.card.Card."""
    paths = [SUPPORT / "simulated_gpu/startup", SUPPORT, *filter(None, [COLD.get("PYTHONPATH")])]
    base = COLD if cold else ENVIRONMENT
    return {**base, "SIMULATED_GPU": json.dumps(card), "PYTHONPATH": os.pathsep.join(map(str, paths))}


def any_gpu(count=1, **card):
    """The environment of `count` real GPUs where there are as many, and otherwise of such simulated cards."""
    if torch.cuda.device_count() < count:
        return simulated(count=count, **card)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count))))
    return {**COLD, "CUDA_VISIBLE_DEVICES": ",".join(visible.split(",")[:count])}
