"""Defines --task xlm_unmt: unsupervised translation, by denoising and online back-translation of monolingual text."""

import itertools
import logging
import random
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from fairseq.tasks import register_task
from torch import Tensor

from ..aligned.batches import StatePairs
from ..aligned.options import AlignedDenoisingOptions, check_options, denoising_noise
from ..config_fields import option
from ..data.batches import Batch, BatchSource, MixedSplit
from ..data.noise import DenoisingNoise, SlotInsertion
from ..data.pairs import PairTransform, TranslationPairs
from ..data.schedules import Schedule
from ..data.words import WordGrouper
from ..errors import UserError
from ..modules.tensors import padded, shortened
from ..scoring.collapse import is_copy, is_in_wrong_script
from ..search.beam_search import FastSearch, SearchOptions
from ..storage import training_history
from ..storage.prepared_folder import PreparedFolder
from ..text.tokenising.subwords import EOS, FIRST_TEXT_ID
from .switching import CodeSwitchingOptions, build_switchers
from .validation.text_scores import ValidationScores
from .xlm_translation import XlmTranslationConfig, XlmTranslationTask

logger = logging.getLogger(__name__)

DENOISING, BACK_TRANSLATION, PARALLEL = "denoising", "back_translation", "parallel"
_USES = {  # how the model's card describes the files that each term reads
    DENOISING: {training_history.DENOISED, training_history.DICTIONARY},
    BACK_TRANSLATION: {training_history.BACK_TRANSLATED_ONLINE},
    PARALLEL: {training_history.PAIRS, training_history.SLOT_EXAMPLES, training_history.BACK_TRANSLATED},
}
_LENGTH_FACTOR, _LENGTH_MARGIN = 1.3, 5  # XLM limits a back-translation to 1.3 × its source's length + 5
_CHANCE_BLEU = 2  # fluent sentences of the right kind reach about half of this, whatever they say


@dataclass
class XlmUnmtConfig(AlignedDenoisingOptions, CodeSwitchingOptions, XlmTranslationConfig):
    """The options of xlm_unmt."""

    denoising_weight: str = option(
        "0:1,100000:0.1,300000:0", "the weight of the denoising loss: a number, or UPDATE:WEIGHT points to interpolate"
    )
    back_translation_weight: str = option(
        "1", "the weight of the online back-translation loss: a number, or UPDATE:WEIGHT points to interpolate"
    )
    parallel_weight: str = option(
        "0", "the weight of the supervised loss on the training pairs: a number, or UPDATE:WEIGHT points to interpolate"
    )
    word_shuffle: float = option(3.0, "denoising sorts words by their index plus a random number up to this")
    word_drop: float = option(0.1, "the share of words that denoising drops")
    word_mask: float = option(0.1, "the share of words that denoising masks")
    slot_chance: float = option(
        0.05, "the share of monolingual sentences in which words become slots, the placeholders for glossary terms"
    )
    with_pair_text: bool = option(False, "also read each side of the training pairs as monolingual text")


