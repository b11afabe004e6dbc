"""What a translating task gives fairseq-generate and fairseq-interactive, so that they read and write raw text."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from fairseq import checkpoint_utils, utils
from torch import Tensor

from ..data.batches import Batch, Split
from ..data.document_batches import DocumentPairs
from ..data.pairs import Side, TranslationPairs
from ..errors import UserError
from ..formats.memories import MemoryTables
from ..inference.backend import DocumentMemory, SearchSettings
from ..inference.directions import Direction, open_direction
from ..inference.pipeline import translate_sentences
from ..inference.preprocessing import Sentence, preprocess
from ..inference.results import TranslatedSentence
from ..models.fusion import TargetLanguageModel
from ..models.generator import FastGenerator, ProcessedSearch, RepeatBlocker
from ..models.hypotheses import FairseqHypothesis, certain
from ..models.networks import Network
from ..modules.output import TargetVocabulary
from ..modules.tensors import padded, shortened
from ..search.allowed_subwords import allowed_by_language
from ..search.step_processors import MAX_LEN_A, MAX_LEN_B, LengthLimits
from ..storage.checkpoints import read_checkpoint
from ..storage.model_record import TRANSLATOR
from ..storage.token_files import TokenList
from ..text.pipeline import TextPipeline
from ..text.tokenising.subwords import EOS, PAD, SLOT_COUNT
from .base import XlmTask
from .directions import GeneratingConfig, asked_direction, chosen_glossary, chosen_suffixes
from .fairseq_backend import FairseqBackend, select_rows
from .raw_sources import RawSources
from .scoring_options import complete_scoring, set_scoring_defaults
from .search_options import check_search

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 5  # of each kind


class SubwordCodec:
    """Our subwords in the form of fairseq's --bpe. It encodes only --constraints, since sources are read raw."""

    def __init__(self, pipeline: TextPipeline, language: str) -> None:
        self._pipeline = pipeline
        self._language = language

    def encode(self, text: str) -> str:
        return self._pipeline.to_pieces(self._pipeline.encode(text, self._language))

    def decode(self, pieces: str) -> str:
        return self._pipeline.from_pieces(pieces)


