"""Measures how fast this machine runs a public encoder on the text of a prepared folder."""

import time
from typing import NamedTuple

import numpy as np
import torch

from ...aligned.reader import WordReader
from ...allocator import keep_freed_memory
from ...modules.kernels.precision import fastest_dtype
from ...storage.checkpoints import EncoderRecord
from ...storage.prepared_folder import PreparedFolder
from ...storage.token_files import TokenStore

_SAMPLE_SUBWORDS = {"cpu": 700, "cuda": 20_000}  # of each language


class EncoderSpeed(NamedTuple):
    """An encoder's speed, in a second's subwords of our own vocabulary."""

    storing: float  # in the type that mnzh states uses
    translating: float  # in fp32
    width: int


def measure_encoder(record: EncoderRecord, data: PreparedFolder) -> EncoderSpeed:
    """Time the encoder on a sample of the training text, on the GPU if there is one."""
    keep_freed_memory()  # as mnzh states does
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    reader, samples = WordReader(record, data.pipeline), {}
    for index, code in enumerate(data.languages):
        tokens = TokenStore(data.token_files(data.monolingual("train", code, True), "train", code, "source"))
        rows = np.random.default_rng(0).permutation(len(tokens))
        rows = rows[: 1 + tokens.sizes[rows].cumsum().searchsorted(_SAMPLE_SUBWORDS[device.type])]
        samples[index] = [tokens[row].tolist() for row in rows]

    def speed(dtype: torch.dtype) -> float:
        reader.states(
            [reader.words(sample[0], index) for index, sample in samples.items()], device, dtype
        )  # it warms up
        start = time.perf_counter()
        for index, sample in samples.items():
            reader.states([reader.words(ids, index) for ids in sample], device, dtype).cpu()
        return sum(len(ids) for sample in samples.values() for ids in sample) / (time.perf_counter() - start)

    in_fp32, fastest = speed(torch.float32), fastest_dtype(device)
    return EncoderSpeed(in_fp32 if fastest == torch.float32 else speed(fastest), in_fp32, record.width)
