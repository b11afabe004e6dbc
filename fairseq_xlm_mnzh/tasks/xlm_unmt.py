"""xlm_unmt: denoising and online back-translation of monolingual text, with whatever pairs there are if asked."""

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

from ..aligned.noise import MeaningNoise, WordNoise
from ..data.batches import Batch, BatchSource, MixedSplit
from ..data.noise import Noise, Slotting
from ..data.pairs import Change, Side, TranslationPairs
from ..data.schedules import Schedule
from ..data.words import WordCutter
from ..errors import UserError
from ..models.config import option
from ..modules.tensors import padded, shortened
from ..scoring.collapse import is_copy, is_in_wrong_script
from ..search.beams import SearchOptions
from ..search.fast import FastSearch
from ..storage import training_history
from ..storage.prepared_folder import Corpus, PreparedFolder, View
from ..storage.token_files import TokenStore
from ..text.tokenising.subwords import EOS, FIRST_TEXT_ID
from .aligned import flag, noise_range, refuse_without_states
from .switching import SwitchingOptions, build_switchers
from .validation.text_scores import ValidationScores
from .xlm_translation import TranslationConfig, XlmTranslationTask

logger = logging.getLogger(__name__)

DENOISING, BACK_TRANSLATION, PARALLEL = "denoising", "back_translation", "parallel"
_USES = {  # what each term reads files as
    DENOISING: {training_history.DENOISED, training_history.DICTIONARY},
    BACK_TRANSLATION: {training_history.BACK_TRANSLATED_ONLINE},
    PARALLEL: {training_history.PAIRS, training_history.SLOT_EXAMPLES, training_history.BACK_TRANSLATED},
}
_SHARES_FOR_STATES = ("reorder", "word_repeat", "context_noise", "word_swap")
_LENGTH_FACTOR, _LENGTH_MARGIN = 1.3, 5
_CHANCE_BLEU = 2  # fluent sentences of the right kind reach about half of this, whatever they say


@dataclass
class UnsupervisedConfig(SwitchingOptions, TranslationConfig):
    """The options of xlm_unmt."""

    denoising_weight: str = option("0:1,100000:0.1,300000:0", "a weight, or UPDATE:WEIGHT points joined by lines")
    back_translation_weight: str = option("1", "the same, for online back-translation")
    parallel_weight: str = option("0", "the same, for the training pairs")
    word_shuffle: float = option(3.0, "denoising sorts words by their place plus a random number up to this")
    word_drop: float = option(0.1, "the share of words that denoising drops")
    word_mask: float = option(0.1, "the share of words that denoising masks")
    slot_chance: float = option(0.05, "the share of monolingual sentences that get slots, which carry glossary terms")
    with_pair_text: bool = option(False, "add each language's side of the pairs to its monolingual files")
    state_noise: str = option("0.3:1", "with --aligned-states, the length of denoising's noise: a number or LEAST:MOST")
    reorder: float = option(0.9, "with it, the share of denoised sentences that take the other language's order")
    word_repeat: float = option(0.05, "with it, the share of words that denoising repeats")
    context_noise: float = option(1.0, "with it, the most of its context that denoising takes out of a word's state")
    word_swap: float = option(0.4, "with it, the share of words that denoising moves towards a similar word")


