"""What a translating task gives fairseq-generate and fairseq-interactive: raw text in, raw text out."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Optional

import numpy as np
import torch
from fairseq import search, utils
from torch import Tensor

from ..data.batches import Batch, Split
from ..data.pairs import Side, TranslationPairs
from ..data.tokens import TokenList, padded
from ..errors import UserError
from ..models.checkpoints import TRANSLATOR, read_checkpoint
from ..models.config import option
from ..search.allowed import allowed_subwords
from ..search.beam import SentenceLimitedBeamSearch
from ..text.pipeline import TextPipeline
from ..text.subwords import EOS
from .base import XlmConfig, XlmTask

logger = logging.getLogger(__name__)

# A translation has at most A × its source's subwords + B. One Chinese subword can need several Mongolian ones.
MAX_LEN_A, MAX_LEN_B = 4.0, 24


@dataclass
class GeneratingConfig(XlmConfig):
    source_lang: Optional[str] = option(None, "translate only from this language", argparse_alias="-s")
    target_lang: Optional[str] = option(None, "translate only into this language", argparse_alias="-t")
    all_subwords: bool = option(False, "let translations use any subword, not just the target language's")


class SubwordCodec:
    """The pipeline, in the form of fairseq's --bpe. Decoding needs no language."""

    def __init__(self, pipeline: TextPipeline, language: str) -> None:
        self._pipeline = pipeline
        self._language = language

    def encode(self, text: str) -> str:
        return self._pipeline.to_pieces(self._pipeline.encode(text, self._language))

    def decode(self, pieces: str) -> str:
        return self._pipeline.from_pieces(pieces)


class GeneratingTask(XlmTask):
    kind = TRANSLATOR

    def __init__(self, cfg: GeneratingConfig) -> None:
        super().__init__(cfg)
        for language in filter(None, (cfg.source_lang, cfg.target_lang)):
            self.folder.language_index(language)
        self._lines_read = 0

    @classmethod
    def set_command_defaults(cls, parser: ArgumentParser, architecture: str | None) -> None:
        super().set_command_defaults(parser, architecture)
        if parser.get_default("beam") is not None:
            parser.set_defaults(scoring="xlm_text", max_len_a=MAX_LEN_A, max_len_b=MAX_LEN_B)

    @classmethod
    def complete_arguments(cls, args: Namespace) -> None:
        super().complete_arguments(args)
        if not hasattr(args, "beam"):
            return
        for flag in ("bpe", "tokenizer", "post_process", "replace_unk"):
            if getattr(args, flag):
                raise UserError(f"This task reads and writes raw text by itself. Drop --{flag.replace('_', '-')}.")
        for path in utils.split_paths(args.path):
            args.source_lang, args.target_lang = _direction(path, args.source_lang, args.target_lang)

    def build_tokenizer(self, args: Any) -> None:
        return None

    def build_bpe(self, args: Any) -> SubwordCodec:
        return SubwordCodec(self.folder.pipeline, self.cfg.source_lang)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        tokens, lengths = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        for index, length in enumerate(lengths):
            if length > self.most_tokens:
                logger.warning(
                    f"line {self._lines_read + index + 1} has {length - 1:,} subwords, and only the first "
                    f"{self.most_tokens - 1} are translated. Split it into sentences."
                )
                tokens[index] = torch.cat([tokens[index][: self.most_tokens - 1], tokens[index][-1:]])
        self._lines_read += len(lines)
        return tokens, [len(sentence) for sentence in tokens]

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], constraints: Tensor | None = None
    ) -> Split:
        source = Side(self.folder.language_index(self.cfg.source_lang), TokenList([t.tolist() for t in src_tokens]))
        target = Side(self.folder.language_index(self.cfg.target_lang), None)
        pairs = TranslationPairs("input", (source, target), self.most_tokens, training=False)
        pairs.constraints = constraints
        return Split([pairs])

    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        generator = super().build_generator(models, args, **kwargs)
        if type(getattr(generator, "search", None)) is search.BeamSearch:
            limits = generator.max_len_a, generator.max_len_b, generator.min_len
            generator.search = SentenceLimitedBeamSearch(self.dictionary, *limits)
            generator.should_set_src_lengths = True
        return generator

    @cached_property
    def _allowed(self) -> Tensor:
        return torch.from_numpy(allowed_subwords(self.folder.pipeline.subwords.pieces, self.folder.counts()))

    def inference_step(
        self,
        generator: Any,
        models: Sequence[Any],
        sample: Batch,
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[dict[str, Any]]]:
        results = self.translate(generator, models, sample, prefix_tokens, constraints)
        if "references" in sample:
            # fairseq-generate now prints and scores the decoded target, which must be the whole raw reference.
            subwords = self.folder.pipeline.subwords
            sample["target"] = padded([np.array([*subwords.split(text), EOS]) for text in sample["references"]])
        return results

    def translate(
        self,
        generator: Any,
        models: Sequence[Any],
        sample: Batch,
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[dict[str, Any]]]:
        """The hypotheses for each row, best first."""
        net_input = dict(sample["net_input"])
        if "src_language" not in net_input:  # fairseq-interactive passes on nothing but tokens
            net_input["src_language"] = self.folder.language_index(self.cfg.source_lang)
            net_input["tgt_language"] = self.folder.language_index(self.cfg.target_lang)
        searches = hasattr(generator, "search")  # --score-reference does not
        if searches and not self.cfg.all_subwords and prefix_tokens is None and constraints is None:
            net_input["allowed"] = self._allowed[net_input["tgt_language"]].to(net_input["src_tokens"].device)
        sample = {**sample, "net_input": net_input}
        results = super().inference_step(generator, models, sample, prefix_tokens, constraints)
        if searches:
            for row in (net_input["src_tokens"][:, 0] == EOS).nonzero().flatten().tolist():
                results[row] = [_emptied(hypothesis) for hypothesis in results[row]]
        return results


def _emptied(hypothesis: dict[str, Any]) -> dict[str, Any]:
    """The translation of an empty line is an empty line, not whatever the model dreams up."""
    scores = torch.zeros_like(hypothesis["positional_scores"][-1:])
    return {"tokens": hypothesis["tokens"][-1:], "score": scores[0], "positional_scores": scores, "alignment": []}


def _direction(path: str, source: str | None, target: str | None) -> tuple[str, str]:
    """The direction that -s and -t ask of a checkpoint. They may be left out where only one fits."""
    trained = read_checkpoint(path).record.directions
    sources, targets = zip(*trained, strict=True)
    if source in sources and target in targets and source != target:
        return str(source), str(target)  # with three languages, perhaps a pair that it never saw together
    fitting = [(s, t) for s, t in trained if source in (None, s) and target in (None, t)]
    if len(fitting) != 1:
        choices = ", or ".join(f"-s {s} -t {t}" for s, t in trained)
        problem = "translates in several directions" if fitting else "was not trained in that direction"
        raise UserError(f"{path} {problem}. Give {choices}.")
    return fitting[0]
