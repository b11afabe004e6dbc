"""Measures how fast this machine trains a translator, and how fast it runs a public encoder."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from ...aligned.reader import WordReader
from ...allocator import keep_freed_memory
from ...errors import UserError
from ...models.config import SIZES
from ...modules.encoder_decoder import EncoderDecoder
from ...modules.kernels.precision import cpu_has_bf16, fastest_dtype, gpu_half_type
from ...modules.output import LossOptions
from ...modules.stack import Stack
from ...optim.muon import Muon
from ...storage.model_record import EncoderRecord
from ...storage.prepared_folder import PreparedFolder
from ...storage.shape import DropoutRates, StackShape
from ...storage.token_files import TokenStore
from ...text.tokenising.subwords import FIRST_TEXT_ID
from .shapes import SHAPES, Shape

_ROWS, _LENGTH, _VOCABULARY = 50, 12, 4000  # the size of the updates that are timed
_SAMPLE_SUBWORDS = {"cpu": 700, "cuda": 20_000}  # how much of each language an encoder is timed on
_TRAINER_OVERHEAD = 1.1  # fairseq's batching, clipping and logging add a tenth
_SHARE_OF_A_LARGE_PRODUCT = 0.25  # training reaches this share of a GPU's rate on one large matrix product
_SHORTEST_TIMED_SECONDS, _MOST_PRODUCT_ROWS = 0.002, 32768


class Machine(NamedTuple):
    """A machine's speed in training. An update takes a time for its arithmetic, and a fixed time for each layer."""

    flops: float  # the operations a second that training reaches on each device
    seconds_per_layer: float  # the fixed cost of an update
    devices: int
    precision: list[object]  # the options of fairseq-train that set it
    free_bytes: int | None = None  # on the fullest GPU; None on a CPU

    def tokens_per_second(self, shape: Shape, vocabulary: int, batch: int) -> float:
        """Return the speed of all devices together, when each reads `batch` tokens for an update."""
        seconds = shape.arithmetic(vocabulary, batch) / self.flops + 2 * shape.layers * self.seconds_per_layer
        return self.devices * batch / seconds


def measure_machine(devices: int | None) -> Machine:
    """Time this machine, for training on a number of GPUs or processes. The default is all GPUs, or one process."""
    if torch.cuda.is_available():
        return _measure_gpus(devices or torch.cuda.device_count())
    keep_freed_memory()  # as training does
    processes = devices or 1  # they share the cores, so each is that many times slower
    seconds = {shape: _TRAINER_OVERHEAD * processes * _update_seconds(shape) for shape in (SHAPES[0], SHAPES[2])}
    flops, seconds_per_layer = fit_costs(seconds, _VOCABULARY, _ROWS * _LENGTH)
    return Machine(flops, seconds_per_layer, processes, ["--cpu-bf16"])


class EncoderSpeed(NamedTuple):
    """A public encoder's speed, in subwords of our own vocabulary a second, and the width of its states."""

    storing: float  # in the precision that mnzh states uses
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
        first_sentences = [reader.words(sample[0], index) for index, sample in samples.items()]
        reader.states(first_sentences, device, dtype)  # it warms up
        start = time.perf_counter()
        for index, sample in samples.items():
            reader.states([reader.words(ids, index) for ids in sample], device, dtype).cpu()
        return sum(len(ids) for sample in samples.values() for ids in sample) / (time.perf_counter() - start)

    in_fp32, fastest = speed(torch.float32), fastest_dtype(device)
    return EncoderSpeed(in_fp32 if fastest == torch.float32 else speed(fastest), in_fp32, record.width)


def _measure_gpus(devices: int) -> Machine:
    """Time a large matrix product for a GPU's rate, and a tiny update for the cost of launching a layer's kernels."""
    if devices > torch.cuda.device_count():
        raise UserError(f"--devices {devices} is more than this machine's {torch.cuda.device_count()} GPUs. Lower it.")
    free_bytes = min(torch.cuda.mem_get_info(index)[0] for index in range(devices))
    try:
        flops = _SHARE_OF_A_LARGE_PRODUCT * _product_rate()
        seconds_per_layer = _TRAINER_OVERHEAD * _update_seconds(SHAPES[0], "cuda") / (2 * SHAPES[0].layers)
    except torch.OutOfMemoryError:
        raise UserError(
            f"The GPU has only {free_bytes / 2**30:.1f} GB free. End what is using it, or set CUDA_VISIBLE_DEVICES."
        ) from None
    precision = "--bf16" if gpu_half_type() == torch.bfloat16 else "--fp16"
    return Machine(flops, seconds_per_layer, devices, [precision], free_bytes)


def _product_rate() -> float:
    """Return the operations a second of a product that is large enough to keep the GPU busy."""
    weight = torch.randn(2048, 2048, device="cuda", dtype=gpu_half_type())

    def seconds_for(rows: int) -> float:
        inputs = torch.randn(rows, len(weight), device="cuda", dtype=weight.dtype)
        return _median_seconds(lambda: (inputs @ weight)[0, 0].item(), 5)

    rows = 128
    while (seconds := seconds_for(rows)) < _SHORTEST_TIMED_SECONDS and rows < _MOST_PRODUCT_ROWS:
        rows *= 4
    return 2 * rows * weight.numel() / seconds


def fit_costs(seconds: dict[Shape, float], vocabulary: int, batch: int) -> tuple[float, float]:
    """Return the `flops` and `seconds_per_layer` that explain the update times of a small shape and a larger one."""
    # These give two points on the line from a layer's work to a layer's time.
    small, large = seconds
    small_work, large_work = (shape.arithmetic(vocabulary, batch) / (2 * shape.layers) for shape in (small, large))
    small_time, large_time = (seconds[shape] / (2 * shape.layers) for shape in (small, large))
    slope = (large_time - small_time) / (large_work - small_work)
    slope = min(max(slope, 0.2 * small_time / small_work), small_time / small_work)  # a busy moment can upset a time
    return 1 / slope, small_time - slope * small_work


def _update_seconds(shape: Shape, device: str = "cpu") -> float:
    sizes = StackShape(_VOCABULARY, 2, shape.layers, shape.width, shape.feed_forward, SIZES[shape.arch].attention_heads)
    encoder = Stack(sizes, DropoutRates(0.1), causal=False, predicts=False).to(device)
    decoder = Stack(sizes, DropoutRates(0.1), causal=True, predicts=True, source_width=shape.width).to(device)
    if device == "cpu" and cpu_has_bf16():
        encoder.train_in_bf16()
        decoder.train_in_bf16()
    optimizer = Muon([*encoder.parameters(), *decoder.parameters()], shape.lr, weight_decay=0.0)
    tokens = torch.randint(FIRST_TEXT_ID, _VOCABULARY, (_ROWS, _LENGTH)).to(device)
    scored = torch.ones(tokens.shape, dtype=torch.bool)

    def update() -> float:
        states, _ = EncoderDecoder(encoder, decoder).forward(tokens, tokens, (0, 1), wanted=scored)
        loss = decoder.losses(states[None], tokens.flatten(), LossOptions(smoothing=0.1)).smoothed
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.item()  # which waits for a GPU to finish

    return _median_seconds(update, 5)


def _median_seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(1 + rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])  # the first round only warms up
