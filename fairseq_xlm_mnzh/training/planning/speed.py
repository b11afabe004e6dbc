"""Lists the shapes that a plan chooses from, and measures how fast this machine trains them."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import torch

from ...allocator import keep_freed_memory
from ...errors import UserError
from ...models.config import SIZES
from ...modules.encoder_decoder import EncoderDecoder
from ...modules.kernels.precision import cpu_has_bf16, gpu_half_type
from ...modules.output import LossOptions
from ...modules.stack import Stack
from ...optim.muon import Muon
from ...storage.shape import DropoutRates, StackShape
from ...text.tokenising.subwords import FIRST_TEXT_ID


class Shape(NamedTuple):
    """A size of translator, with the learning rate that suits it. The encoder and the decoder each have `layers`."""

    arch: str
    layers: int
    width: int
    feed_forward: int
    lr: float
    fewest_tokens: int  # that a corpus needs, to teach a model of this size

    def weights(self) -> int:
        """Return the number of weights in the layers of both stacks."""
        return self.layers * self.width * (12 * self.width + 4 * self.feed_forward)

    def arithmetic(self, vocabulary: int, tokens: int) -> int:
        """Return the floating-point operations of an update on this many tokens."""
        return 6 * (self.weights() + self.width * vocabulary) * tokens

    def options(self) -> list[object]:
        """Return the options of fairseq-train that build this shape."""
        sizes = {"layers": self.layers, "embed-dim": self.width, "ffn-embed-dim": self.feed_forward}
        options: list[object] = ["--arch", self.arch]
        for role in ("encoder", "decoder"):
            for name, size in sizes.items():
                options += [f"--{role}-{name}", size]
        return options


SHAPES = [
    Shape("transformer_xl_tiny", 2, 128, 512, 5e-3, 0),
    Shape("transformer_xl_small", 3, 192, 512, 3e-3, 20_000),
    Shape("transformer_xl_small", 3, 256, 1024, 2e-3, 100_000),
    Shape("transformer_xl_base", 6, 512, 2048, 7e-4, 2_000_000),
    Shape("transformer_xl", 6, 1024, 4096, 3e-4, 50_000_000),
]
_ROWS, _LENGTH, _VOCABULARY = 50, 12, 4000  # of the updates that are timed
_TRAINERS_COST = 1.1  # with fairseq's batching, clipping and logging
_SHARE_OF_A_LARGE_PRODUCT = 0.25  # of its rate, that a GPU reaches in training
_SHORTEST_TIMED_SECONDS, _MOST_PRODUCT_ROWS = 0.002, 32768


class Machine(NamedTuple):
    """A machine's speed in training. An update takes a time for its arithmetic, and a fixed time for each layer."""

    flops: float  # a second, that training reaches on each device
    seconds_per_layer: float  # that an update takes however small it is
    devices: int
    options: list[object]  # of fairseq-train, which set its precision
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
    seconds = {shape: _TRAINERS_COST * processes * _update_seconds(shape) for shape in (SHAPES[0], SHAPES[2])}
    flops, seconds_per_layer = fit_costs(seconds, _VOCABULARY, _ROWS * _LENGTH)
    return Machine(flops, seconds_per_layer, processes, ["--cpu-bf16"])


def _measure_gpus(devices: int) -> Machine:
    """A large product shows a GPU's rate. A tiny update shows what the host takes to launch a layer's kernels."""
    if devices > torch.cuda.device_count():
        raise UserError(f"--devices {devices} is more than this machine's {torch.cuda.device_count()} GPUs. Lower it.")
    free_bytes = min(torch.cuda.mem_get_info(index)[0] for index in range(devices))
    try:
        flops = _SHARE_OF_A_LARGE_PRODUCT * _product_rate()
        seconds_per_layer = _TRAINERS_COST * _update_seconds(SHAPES[0], "cuda") / (2 * SHAPES[0].layers)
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
        states, _ = EncoderDecoder(encoder, decoder).read(tokens, tokens, (0, 1), wanted=scored)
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