@register_task("xlm_unmt", dataclass=UnsupervisedConfig)
class XlmUnsupervisedTask(XlmTranslationTask):
    """Trains a translator by denoising, by online back-translation and, if asked, on pairs.

    An update has a batch for each of these terms whose weight is not zero.
    """

    def __init__(self, cfg: UnsupervisedConfig) -> None:
        super().__init__(cfg)
        self._schedules = {
            term: Schedule(getattr(cfg, f"{term}_weight"), f"--{term}-weight".replace("_", "-"))
            for term in (DENOISING, BACK_TRANSLATION, PARALLEL)
        }
        if len(self.languages) < 2:
            raise UserError("Translation needs two languages. Prepare the data with both, and check --langs.")
        if cfg.word_shuffle < 0 or not all(0 <= x <= 1 for x in (cfg.word_drop, cfg.word_mask, cfg.slot_chance)):
            raise UserError("--word-shuffle must be 0 or more, and --word-drop, --word-mask and --slot-chance 0 to 1.")
        refuse_without_states(cfg, UnsupervisedConfig, ["state_noise", *_SHARES_FOR_STATES])
        for name in _SHARES_FOR_STATES:
            if not 0 <= getattr(cfg, name) <= 1:
                raise UserError(f"{flag(name)} must lie between 0 and 1.")
        self._has_pairs = bool(self.directions)
        self.directions = [list(pair) for pair in self._asked.values()]
        # An aligned encoder needs no back-translation, and then has no use for the round trips that validate it.
        self._is_plain_denoising = bool(cfg.aligned_states) and not self._schedules[BACK_TRANSLATION].is_used
        self._back = {f"back-{other}-{own}": (own, other) for own, other in self.directions}
        self._round_trips = ValidationScores(
            {name: own for name, (own, _) in self._back.items()}, {"round_trip": "chrf"}
        )
        self._length_factors: dict[tuple[int, int], float] = {}
        self.stage_log.unread_uses.update(*_USES.values())

    @classmethod
    def complete_arguments(cls, args: Namespace) -> None:
        super().complete_arguments(args)
        if hasattr(args, "max_update"):
            is_plain_denoising = args.aligned_states and args.back_translation_weight == "0"
            if (args.source_lang or args.target_lang) and not is_plain_denoising:
                raise UserError("Back-translation trains both directions. Drop -s and -t; --langs chooses languages.")
            if args.ddp_backend in ("pytorch_ddp", "c10d"):  # it would share gradients after each term
                args.ddp_backend = "legacy_ddp"

    @classmethod
    def default_best_metric(cls, args: Namespace) -> str:
        folder = PreparedFolder(args.data)
        has_pairs = any(folder.parallel("valid", *pair) for pair in itertools.combinations(folder.languages, 2))
        return "bleu" if has_pairs and not args.no_eval_bleu else "round_trip"

    # Data.

    def _corpora(self, split: str, language: str) -> list[Corpus]:
        return self.folder.monolingual(split, language, self.cfg.with_pair_text and split == "train")

    def _text(self, split: str, language: str, view: View = "source") -> TokenStore:
        return self.store(self._corpora(split, language), split, language, view)

    def _to_itself(self, name: str, split: str, language: str, training: bool) -> TranslationPairs:
        index = self.folder.language_index(language)
        source, target = (Side(index, self._text(split, language, view)) for view in ("source", "target"))
        return TranslationPairs(name, (source, target), self.most_tokens, training)

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        if training or self.cfg.source_lang:  # only translating takes -s
            return super().sources(split, training)
        sources = [] if self.cfg.no_eval_bleu else list(super().sources(split, training))
        if sources and self._is_plain_denoising:
            return sources
        having = {name: own for name, (own, _) in self._back.items() if self.folder.monolingual(split, own)}
        return sources + [self._to_itself(name, split, own, training) for name, own in having.items()]

    def training_split(self, split: str) -> MixedSplit:
        cfg, cutter = self.cfg, WordCutter(self.folder.pipeline.subwords.pieces)
        switchers = build_switchers(
            cfg, self.folder, self.languages, lambda code: self._text(split, code), self.stage_log
        )
        for use, language in itertools.product(
            (training_history.DENOISED, training_history.BACK_TRANSLATED_ONLINE), self.languages
        ):
            self.stage_log.note_corpora(use, self._corpora(split, language), split, [language])
        back = [self._to_itself(name, split, own, True) for name, (own, _) in self._back.items()]
        noisy = [self._to_itself(f"noisy-{language}", split, language, True) for language in self.languages]
        for source in back + noisy:
            source.changes = (Slotting(cutter, cfg.slot_chance),)
        noise = Noise(cutter, cfg.word_shuffle, cfg.word_drop, cfg.word_mask)
        for language, source in zip(self.languages, noisy, strict=True):
            source.changes += (replace(noise, switcher=switchers.get(language)), *self.training_changes)
        lengths = {source.sides[0].language: source.mean_length for source in noisy}
        self._length_factors = {(a, b): max(1, lengths[b] / lengths[a]) for a, b in itertools.permutations(lengths, 2)}

        terms: dict[str, Sequence[BatchSource]] = {BACK_TRANSLATION: back, DENOISING: noisy}
        if self.state_batches is not None:
            terms[DENOISING] = self._noisy_states(noisy)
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

    def _noisy_states(self, texts: Sequence[TranslationPairs]) -> list[BatchSource]:
        """Return what an aligned encoder denoises, which is the text of the languages that are to be written."""
        assert self.state_batches is not None
        cfg, sources = self.cfg, []
        blur = noise_range(cfg, "state_noise")
        noise = WordNoise(blur, cfg.reorder, cfg.word_shuffle, cfg.word_drop, cfg.word_mask, cfg.word_repeat)
        meaning_noise = MeaningNoise(self.state_batches.store.table(), cfg.context_noise, cfg.word_swap)
        for language, text in zip(self.languages, texts, strict=True):
            if any(language == target for _, target in self.directions):
                sources.append(self.state_batches.of(text, noise))
                sources[-1].term_chance, sources[-1].meaning_noise = cfg.slot_chance, meaning_noise
        return list(sources)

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
                    batch = self._back_translated(batch, model.eval(), self.training_changes, update_num)
                batch = {**batch, "weight": weights[term]}
                loss, size, output = super().train_step(batch, model, criterion, optimizer, update_num, ignore_grad)
                total.update(output)
                scored += size
        return loss, scored, dict(total)

    def _back_translated(self, batch: Batch, model: Any, changes: Sequence[Change] = (), update: int = 0) -> Batch:
        """Return the batch with each source replaced by its translation under the current weights."""
        given, (_, other) = batch["net_input"], self._back[batch["group"]]
        languages = given["src_language"], self.folder.language_index(other)
        factor = _LENGTH_FACTOR * self._length_factors.get(languages, 1)
        options = SearchOptions(beam=1, max_len_a=factor, max_len_b=_LENGTH_MARGIN)
        found = FastSearch([model.stacks])(given["src_tokens"], languages, self.allowed(languages[1]), options)
        sources = []
        for row, (best,) in zip(batch["id"].tolist(), found, strict=True):
            ids, rng = self._as_source(best.tokens, other)[:-1].tolist(), random.Random(update << 32 | row)
            for change in changes:
                ids, _ = change(ids, [], rng)
            sources.append(shortened(np.array([*ids, EOS]), self.most_tokens))
        translated = {"src_tokens": padded(sources).to(given["src_tokens"].device), "src_language": languages[1]}
        return {**batch, "net_input": {**given, **translated}}

    def _as_source(self, tokens: np.ndarray, language: str) -> np.ndarray:
        pipeline = self.folder.pipeline
        if not pipeline.has_source_view(language) or (tokens[:-1] < FIRST_TEXT_ID).any():
            return tokens
        return np.array([*pipeline.encode(pipeline.decode(tokens.tolist()), language, as_source=True), EOS])

    def valid_step(self, sample: Batch, model: Any, criterion: Any) -> tuple[Tensor, int, dict[str, Any]]:
        """Validate pairs as xlm_translation does, and monolingual text by translating it there and back."""
        if (name := sample["group"]) not in self._back:
            loss, size, output = super().valid_step(sample, model, criterion)
            return loss, size, self._round_trips.blank() | output
        (own, other), pipeline = self._back[name], self.folder.pipeline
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
        return loss, size, self.scores.blank() | self._round_trips.logging_output(name, returned, originals) | output

    def post_validate(self, model: Any, figures: Mapping[str, Any], meters: Any) -> None:
        super().post_validate(model, figures, meters)
        if figures.get("bleu", _CHANCE_BLEU) < _CHANCE_BLEU:
            logger.warning(
                f"BLEU is {figures['bleu']:.1f}: however fluent the output is, it does not translate the input. "
                "That is normal early on. If it lasts, nothing ties the languages together: add pairs or --code-switch."
            )

    def logged_figures(self, groups: Sequence[str]) -> list[str]:
        trips = [name for name in groups if name in self._back]
        pairs = [name for name in groups if name not in self._back]
        figures = [
            "loss",
            "ppl",
            "round_trip",
            *(f"{figure}_{name}" for name in trips for figure in ("ppl", "round_trip")),
        ]
        if pairs:
            figures += super().logged_figures(pairs)
        return list(dict.fromkeys(figures))

    def log_validation(self, groups: Sequence[str]) -> None:
        trips = [name for name in groups if name in self._back]
        self.scores.log([name for name in groups if name not in self._back])
        self._round_trips.log(trips)
        self.signals.log(list(dict.fromkeys("-".join(self._back.get(name, [name])) for name in groups)))
