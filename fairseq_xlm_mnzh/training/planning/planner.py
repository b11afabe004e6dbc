"""Does the arithmetic that all plans share: the batch, the GPU's memory, the dropout and the schedule."""

from dataclasses import dataclass
from typing import NamedTuple

from .machine import Machine
from .plan import Argv
from .shapes import Shape, fits_gpu

MOST_BATCH_TOKENS = 8192
MOST_WARMUP_UPDATES = 400
VALIDATION_SHARE = 0.03  # validation may cost this share of a stage


class Rules(NamedTuple):
    """The limits that depend on what a model starts from. The defaults suit a start from a trained model."""

    fewest_batch_tokens: int = 1000
    batch_step: int = 1  # the batch is a multiple of this
    wanted_batches: int = 30_000  # the batch grows only once the time allows this many
    most_passes: int = 100  # with more, a model only learns its text by heart
    dropouts: tuple[tuple[int, float], ...] = ((0, 0.05), (6, 0.1), (40, 0.2), (150, 0.3))  # from so many passes up
    updates_per_warmup_update: int = 12
    fewest_validations: int = 1
    most_validations: int = 40
    averages_checkpoints: bool = False


@dataclass
class Planner:
    """Applies a set of rules to one machine and one corpus."""

    rules: Rules
    machine: Machine
    vocabulary: int
    longest_sentence: int
    valid_tokens: int

    def speed(self, shape: Shape, batch: int) -> float:
        """Return the tokens a second that all devices train on together."""
        return self.machine.tokens_per_second(shape, self.vocabulary, batch)

    def batch(self, affordable_tokens: float, corpus_tokens: float) -> int:
        """Return each device's batch in tokens, for a run that has the time to read `affordable_tokens`."""
        rules = self.rules
        wanted = min(affordable_tokens, rules.most_passes * corpus_tokens) / rules.wanted_batches / self.machine.devices
        batch = int(min(max(wanted, rules.fewest_batch_tokens), MOST_BATCH_TOKENS))
        return batch - batch % rules.batch_step

    def fits(self, shape: Shape, tokens: int) -> bool:
        """Tell whether a batch of `tokens` fits a GPU's memory. Any batch fits a CPU's."""
        free = self.machine.free_bytes
        return free is None or fits_gpu(shape, self.vocabulary, tokens, self.longest_sentence, free)

    def update_freq(self, shape: Shape, batch: int, copies: int = 1) -> int:
        """Return the fewest parts into which a batch must be cut to fit, if it holds `copies` of each sentence."""
        most = max(1, batch // self.longest_sentence)  # each part must hold the longest sentence
        return next((parts for parts in range(1, most) if self.fits(shape, copies * batch // parts)), most)

    def dropout(self, passes: float) -> float:
        """Return the dropout for a run that reads its text so many times."""
        return max(dropout for least, dropout in self.rules.dropouts if least <= passes)

    def warmup(self, updates: float, most: int = MOST_WARMUP_UPDATES) -> float:
        """Return the length of the warm-up for a stage of so many updates."""
        return min(updates / self.rules.updates_per_warmup_update, most)

    def schedule(self, seconds: float, updates: float, tokens: float, lr: float, warmup: float) -> Argv:
        """Return the options of fairseq-train for the precision, the optimiser, the rate and the validations.

        The stage lasts for `seconds`. In that time it makes about `updates`, or could validate on about `tokens`.
        """
        rules = self.rules
        validations = VALIDATION_SHARE * tokens / max(1, self.valid_tokens)
        validations = min(max(validations, rules.fewest_validations), rules.most_validations)
        if not rules.averages_checkpoints:
            # Training also validates when it ends, so the last of these is to fall well before that.
            validations = int(validations) + 0.5
        return [
            *self.machine.precision,
            *("--optimizer", "xlm_muon", "--weight-decay", 0.05),
            *("--lr-scheduler", "xlm_linear", "--lr", f"{lr:.3g}", "--warmup-updates", round(warmup)),
            *("--stop-time-hours", round(seconds / 3600, 5)),
            # An epoch may last a second or a day, so a stage validates and saves by its updates alone.
            *("--save-interval-updates", max(1, round(updates / validations))),
            *("--validate-interval", 10**6, "--save-interval", 10**6, "--no-epoch-checkpoints"),
        ]
