"""The generator that fairseq's commands get: the fast search, or fairseq's own under the same rules."""

import logging
import math
from functools import cached_property
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor, nn

from ..search.beams import Hypothesis, SearchOptions
from ..search.fast import FastSearch
from ..search.loop_rule import bar_loops, extra_copies
from ..search.slot_rule import keep_to_slots, slots_in
from .hypotheses import FairseqHypothesis

logger = logging.getLogger(__name__)


class SentenceLimitedBeamSearch(BeamSearch):
    """fairseq's beam search, with a length limit for each sentence and the rules for slots and loops.

    fairseq takes its limit from the batch's longest source, which makes a translation depend on its neighbours.
    """

    needs_src_lengths = True

    def __init__(self, dictionary: Dictionary, max_len_a: float, max_len_b: int, min_len: int) -> None:
        super().__init__(dictionary)
        self.max_len_a, self.max_len_b, self.min_len = max_len_a, max_len_b, min_len
        self.source_slots = torch.empty(0)
        self._extra_copies: np.ndarray | None = None

    def start(self, sources: Tensor) -> None:
        """Take note of what a batch's sources allow their translations. Call it before each batch."""
        self.source_slots = slots_in(sources)
        self._extra_copies = extra_copies(sources.cpu().numpy())

    def step(self, step: int, lprobs: Tensor, scores: Tensor, tokens: Tensor, sentences: Tensor) -> Any:
        """Choose the continuations of one step.

        `lprobs` is [unfinished sentences, beam, vocabulary], and `sentences` holds their places in the batch.
        """
        if step >= max(self.max_len_b, self.min_len):
            must_end = step >= (self.max_len_a * self.src_lengths + self.max_len_b).long()
            goes_on = torch.arange(self.vocab_size, device=lprobs.device) != self.eos
            lprobs = lprobs.masked_fill(must_end[:, None, None] & goes_on, -math.inf)
        wanted = self.source_slots[sentences][:, None]
        missing = None
        if wanted.any():
            missing = wanted & ~slots_in(tokens.unflatten(0, lprobs.shape[:2]))
        keep_to_slots(lprobs, missing)
        if self._extra_copies is not None:
            written = tokens.unflatten(0, lprobs.shape[:2]).cpu().numpy()
            bar_loops(lprobs, written, self._extra_copies[sentences.cpu().numpy()])
        return super().step(step, lprobs, scores)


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
            "this kind of search": type(self.search) is not SentenceLimitedBeamSearch,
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
