"""Works out how much training a time buys on a machine, and the largest shape that is worth training in it."""

from typing import NamedTuple

from . import gpu_memory
from .speed import SHAPES, Machine, Shape
from .task import Task

TOKENS_PER_WEIGHT = 2.5  # a model that would read fewer loses to a smaller one
PASSES_FOR_R_DROP = 30
PASSES_FOR_MONOLINGUAL = 150
MOST_PASSES = 1000
UPDATES_FOR_R_DROP = 7000  # it halves them, and with fewer a model is left half-trained
WANTED_UPDATES = 30_000
FEWEST_BATCH_TOKENS, MOST_BATCH_TOKENS = 600, 8192


class Budget(NamedTuple):
    """What the time buys for one shape. The speed and the passes are those of plain updates."""

    seconds: float  # that are left for training
    speed: float  # tokens a second
    batch: int  # the tokens that each device reads for an update
    parts: int  # into which that batch is cut, to fit a GPU's memory
    passes: float
    back_translates: bool
    r_drop: bool

    @property
    def update_cost(self) -> int:
        """The cost of an update on pairs, in plain updates. R-Drop runs each sentence twice."""
        return 2 if self.r_drop else 1


def choose_shape(task: Task, machine: Machine, seconds: float) -> Shape:
    """Return the largest shape that the corpus can teach, the time can train and the GPU can hold, or the smallest."""
    chosen = SHAPES[0]
    for shape in SHAPES:
        budget = make_budget(task, machine, shape, seconds)
        tokens_read = budget.seconds * budget.speed / budget.update_cost
        if task.train < shape.fewest_tokens or tokens_read < TOKENS_PER_WEIGHT * shape.weights():
            break
        if not _fits(task, machine, shape, 2 * max(FEWEST_BATCH_TOKENS, task.longest)):
            break
        chosen = shape
    return chosen


def make_budget(task: Task, machine: Machine, shape: Shape, seconds: float) -> Budget:
    """Return what `seconds` buy for this shape, with its batch cut into as few parts as fit the machine."""
    budget = _budget_in_parts(task, machine, shape, seconds, parts=1)
    parts = _fewest_parts(task, machine, shape, budget)
    if parts == 1:
        return budget
    # Parts are slower, so this batch is no larger and has no more need of R-Drop: it fits too.
    return _budget_in_parts(task, machine, shape, seconds, parts)


def _budget_in_parts(task: Task, machine: Machine, shape: Shape, seconds: float, parts: int) -> Budget:
    most_tokens = MOST_PASSES * task.train
    # The speed depends on the batch, so the batch is sized by the speed of the largest one.
    top_speed = machine.tokens_per_second(shape, task.vocabulary, MOST_BATCH_TOKENS)
    batch = _batch_tokens(min(top_speed * seconds, most_tokens), machine.devices)
    speed = machine.tokens_per_second(shape, task.vocabulary, batch // parts)

    training_seconds = min(0.99 * seconds - _finishing_seconds(task, speed / machine.devices), most_tokens / speed)
    tokens = training_seconds * speed
    # Training reads all the pairs at first, and mostly those in the domain at the end.
    passes = tokens / ((task.train + task.in_domain) / 2)
    back_translates = passes >= PASSES_FOR_MONOLINGUAL and task.monolingual * task.directions >= task.train
    has_time_for_r_drop = passes >= PASSES_FOR_R_DROP and tokens >= UPDATES_FOR_R_DROP * batch * machine.devices
    return Budget(
        seconds=training_seconds,
        speed=speed,
        batch=batch,
        parts=parts,
        passes=passes,
        back_translates=back_translates,
        r_drop=has_time_for_r_drop and not back_translates,
    )


def _batch_tokens(tokens: float, devices: int) -> int:
    """Return the batch, in round fifties, that comes nearest to reading `tokens` in the wanted number of updates."""
    batch = min(max(tokens / WANTED_UPDATES / devices, FEWEST_BATCH_TOKENS), MOST_BATCH_TOKENS)
    return int(batch) // 50 * 50


def _fewest_parts(task: Task, machine: Machine, shape: Shape, budget: Budget) -> int:
    most_parts = max(1, budget.batch // task.longest)  # each part must hold the longest sentence
    for parts in range(1, most_parts):
        if _fits(task, machine, shape, budget.update_cost * budget.batch // parts):
            return parts
    return most_parts


def _fits(task: Task, machine: Machine, shape: Shape, tokens: int) -> bool:
    if machine.free_bytes is None:
        return True
    return gpu_memory.fits(shape, task.vocabulary, tokens, task.longest, machine.free_bytes)


def _finishing_seconds(task: Task, speed: float) -> float:
    """Estimate the time for starting each command, choosing the model and its length penalty, and judging it."""
    return 55 + 10 * task.directions + (7 * task.valid + 5 * task.test) / speed
