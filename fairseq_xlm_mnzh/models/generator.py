"""The generator that fairseq's commands get: the fast search, or fairseq's own under the same rules."""

import logging
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from fairseq.search import BeamSearch, Search
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor, nn

from ..search.beam_search import FastSearch, Hypothesis, SearchOptions
from ..search.step_processors import LengthLimits, Step, StepProcessor, penalize_early_ending, step_processors
from .hypotheses import FairseqHypothesis

logger = logging.getLogger(__name__)


class ProcessedSearch:
    """One of fairseq's search strategies, with our step processors before each of its steps.

    Plain beam search gets them all. Sampling, constraints and the like get only the penalty for ending early.
    """

    def __init__(self, strategy: Search, models: Sequence[Any], limits: LengthLimits) -> None:
        self._strategy, self._models, self._limits = strategy, models, limits
        self._processors: list[StepProcessor] = [penalize_early_ending]
        self.is_beam_search = type(strategy) is BeamSearch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._strategy, name)

    def start(self, sources: Tensor) -> None:
        """Build the processors for a batch's sources. Call it before each batch."""
        if self.is_beam_search:
            self._processors = step_processors(sources, self._limits)

    def step(self, step: int, lprobs: Tensor, scores: Tensor, tokens: Tensor, sentences: Tensor) -> Any:
        """Choose the continuations of one step. `sentences` holds the indices of those that are unfinished."""
        shape = lprobs.shape[:2]
        penalties = [own.view(shape) for model in self._models if (own := model.decoder.ending_penalty) is not None]
        state = Step(sentences.cpu().numpy(), tokens.unflatten(0, shape).cpu().numpy(), penalties)
        for process in self._processors:
            process(lprobs, state)
        return self._strategy.step(step, lprobs, scores, tokens, sentences)


class RepeatBlocker(nn.Module):
    """Carries out --no-repeat-ngram-size.

    Without its CUDA extension, fairseq's own blocker compares padding, and blocks nothing.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size

    def forward(self, tokens: Tensor, lprobs: Tensor, sentences: int, beam: int, step: int) -> Tensor:
        """Bar each subword that would complete an n-gram which its row of `tokens` already holds."""
        if step < self._size:
            return lprobs
        written = tokens[:, 1 : step + 1]
        ngrams = written.unfold(1, self._size, 1)
        latest = written[:, None, step - self._size + 1 :]
        rows, starts = (ngrams[:, :, :-1] == latest).all(dim=2).nonzero(as_tuple=True)
        lprobs[rows, ngrams[rows, starts, -1]] = -math.inf
        return lprobs


class FastGenerator(SequenceGenerator):
    """A generator that runs the fast search, and falls back on fairseq's for each option that it lacks."""

    nbest: int | None = None

    def __init__(self, *args: Any, int8: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._int8 = int8
        self._has_fallen_back = False

    @cached_property
    def _fast(self) -> FastSearch:
        return FastSearch([model.stacks for model in self.model.models], self._int8)

    def generate(self, models: Any, sample: dict[str, Any], **kwargs: Any) -> list[list[FairseqHypothesis]]:
        if lacking := self._lacking(kwargs):
            if not self._has_fallen_back:
                costs = "is slower and has no int8" if self._int8 else "is slower"
                logger.warning(f"{lacking} needs fairseq's own search, which {costs}")
            self._has_fallen_back = True
            return super().generate(models, sample, **kwargs)
        given = sample["net_input"]
        options = SearchOptions(
            beam=self.beam_size,
            length_penalty=self.len_penalty if self.normalize_scores else 0,
            min_len=self.min_len,
            max_len_a=self.max_len_a,
            max_len_b=self.max_len_b,
            nbest=self.nbest,
        )
        languages = given["src_language"], given["tgt_language"]
        results = self._fast(given["src_tokens"], languages, given.get("allowed"), options, given.get("memories"))
        return [list(map(_hypothesis, found)) for found in results]

    def _lacking(self, arguments: dict[str, Any]) -> str:
        """Name an option that was asked for and that the fast search lacks, or return an empty string."""
        asked = {
            "this kind of search": not self.search.is_beam_search,
            "a given start": any(value is not None for value in arguments.values()),
            "--no-repeat-ngram-size": self.repeat_ngram_blocker is not None,
            "--temperature": self.temperature != 1,
            "--unkpen": self.unk_penalty != 0,
            "--lm-path": self.lm_model is not None,
        }
        return next((option for option, is_asked in asked.items() if is_asked), "")


def _hypothesis(found: Hypothesis) -> FairseqHypothesis:
    scores = found.totals.copy()
    scores[1:] -= found.totals[:-1]
    return {
        "tokens": torch.from_numpy(found.tokens),
        "score": torch.from_numpy(np.array(found.score, dtype=np.float32)),
        "positional_scores": torch.from_numpy(scores),
        "attention": None,
        "alignment": None,
    }
