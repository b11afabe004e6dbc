"""What a translating task gives fairseq-generate and fairseq-interactive: raw text in, raw text out."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from fairseq import search, utils
from torch import Tensor

from ..data.batches import Batch, Split
from ..data.pairs import Side, TranslationPairs
from ..data.tokens import TokenList, padded, shortened
from ..errors import UserError
from ..models.checkpoints import TRANSLATOR
from ..search.allowed import allowed_subwords
from ..search.beams import MAX_LEN_A, MAX_LEN_B
from ..search.generator import FastGenerator, SentenceLimitedBeamSearch
from ..search.hypotheses import Hypothesis, emptied, respelled
from ..search.slot_rule import slots_in
from ..text.direction import Direction, Prepared
from ..text.pipeline import TextPipeline
from ..text.subwords import EOS
from .base import XlmTask
from .directions import GeneratingConfig, asked_direction, build_direction

logger = logging.getLogger(__name__)


class SubwordCodec:
    """The pipeline, in the form of fairseq's --bpe. It encodes only --constraints: sources go through the task."""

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
        self._directions: dict[tuple[str, str], Direction] = {}

    def direction(self, source: str, target: str) -> Direction:
        if (source, target) not in self._directions:
            self._directions[source, target] = build_direction(self.cfg, self.folder, source, target)
        return self._directions[source, target]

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
        if args.beam < 1 or not 0 <= args.min_len <= args.max_len_b:
            raise UserError("--beam must be at least 1, and --min-len between 0 and --max-len-b.")
        for path in utils.split_paths(args.path):
            args.source_lang, args.target_lang = asked_direction(path, args.source_lang, args.target_lang)

    def build_tokenizer(self, args: Any) -> None:
        return None

    def build_bpe(self, args: Any) -> SubwordCodec:
        self.direction(self.cfg.source_lang, self.cfg.target_lang)  # a bad glossary is refused before any input
        return SubwordCodec(self.folder.pipeline, self.cfg.target_lang)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        direction, tokens = self.direction(self.cfg.source_lang, self.cfg.target_lang), []
        for number, line in enumerate(lines, self._lines_read + 1):
            ids = self.folder.pipeline.encode(line, direction.source, as_source=True)
            direction.check_script(self.folder.pipeline.decode(ids[: self.most_tokens]), f"line {number}")
            if len(ids) >= self.most_tokens:
                logger.warning(
                    f"line {number} has {len(ids):,} subwords, and only the first "
                    f"{self.most_tokens - 1} are translated. Split it into sentences."
                )
            tokens.append(torch.from_numpy(shortened(np.array([*ids, EOS]), self.most_tokens)))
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
        if not (self.cfg.stock_search or getattr(args, "print_alignment", None)):
            kwargs.setdefault("seq_gen_cls", partial(FastGenerator, int8=self.cfg.int8))
        elif self.cfg.int8:
            logger.warning("fairseq's own search has no int8")
        generator = super().build_generator(models, args, **kwargs)
        generator.nbest = getattr(args, "nbest", None)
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
    ) -> list[list[Hypothesis]]:
        results = self.translate(generator, models, sample, prefix_tokens, constraints)
        if "references" in sample:
            direction = self.direction(self.cfg.source_lang, self.cfg.target_lang)
            for number, ids in zip(sample["id"].tolist(), sample["net_input"]["src_tokens"].tolist(), strict=True):
                direction.check_script(self.folder.pipeline.decode(ids), f"S-{number}")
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
    ) -> list[list[Hypothesis]]:
        """The hypotheses for each row, best first. Their tokens spell the finished text."""
        net_input = dict(sample["net_input"])
        if "src_language" not in net_input:  # fairseq-interactive passes on nothing but tokens
            net_input["src_language"] = self.folder.language_index(self.cfg.source_lang)
            net_input["tgt_language"] = self.folder.language_index(self.cfg.target_lang)
        if not hasattr(generator, "search"):  # --score-reference
            return super().inference_step(generator, models, {**sample, "net_input": net_input})

        direction = self.direction(*(self.folder.languages[net_input[f"{side}_language"]] for side in ("src", "tgt")))
        given = net_input["src_tokens"]
        # Encoding is lossless, so the tokens are all that is needed to find the sentence's terms.
        prepared = [direction.prepare(self.folder.pipeline.decode(row)) for row in given.tolist()]
        sources = [shortened(np.array([*sentence.ids, EOS]), self.most_tokens) for sentence in prepared]
        net_input["src_tokens"] = padded(sources).to(given.device)
        net_input["src_lengths"] = given.new_tensor([len(source) for source in sources])
        generator.search.source_slots = slots_in(net_input["src_tokens"])
        if not self.cfg.all_subwords and prefix_tokens is None and constraints is None:
            net_input["allowed"] = self._allowed[net_input["tgt_language"]].to(given.device)
        # Without the sample's ids, the search knows each sentence by its row.
        results = super().inference_step(generator, models, {"net_input": net_input}, prefix_tokens, constraints)
        return [
            [self._finished(hypothesis, sentence, direction) for hypothesis in hypotheses[: generator.nbest]]
            for hypotheses, sentence in zip(results, prepared, strict=True)
        ]

    def _finished(self, hypothesis: Hypothesis, sentence: Prepared, direction: Direction) -> Hypothesis:
        if not sentence.ids:
            return emptied(hypothesis)
        ids, pipeline = hypothesis["tokens"].tolist(), self.folder.pipeline
        text = direction.finish(ids, sentence.values)
        return (
            hypothesis
            if text == pipeline.decode(ids)
            else respelled(hypothesis, pipeline.split(text, direction.target))
        )