@register_task("xlm_unmt", dataclass=XlmUnmtConfig)
class XlmUnmtTask(XlmTranslationTask):
    """Trains a translator by denoising, by online back-translation and, if asked, on pairs.

    An update has a batch for each of these terms whose weight is not zero.
    """

    def __init__(self, cfg: XlmUnmtConfig) -> None:
        super().__init__(cfg)
        self._schedules = {
            term: Schedule(getattr(cfg, f"{term}_weight"), f"--{term}-weight".replace("_", "-"))
            for term in (DENOISING, BACK_TRANSLATION, PARALLEL)
        }
        if len(self.languages) < 2:
            raise UserError("Translation needs two languages. Prepare the data with both, and check --langs.")
        if cfg.word_shuffle < 0 or not all(0 <= x <= 1 for x in (cfg.word_drop, cfg.word_mask, cfg.slot_chance)):
            raise UserError("--word-shuffle must be 0 or more, and --word-drop, --word-mask and --slot-chance 0 to 1.")
        check_options(cfg, AlignedDenoisingOptions)
        self._has_pairs = bool(self.directions)
        self.directions = [list(pair) for pair in self._requested.values()]
        # An aligned encoder needs no back-translation, and then has no use for the round trips that validate it.
        self._only_denoises = bool(cfg.aligned_states) and not self._schedules[BACK_TRANSLATION].is_used
        # Each round trip has the language of its text, and the language that it passes through.
        self._trips = {f"back-{other}-{own}": (own, other) for own, other in self.directions}
        self._trip_scores = ValidationScores(
            {name: own for name, (own, _) in self._trips.items()}, {"round_trip": "chrf"}
        )
        self._length_factors: dict[tuple[int, int], float] = {}
        self.stage_log.unread_uses.update(*_USES.values())

    @classmethod
    def complete_arguments(cls, args: Namespace) -> None:
        super().complete_arguments(args)
        if hasattr(args, "max_update"):
            only_denoises = args.aligned_states and args.back_translation_weight == "0"
            if (args.source_lang or args.target_lang) and not only_denoises:
                raise UserError("Back-translation trains both directions. Drop -s and -t; --langs chooses languages.")
            if args.ddp_backend in ("pytorch_ddp", "c10d"):  # it would share gradients after each term
                args.ddp_backend = "legacy_ddp"

    @classmethod
    def default_best_metric(cls, args: Namespace) -> str:
        folder = PreparedFolder(args.data)
        has_pairs = any(folder.parallel("valid", *pair) for pair in itertools.combinations(folder.languages, 2))
        return "bleu" if has_pairs and not args.no_eval_bleu else "round_trip"

    # Data.

    def _autoencoding_pairs(self, name: str, split: str, language: str, training: bool) -> TranslationPairs:
        """Pair each monolingual sentence with itself. Noise or back-translation later replaces the source."""
        corpora = self.monolingual(split, language)
        sides = self.side(corpora, split, language, "source"), self.side(corpora, split, language, "target")
        return TranslationPairs(name, sides, self.most_tokens, training)

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        if training or self.cfg.source_lang:  # only translating takes -s
            return super().sources(split, training)
        sources = [] if self.cfg.no_eval_bleu else list(super().sources(split, training))
        if sources and self._only_denoises:
            return sources
        having = {name: own for name, (own, _) in self._trips.items() if self.folder.monolingual(split, own)}
        return sources + [self._autoencoding_pairs(name, split, own, training) for name, own in having.items()]

    def training_split(self, split: str) -> MixedSplit:
        """Return a split that gives each update one batch for every term of the loss that is ever used."""
        cfg, grouper = self.cfg, WordGrouper(self.folder.pipeline.subwords.pieces)
        switchers = build_switchers(self, split)
        for use in (training_history.DENOISED, training_history.BACK_TRANSLATED_ONLINE):
            for language in self.languages:
                self.stage_log.note_corpora(use, self.monolingual(split, language), split, [language])
        back = [self._autoencoding_pairs(name, split, own, True) for name, (own, _) in self._trips.items()]
        noisy = [self._autoencoding_pairs(f"noisy-{language}", split, language, True) for language in self.languages]
        for source in back + noisy:
            source.transforms = (SlotInsertion(grouper, cfg.slot_chance),)
        noise = DenoisingNoise(grouper, cfg.word_shuffle, cfg.word_drop, cfg.word_mask)
        for language, source in zip(self.languages, noisy, strict=True):
            source.transforms += (replace(noise, switcher=switchers.get(language)), *self.training_transforms)
        lengths = {source.sides[0].language: source.mean_length for source in noisy}
        self._length_factors = {(a, b): max(1, lengths[b] / lengths[a]) for a, b in itertools.permutations(lengths, 2)}

        terms: dict[str, Sequence[BatchSource]] = {BACK_TRANSLATION: back, DENOISING: noisy}
        if self.state_store:
            # An aligned encoder needs to denoise only the languages that are to be written.
            written, noises = {target for _, target in self.directions}, denoising_noise(cfg, self.state_store)
            terms[DENOISING] = [
                StatePairs(text, self.state_store, *noises, term_chance=cfg.slot_chance)
                for language, text in zip(self.languages, noisy, strict=True)
                if language in written
            ]
        if self._schedules[PARALLEL].is_used:
            if not self._has_pairs:
                raise UserError(
                    f"{cfg.data} has no training pairs. Prepare it with --train, or drop --parallel-weight."
                )
            terms[PARALLEL] = self.sources(split, True)
        used = {term: self.sampled(term, sources) for term, sources in terms.items() if self._schedules[term].is_used}
        if not used:
            raise UserError("Every weight is zero. Raise --back-translation-weight.")
        return MixedSplit(used)

    # Steps.

    def train_step(
        self, sample: Batch, model: Any, criterion: Any, optimizer: Any, update_num: int, ignore_grad: bool = False
    ) -> tuple[Tensor, int, dict[str, Any]]:
        weights = {term: self._schedules[term](update_num) for term in sample}
        if not any(weights.values()):
            raise UserError(f"Every weight is zero at update {update_num:,}. Lower --max-update, or raise a weight.")
        total: Counter[str] = Counter()
        scored = 0
        for term, batch in sample.items():
            if weights[term]:
                self.stage_log.unread_uses -= _USES[term]
                if term == BACK_TRANSLATION:
                    batch = self._back_translated(batch, model.eval(), self.training_transforms, update_num)
                batch = {**batch, "weight": weights[term]}
                loss, size, output = super().train_step(batch, model, criterion, optimizer, update_num, ignore_grad)
                total.update(output)
                scored += size
        return loss, scored, dict(total)

    def _back_translated(
        self, batch: Batch, model: Any, transforms: Sequence[PairTransform] = (), update: int = 0
    ) -> Batch:
        """Return the batch with each source replaced by its translation under the current weights."""
        given, (_, other) = batch["net_input"], self._trips[batch["group"]]
        languages = given["src_language"], self.folder.language_index(other)
        factor = _LENGTH_FACTOR * self._length_factors.get(languages, 1)
        options = SearchOptions(beam=1, max_len_a=factor, max_len_b=_LENGTH_MARGIN)
        found = FastSearch([model.stacks])(given["src_tokens"], languages, self.allowed(languages[1]), options)
        sources = []
        for row, (best,) in zip(batch["id"].tolist(), found, strict=True):
            ids, rng = self._as_source(best.tokens, other)[:-1].tolist(), random.Random(update << 32 | row)
            for transform in transforms:
                ids, _ = transform(ids, [], rng)
            sources.append(shortened(np.array([*ids, EOS]), self.most_tokens))
        translated = {"src_tokens": padded(sources).to(given["src_tokens"].device), "src_language": languages[1]}
        return {**batch, "net_input": {**given, **translated}}

    def _as_source(self, tokens: np.ndarray, language: str) -> np.ndarray:
        """Encode a translation again if the encoder reads its language in other subwords than the decoder writes."""
        pipeline = self.folder.pipeline
        if not pipeline.has_source_view(language) or (tokens[:-1] < FIRST_TEXT_ID).any():
            return tokens
        return np.array([*pipeline.encode(pipeline.decode(tokens.tolist()), language, as_source=True), EOS])

    def valid_step(self, sample: Batch, model: Any, criterion: Any) -> tuple[Tensor, int, dict[str, Any]]:
        """Validate pairs as xlm_translation does, and monolingual text by translating it there and back."""
        if (name := sample["group"]) not in self._trips:
            loss, size, output = super().valid_step(sample, model, criterion)
            return loss, size, self._trip_scores.blank() | output
        (own, other), pipeline = self._trips[name], self.folder.pipeline
        back = self._back_translated(sample, model.eval())
        loss, size, output = self.valid_loss(back, model, criterion)
        given = back["net_input"]
        languages = given["src_language"], given["tgt_language"]
        found = FastSearch([model.stacks])(
            given["src_tokens"], languages, self.allowed(languages[1]), SearchOptions(beam=1)
        )
        originals = list(map(pipeline.decode, sample["target"].tolist()))
        there = list(map(pipeline.decode, given["src_tokens"].tolist()))
        returned = []
        for original, translation, (best,) in zip(originals, there, found, strict=True):
            # A copy comes back perfectly, so it counts as nothing.
            is_untranslated = is_copy(original, translation) or is_in_wrong_script(
                translation, pipeline.languages[other]
            )
            returned.append("" if is_untranslated else pipeline.decode(best.tokens))
        output |= self.signals.logging_output(f"{own}-{other}", originals, there)
        return loss, size, self.scores.blank() | self._trip_scores.logging_output(name, returned, originals) | output

    def post_validate(self, model: Any, metrics: Mapping[str, Any], meters: Any) -> None:
        super().post_validate(model, metrics, meters)
        if metrics.get("bleu", _CHANCE_BLEU) < _CHANCE_BLEU:
            logger.warning(
                f"BLEU is {metrics['bleu']:.1f}: however fluent the output is, it does not translate the input. "
                "That is normal early on. If it lasts, nothing ties the languages together: add pairs or --code-switch."
            )

    def logged_metrics(self, groups: Sequence[str]) -> list[str]:
        trips = [name for name in groups if name in self._trips]
        pairs = [name for name in groups if name not in self._trips]
        metrics = [
            "loss",
            "ppl",
            "round_trip",
            *(f"{metric}_{name}" for name in trips for metric in ("ppl", "round_trip")),
        ]
        if pairs:
            metrics += super().logged_metrics(pairs)
        return list(dict.fromkeys(metrics))

    def log_validation(self, groups: Sequence[str]) -> None:
        trips = [name for name in groups if name in self._trips]
        self.scores.log([name for name in groups if name not in self._trips])
        self._trip_scores.log(trips)
        self.signals.log(list(dict.fromkeys("-".join(self._trips.get(name, [name])) for name in groups)))