class GeneratingTask(XlmTask):
    """A task that translates. It sends each row of fairseq's batches through inference/pipeline.py."""

    kind = TRANSLATOR

    def __init__(self, cfg: GeneratingConfig) -> None:
        super().__init__(cfg)
        for language in filter(None, (cfg.source_lang, cfg.target_lang)):
            self.folder.language_index(language)
        self.memory_length = 0
        self._lines_read = 0
        self._warned: Counter[str] = Counter()
        self._raw_sources = RawSources(self.folder.pipeline)
        self._document = DocumentMemory()  # of what fairseq-interactive has read since the last blank line
        self._directions: dict[tuple[str, str], Direction] = {}

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Network:
        model = super().build_model(cfg, from_checkpoint)
        if model.record.aligned_encoder is not None:
            self._restrict_softmax(model)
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

    def _restrict_softmax(self, model: Network) -> None:
        """Restrict the softmax to the target language, since a word and its translation have nearly one embedding."""
        if self._allowed is None:
            raise UserError("A model with an aligned encoder knows no language from the other. Drop --all-subwords.")
        model.target_vocabularies.update(enumerate(map(TargetVocabulary.of, self._allowed)))

    def direction(self, source: str, target: str) -> Direction:
        """Return the direction between two languages, with the glossary and the conventions of the task's options."""
        if (source, target) in self._directions:
            return self._directions[source, target]
        direction = self._directions[source, target] = open_direction(
            self.folder,
            source,
            target,
            saved=self.glossaries(),
            glossary=chosen_glossary(self.cfg.glossary, self.cfg.no_glossary),
            suffixes=chosen_suffixes(self.cfg.suffixes),
            memories=MemoryTables(self.cfg.tm or None, self.folder.languages),
            keeps_literals=not self.cfg.translate_literals,
            has_aligned_encoder=self.record is not None and self.record.aligned_encoder is not None,
        )
        if (glossary := direction.glossary) is not None:
            overruled = f"; {glossary.overruled:,} more repeat an earlier term, and are not used"
            logger.info(f"glossary {source}-{target}: {len(glossary):,} terms{overruled if glossary.overruled else ''}")
        return direction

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
        """Return the tokens by which fairseq batches and prints the lines. What is translated is their raw text."""
        rows = []
        for line in lines:
            self._lines_read += 1
            name = f"line {self._lines_read}"
            ids = self.folder.pipeline.encode(line, self.cfg.source_lang, as_source=True)
            if len(ids) >= self.most_tokens:
                logger.warning(
                    f"{name} has {len(ids):,} subwords, and only the first "
                    f"{self.most_tokens - 1} are translated. Split it into sentences."
                )
            tokens = shortened(np.array([*ids, EOS]), self.most_tokens)
            self._raw_sources.expect(tokens.tolist(), name, line)
            rows.append(torch.from_numpy(tokens))
        return rows, [len(row) for row in rows]

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], constraints: Tensor | None = None
    ) -> Split:
        source = Side(self.folder.language_index(self.cfg.source_lang), TokenList([t.tolist() for t in src_tokens]))
        target = Side(self.folder.language_index(self.cfg.target_lang), None)
        pairs = TranslationPairs("input", (source, target), self.most_tokens, training=False)
        pairs.constraints = constraints
        if not self.memory_length:
            return Split([pairs])
        return Split([DocumentPairs(pairs, np.zeros(pairs.sentences, dtype=bool))])  # which keeps them in order

    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        """Build the fast generator or fairseq's own. Both run our step processors."""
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
        if (strategy := getattr(generator, "search", None)) is not None:
            limits = LengthLimits(generator.min_len, generator.max_len_a, generator.max_len_b, generator.max_len - 1)
            del generator.search  # torch lets only a module take the place of another
            generator.search = ProcessedSearch(strategy, models, limits)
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
    def _allowed(self) -> Tensor | None:
        return None if self.cfg.all_subwords else allowed_by_language(self.folder)

    def allowed(self, language: int) -> Tensor | None:
        """Return the mask of the subwords that a translation into a language may use, or None if it may use all."""
        return None if self._allowed is None else self._allowed[language]

    def end_document(self) -> None:
        """Forget the sentences that have been translated so far."""
        self._document = DocumentMemory()

    def inference_step(
        self,
        generator: Any,
        models: Sequence[Any],
        sample: Batch,
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[FairseqHypothesis]]:
        """Return the hypotheses for each row, best first. Their tokens spell the finished text."""
        named = self.preprocess_batch(sample)
        for name, sentence in named:
            self._warn_about(name, sentence)
        if not hasattr(generator, "search"):  # --score-reference
            results = self._scored_references(generator, models, sample)
        else:
            sentences = [sentence for _, sentence in named]
            rows = [row for row, sentence in enumerate(sentences) if sentence.needs_model]
            steering = select_rows(prefix_tokens, rows), select_rows(constraints, rows)
            backend = FairseqBackend(self, generator, models, self._allowed, *steering)
            results, shown = [], sample["net_input"]["src_tokens"]
            for sentence, found, source in zip(sentences, self.translate(sentences, backend), shown, strict=True):
                if sentence.needs_model:
                    results.append(
                        [backend.to_fairseq(*one, source) for one in zip(found.texts, found.targets, strict=True)]
                    )
                else:  # Scripts count on --nbest lines for each sentence.
                    ids = self.folder.pipeline.split(found.texts[0], sentence.direction.target)
                    results.append([certain(ids) for _ in range(generator.nbest or 1)])
        if "references" in sample:
            # fairseq-generate goes on to print and score the decoded target, which must be the whole raw reference.
            subwords = self.folder.pipeline.subwords
            sample["target"] = padded([np.array([*subwords.split(text), EOS]) for text in sample["references"]])
        return results

    def preprocess_batch(self, sample: Batch) -> list[tuple[str, Sentence]]:
        """Preprocess the raw text of a batch's sources. Each comes with the name that messages give it."""
        given = sample["net_input"]
        if "src_language" in given:
            source, target = (self.folder.languages[given[side]] for side in ("src_language", "tgt_language"))
        else:  # fairseq-interactive passes on nothing but tokens
            source, target = self.cfg.source_lang, self.cfg.target_lang
        direction = self.direction(source, target)
        return [(name, preprocess(segment, direction)) for name, segment in self._raw_sources.segments(sample)]

    def translate(self, sentences: Sequence[Sentence], backend: FairseqBackend) -> list[TranslatedSentence]:
        """Send a batch's sentences through the rest of the pipeline. The backend's generator has its own settings."""
        stand_alone = all(sentence.segment.opens_document for sentence in sentences)
        return translate_sentences(sentences, backend, SearchSettings(), None if stand_alone else self._document)

    def _warn_about(self, name: str, sentence: Sentence) -> None:
        """Log a warning if the model does not know a sentence's script, or has too few slots for it."""
        if sentence.is_remembered:
            return
        warnings = {}
        if fault := sentence.direction.script_fault(sentence.normalized, not sentence.needs_model):
            warnings["script"] = f"{name} is {fault}"
        if (count := len(sentence.spans)) > SLOT_COUNT:
            warnings["slots"] = f"A line has {count} terms and numbers, and only {SLOT_COUNT} are protected. Split it."
        for kind, message in warnings.items():
            self._warned[kind] += 1
            if self._warned[kind] <= _MOST_WARNINGS:
                logger.warning(
                    message + " No more warnings of this kind follow." * (self._warned[kind] == _MOST_WARNINGS)
                )

    def _scored_references(self, scorer: Any, models: Sequence[Any], sample: Batch) -> list[list[FairseqHypothesis]]:
        """Score the references as training does, with no slots and with every subword allowed."""
        results = super().inference_step(scorer, models, sample)
        if scorer.compute_alignment == "soft":  # fairseq's scorer makes only hard ones
            sources, targets = sample["net_input"]["src_tokens"], sample["target"]
            for (found,), source, target in zip(results, sources, targets, strict=True):
                found["alignment"] = utils.extract_soft_alignment(found["attention"], source, target, PAD, EOS)
        return results
