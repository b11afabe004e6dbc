"""What a translating task gives fairseq-generate and fairseq-interactive: raw text in, raw text out."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from fairseq import checkpoint_utils, search, utils
from torch import Tensor

from ..data.batches import Batch, Split
from ..data.document_batches import DocumentPairs
from ..data.pairs import Side, TranslationPairs
from ..errors import UserError
from ..models.fusion import TargetLanguageModel
from ..models.generator import FastGenerator, RepeatBlocker, SentenceLimitedBeamSearch
from ..models.hypotheses import FairseqHypothesis, emptied, realigned, respelled
from ..models.networks import Network
from ..modules.encoder_decoder import trimmed
from ..modules.rows import padded, shortened
from ..search.allowed_subwords import allowed_subwords
from ..search.beams import MAX_LEN_A, MAX_LEN_B
from ..search.document_order import Memories, translate_documents
from ..search.slot_rule import slots_in
from ..storage.checkpoints import TRANSLATOR, read_checkpoint
from ..storage.token_files import TokenList
from ..text.direction import Direction, Prepared
from ..text.pipeline import TextPipeline
from ..text.tokenising.subwords import EOS, PAD
from .base import XlmTask
from .directions import GeneratingConfig, asked_direction, build_direction
from .scoring_options import complete_scoring, set_scoring_defaults
from .search_options import check_search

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
        self.memory_length = 0
        self._lines_read = 0
        self._open_document: Memories = {}  # what fairseq-interactive has read since the last blank line
        self._directions: dict[tuple[str, str], Direction] = {}

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Network:
        model = super().build_model(cfg, from_checkpoint)
        trained = model.record.memory_length
        self.memory_length = trained if self.cfg.mem_len is None else self.cfg.mem_len
        self.set_memory_length(model, self.memory_length)
        if not from_checkpoint:
            if self.memory_length and getattr(cfg, "frozen_layers", 0):
                raise UserError("Frozen layers keep no memory. Drop --mem-len or --frozen-layers.")
            self.record = model.record = replace(model.record, memory_length=self.memory_length)
        elif self.memory_length and not trained:
            raise UserError("This translator was trained without memory, and cannot use one. Drop --mem-len.")
        return model

    def direction(self, source: str, target: str) -> Direction:
        if (source, target) not in self._directions:
            self._directions[source, target] = build_direction(self.cfg, self.folder, source, target, self.glossaries())
        return self._directions[source, target]

    @classmethod
    def set_command_defaults(cls, parser: ArgumentParser, architecture: str | None) -> None:
        super().set_command_defaults(parser, architecture)
        if parser.get_default("beam") is not None:
            parser.set_defaults(max_len_a=MAX_LEN_A, max_len_b=MAX_LEN_B, lenpen=None)
            set_scoring_defaults(parser)

    @classmethod
    def complete_arguments(cls, args: Namespace) -> None:
        super().complete_arguments(args)
        if not hasattr(args, "beam"):
            return
        check_search(args)
        for path in utils.split_paths(args.path):
            args.source_lang, args.target_lang = asked_direction(path, args.source_lang, args.target_lang)
            if args.lenpen is None:
                args.lenpen = read_checkpoint(path).record.length_penalty(args.source_lang, args.target_lang)
        if not hasattr(args, "buffer_size"):  # fairseq-interactive scores nothing
            complete_scoring(args)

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
        return Split([DocumentPairs(pairs, np.zeros(pairs.sentences, dtype=bool)) if self.memory_length else pairs])

    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        if not (self.cfg.stock_search or getattr(args, "print_alignment", None)):
            kwargs.setdefault("seq_gen_cls", partial(FastGenerator, int8=self.cfg.int8))
        elif self.cfg.int8:
            logger.warning("fairseq's own search has no int8")
        if getattr(args, "lm_path", None):
            loaded = (kwargs.get("extra_gen_cls_kwargs") or {}).get("lm_model")
            fused = self._target_language_model(args.lm_path, loaded).to(next(models[0].parameters()))
            kwargs["extra_gen_cls_kwargs"] = {"lm_model": fused, "lm_weight": args.lm_weight}
        generator = super().build_generator(models, args, **kwargs)
        if getattr(generator, "compute_alignment", None) and self.memory_length:
            raise UserError("References are aligned only without memory. Give --mem-len 0, or drop --print-alignment.")
        if getattr(generator, "repeat_ngram_blocker", None) is not None:
            generator.repeat_ngram_blocker = RepeatBlocker(args.no_repeat_ngram_size)
        if getattr(generator, "match_source_len", False):
            generator.min_len = 0  # as an empty line is shorter than any other minimum
        generator.nbest = getattr(args, "nbest", None)
        if type(getattr(generator, "search", None)) is search.BeamSearch:
            limits = generator.max_len_a, generator.max_len_b, generator.min_len
            generator.search = SentenceLimitedBeamSearch(self.target_dictionary, *limits)
            generator.should_set_src_lengths = True
        return generator

    def _target_language_model(self, path: str, loaded: Network | None) -> TargetLanguageModel:
        if loaded is None:  # only fairseq-generate loads it
            (loaded,), _ = checkpoint_utils.load_model_ensemble([path], {"data": self.cfg.data})
        return TargetLanguageModel(loaded.output_stack, self.folder.language_index(self.cfg.target_lang)).eval()

    def get_batch_iterator(self, dataset: Split, *args: Any, **kwargs: Any) -> Any:
        iterator = super().get_batch_iterator(dataset, *args, **kwargs)
        if iterator.shard_id >= max(1, len(iterator.dataset)) and not torch.distributed.is_initialized():
            raise UserError(f"This shard is empty: the batches number {len(iterator.dataset)}. Lower --num-shards.")
        return iterator

    @cached_property
    def _allowed(self) -> Tensor:
        return torch.from_numpy(allowed_subwords(self.target_dictionary.symbols, self.folder.counts()))

    def allowed(self, language: int) -> Tensor | None:
        return None if self.cfg.all_subwords else self._allowed[language]

    def inference_step(
        self,
        generator: Any,
        models: Sequence[Any],
        sample: Batch,
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[FairseqHypothesis]]:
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
    ) -> list[list[FairseqHypothesis]]:
        """The hypotheses for each row, best first. Their tokens spell the finished text."""
        given = dict(sample["net_input"])
        tokens = given["src_tokens"]
        if "src_language" not in given:  # fairseq-interactive passes on nothing but tokens
            given["src_language"] = self.folder.language_index(self.cfg.source_lang)
            given["tgt_language"] = self.folder.language_index(self.cfg.target_lang)
            if self.memory_length:
                is_blank = tokens[:, 0] == EOS
                given["starts"] = is_blank | torch.nn.functional.pad(is_blank[:-1], (1, 0))
        if not hasattr(generator, "search"):  # --score-reference
            return self._scored_references(generator, models, {**sample, "net_input": given})

        languages = given["src_language"], given["tgt_language"]
        direction = self.direction(*(self.folder.languages[language] for language in languages))
        # Encoding is lossless, so the tokens are all that is needed to find the sentence's terms.
        prepared = [direction.prepare(self.folder.pipeline.decode(row)) for row in tokens.tolist()]
        sources = padded([shortened(np.array([*sentence.ids, EOS]), self.most_tokens) for sentence in prepared])
        sources = sources.to(tokens.device)
        results: dict[int, list[FairseqHypothesis]] = {}

        def search(rows: Tensor, memories: Memories) -> list[Tensor]:
            starts = [None if part is None else part[rows.to(part.device)] for part in (prefix_tokens, constraints)]
            found = self._search(generator, models, trimmed(sources[rows]), languages, memories, *starts)
            results.update(zip(rows.tolist(), found, strict=True))
            return [best["tokens"] for best, *_ in found]

        if "starts" in given:
            stacks = [model.stacks for model in models]
            carried = translate_documents(
                search, stacks, sources, given["starts"], languages, self.memory_length, self._open_document
            )
            self._open_document = carried if prepared[-1].ids else {}
        else:
            search(torch.arange(len(sources)), {})
        finished = []
        for row, (sentence, ids) in enumerate(zip(prepared, tokens.tolist(), strict=True)):
            read = shortened(np.array([*sentence.ids, EOS]), self.most_tokens).tolist()
            own = [token for token in ids if token != PAD]
            best = results[row][: generator.nbest]
            if not best:
                raise UserError(
                    "The search found no translation within its limits. Raise --max-len-b, or ask for less."
                )
            finished.append([self._finished(realigned(one, read, own), sentence, direction) for one in best])
        return finished

    def _scored_references(self, scorer: Any, models: Sequence[Any], sample: Batch) -> list[list[FairseqHypothesis]]:
        results = super().inference_step(scorer, models, sample)
        if scorer.compute_alignment == "soft":  # fairseq's scorer makes only hard ones
            for (found,), source, target in zip(
                results, sample["net_input"]["src_tokens"], sample["target"], strict=True
            ):
                found["alignment"] = utils.extract_soft_alignment(found["attention"], source, target, PAD, EOS)
        return results

    def _search(
        self,
        generator: Any,
        models: Sequence[Any],
        sources: Tensor,
        languages: tuple[int, int],
        memories: Memories,
        prefix_tokens: Tensor | None,
        constraints: Tensor | None,
    ) -> list[list[FairseqHypothesis]]:
        allowed = self.allowed(languages[1]) if prefix_tokens is None and constraints is None else None
        net_input = {
            "src_tokens": sources,
            "src_lengths": (sources != PAD).sum(dim=1),
            "src_language": languages[0],
            "tgt_language": languages[1],
            "allowed": None if allowed is None else allowed.to(sources.device),
            "memories": memories,
        }
        generator.search.source_slots = slots_in(sources)
        # Without the sample's ids, the search knows each sentence by its row.
        return super().inference_step(generator, models, {"net_input": net_input}, prefix_tokens, constraints)

    def _finished(self, hypothesis: FairseqHypothesis, sentence: Prepared, direction: Direction) -> FairseqHypothesis:
        if not sentence.ids:
            return emptied(hypothesis)
        ids, pipeline = hypothesis["tokens"].tolist(), self.folder.pipeline
        text = direction.finish(ids, sentence.values)
        return (
            hypothesis
            if text == pipeline.decode(ids)
            else respelled(hypothesis, pipeline.split(text, direction.target))
        )
