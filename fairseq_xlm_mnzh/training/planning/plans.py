"""Chooses the stages of mnzh train, and shares the time between them. There is a function for each kind of start.

The thresholds follow the measurements in docs/training.md.
"""

from typing import NamedTuple

from ...models.config import SIZES
from ...storage.model_record import ModelRecord
from .corpus_sizes import MOST_SENTENCE_TOKENS, EncodedSizes, ParallelSizes
from .machine import EncoderSpeed, Machine
from .plan import Argv, Plan
from .planner import MOST_BATCH_TOKENS, Planner, Rules
from .shapes import SHAPES, Shape

LEAST_TRAINING_SECONDS = 10
_USABLE_TIME = 0.99
_VALIDATION_BATCH_TOKENS = 3000
_GREEDY_COST, _BEAM_COST = 3, 6  # generating a token costs as much as training on so many

_FROM_SCRATCH = Rules(
    fewest_batch_tokens=600, batch_step=50, most_passes=1000, fewest_validations=4, averages_checkpoints=True
)
_TOKENS_PER_WEIGHT = 2.5  # a model that would read fewer loses to a smaller one
_PASSES_FOR_PRETRAINING, _PASSES_FOR_R_DROP, _PASSES_FOR_ONLINE_BACK_TRANSLATION = 20, 30, 150
_UPDATES_FOR_R_DROP = 7000  # R-Drop halves the updates, and with fewer than this a model is left half-trained
_PRETRAINING_SHARE = 0.2  # TLM gets this share of the time for training
_IN_DOMAIN_SHARE = 0.4  # the last stage gets this share of the translator's time, if the domains are mixed
_MIXED_BELOW = 0.8  # the domains are mixed if the effective size in the domain is below this share of the corpus
_ONLINE_BACK_TRANSLATION_COST = 3  # such an update costs as much as so many plain ones

_FEWEST_ADAPTING_UPDATES = 300  # even a small corpus gets these, since new subwords need them
_ADAPTING_LR_FACTOR, _HIGHEST_ADAPTING_LR = 4 / 3, 5e-3  # a short run gains from a higher rate than the usual one
_ALIGNED_ADAPTING_LR = 1e-3  # a higher one would make a model forget the words that it learned from monolingual text

_ON_ALIGNED_ENCODER = Rules(
    batch_step=50,
    wanted_batches=20_000,
    dropouts=((0, 0.0), (4, 0.1), (15, 0.2), (40, 0.3)),
    updates_per_warmup_update=25,
    most_validations=20,
)
STATES_SHARE = 0.4  # storing the encoder's states may take this share of the time
_LEAST_STORED_SHARE = 0.001  # every file gets states for this share of its sentences
_ALIGNED_TOKENS_PER_WEIGHT = 0.35  # it is low since the model starts in the encoder's space
_PASSES_FOR_OFFLINE_BACK_TRANSLATION = 6  # with fewer, the text has more left to teach than its translations would
_FIRST_SHARE, _BACK_SHARE = 0.4, 0.2  # the shares of the time for the first translator and for back-translating
_TABLE_RATE = 0.15  # the token table learns at this share of the rate, so that it stays near the encoder's space
# The encoder's layers, the decoder's layers, the width and the rate. The public encoder does most of the reading.
_ALIGNED_SIZES = [(1, 2, 256, 3e-3), (1, 3, 256, 3e-3), (2, 3, 384, 3e-3), (2, 6, 512, 1.5e-3)]
_HEAD_WIDTH = 64


class _Budget(NamedTuple):
    """What a time buys when one shape is trained from scratch. The speed and the passes are those of plain updates."""

    seconds: float  # the time that is left for training
    speed: float
    batch: int
    update_freq: int
    passes: float
    back_translates: bool
    copies: int  # 2 with R-Drop, which runs each sentence twice, and otherwise 1


def plan_from_scratch(sizes: ParallelSizes, machine: Machine, seconds: float) -> Plan:
    """Plan a new translator that can be trained, tuned and scored in `seconds`.

    The stage `tlm` pretrains, if there is time. `general` trains on all the pairs, if some of them are unlike the
    validation set. `mt` always comes last.
    """
    planner = Planner(_FROM_SCRATCH, machine, sizes.vocabulary, sizes.longest, sizes.valid)
    shape = _largest_shape(planner, sizes, seconds)
    budget = _budget(planner, sizes, shape, seconds)
    seconds, parts = max(budget.seconds, LEAST_TRAINING_SECONDS), budget.update_freq
    pretrains, is_mixed = budget.passes >= _PASSES_FOR_PRETRAINING, sizes.in_domain < _MIXED_BELOW * sizes.train
    translator_share = 1 - _PRETRAINING_SHARE if pretrains else 1
    passes = translator_share * max(0, budget.passes) / budget.copies
    dropout = planner.dropout(passes)

    def updates(share: float, cost: int) -> float:
        return share * seconds * budget.speed / (budget.batch * machine.devices * cost)

    def stage(share: float, cost: int, lr: float = shape.lr, warmup_share: float = 1) -> Argv:
        """Return the options of a stage with a `share` of the time, whose updates each `cost` so many plain ones."""
        warmup = warmup_share * planner.warmup(updates(share, cost), SIZES[shape.arch].warmup_updates)
        options: Argv = ["--arch", shape.arch]
        for stack in ("encoder", "decoder"):
            options += [f"--{stack}-layers", shape.layers, f"--{stack}-embed-dim", shape.width]
            options += [f"--{stack}-ffn-embed-dim", shape.feed_forward]
        options += ["--max-tokens", budget.batch // parts, "--max-tokens-valid", _VALIDATION_BATCH_TOKENS // parts]
        options += ["--update-freq", parts] if parts > 1 else []
        return options + planner.schedule(
            share * seconds, updates(share, cost), share * seconds * budget.speed, lr, warmup
        )

    regularisation: Argv = ["--dropout", dropout, "--r-drop", 2 if budget.copies > 1 else 0]
    objective: Argv = ["--task", "xlm_translation"]
    cost = budget.copies
    if budget.back_translates:
        # Denoising gives way to back-translation between a quarter and a third of the translator's updates.
        cost = _ONLINE_BACK_TRANSLATION_COST
        start = max(4, round(updates(translator_share, cost) / 4))
        end = start * 4 // 3
        objective = ["--task", "xlm_unmt", "--parallel-weight", 1, "--denoising-weight", f"0:1,{start}:1,{end}:0"]
        objective += ["--back-translation-weight", f"0:0,{start}:0,{end}:1"]

    stages: dict[str, Argv] = {}
    if pretrains:
        masking: Argv = ["--mask-prob", 0.3, "--tokens-per-sample", 64, "--with-pair-text"]
        stages["tlm"] = stage(_PRETRAINING_SHARE, 1) + masking
    if is_mixed:
        # The rate falls in one straight line through both stages, so the second starts where the first ends.
        stages["general"] = stage(translator_share * (1 - _IN_DOMAIN_SHARE), cost) + regularisation + objective
        stages["general"] += ["--final-lr-share", _IN_DOMAIN_SHARE, "--corpus-weights", "valid:0.5"]
        stages["mt"] = stage(translator_share * _IN_DOMAIN_SHARE, budget.copies, _IN_DOMAIN_SHARE * shape.lr, 0.2)
        stages["mt"] += [*regularisation, "--corpus-weights", "valid:0.9"]
    else:
        stages["mt"] = stage(translator_share, cost) + regularisation + objective

    techniques = {
        "with R-Drop": budget.copies > 1,
        "after pretraining": pretrains,
        "with back-translation": budget.back_translates,
        "ending on the pairs most like the validation set": is_mixed,
    }
    sentences = [
        f"{shape.layers} + {shape.layers} layers of width {shape.width}, for {seconds / 60:.1f} minutes: "
        f"about {passes:.0f} passes over the pairs, at dropout {dropout}"
        + "".join(f", {name}" for name, is_used in techniques.items() if is_used),
        *_caveats(budget.seconds, parts),
    ]
    if sizes.pretraining_files and not pretrains:
        sentences.append(f"It will not use {', '.join(sizes.pretraining_files)}: there is too little time to pretrain")
    if sizes.unused_files:
        sentences.append(f"It will not use {', '.join(sizes.unused_files)}: no stage reads such text")
    return Plan(". ".join(sentences), stages)


def _largest_shape(planner: Planner, sizes: ParallelSizes, seconds: float) -> Shape:
    """Return the largest shape that the corpus can teach, the time can train and the GPU can hold, or the smallest."""
    chosen = SHAPES[0]
    for shape in SHAPES:
        budget = _budget(planner, sizes, shape, seconds)
        tokens_read = budget.seconds * budget.speed / budget.copies
        if sizes.train < shape.fewest_tokens or tokens_read < _TOKENS_PER_WEIGHT * shape.weights():
            break
        if not planner.fits(shape, 2 * max(planner.rules.fewest_batch_tokens, sizes.longest)):
            break
        chosen = shape
    return chosen


def _budget(planner: Planner, sizes: ParallelSizes, shape: Shape, seconds: float) -> _Budget:
    """Return what `seconds` buy for this shape, with its batch cut into as few parts as fit the machine."""
    devices = planner.machine.devices
    # The speed depends on the batch, so the batch is sized by the speed of the largest one.
    batch = planner.batch(planner.speed(shape, MOST_BATCH_TOKENS) * seconds, sizes.train)

    def in_parts(parts: int) -> _Budget:
        speed = planner.speed(shape, batch // parts)
        # This is for starting each command, choosing the checkpoint and its length penalty, and testing.
        finishing = 55 + 10 * sizes.directions + (7 * sizes.valid + 5 * sizes.test) * devices / speed
        training = min(_USABLE_TIME * seconds - finishing, planner.rules.most_passes * sizes.train / speed)
        # Training reads all the pairs at first, and mostly those in the domain at the end.
        passes = training * speed / ((sizes.train + sizes.in_domain) / 2)
        has_text = sizes.monolingual * sizes.directions >= sizes.train
        back_translates = has_text and passes >= _PASSES_FOR_ONLINE_BACK_TRANSLATION
        r_drop = passes >= _PASSES_FOR_R_DROP and training * speed >= _UPDATES_FOR_R_DROP * batch * devices
        copies = 2 if r_drop and not back_translates else 1
        return _Budget(training, speed, batch, parts, passes, back_translates, copies)

    # Parts are slower, so they have no more need of R-Drop than the whole batch has.
    return in_parts(planner.update_freq(shape, batch, in_parts(1).copies))


class StartingModel(NamedTuple):
    """What a plan needs to know of the model that it adapts."""

    record: ModelRecord
    untrained_directions: int  # the model has so many that the new pairs do not train. They are scored all the same.
    loses_memory: bool  # it has a document memory, but the new pairs are not in documents
    encoder: EncoderSpeed | None = None  # the speed of its aligned encoder, if it has one


def plan_adaptation(start: StartingModel, sizes: ParallelSizes, machine: Machine, seconds: float) -> Plan:
    """Plan the fine-tuning of a model as the stage `mt`. A model on an aligned encoder first needs `states`."""
    planner = Planner(Rules(), machine, sizes.vocabulary, sizes.longest, sizes.valid)
    stack = max((own.shape for own in start.record.stacks.values()), key=lambda own: own.layers * own.embed_dim**2)
    nearest = min(SHAPES, key=lambda usual: abs(usual.width - stack.embed_dim))
    shape = nearest._replace(layers=stack.layers, width=stack.embed_dim, feed_forward=stack.ffn_embed_dim)
    lr, stored_share = min(_ADAPTING_LR_FACTOR * shape.lr, _HIGHEST_ADAPTING_LR), 1.0
    stages: dict[str, Argv] = {}
    options: Argv = []
    if encoder := start.encoder:
        both_sides = 2 * sizes.train / sizes.directions
        stored_share = _bounded_share(STATES_SHARE * seconds * encoder.storing / both_sides)
        # Each command also has to load the encoder.
        seconds -= (
            40 + stored_share * both_sides / encoder.storing + (4 * sizes.valid + sizes.test) / encoder.translating
        )
        stages["states"] = ["--pair-share", stored_share, "--mono-share", _LEAST_STORED_SHARE]
        lr, options = _ALIGNED_ADAPTING_LR, ["--table-rate", _TABLE_RATE]

    corpus_tokens = max(1, round(stored_share * sizes.train))
    batch = planner.batch(planner.speed(shape, MOST_BATCH_TOKENS) * seconds, corpus_tokens)
    parts = planner.update_freq(shape, batch)
    speed, update_tokens = planner.speed(shape, batch // parts), batch * machine.devices
    # This is for starting each command, the last validation, tuning and testing.
    searched = (1.5 * sizes.valid + sizes.test) * (1 + start.untrained_directions / sizes.directions)
    left = _USABLE_TIME * seconds - 25 - _BEAM_COST * searched * machine.devices / speed
    seconds = max(left, LEAST_TRAINING_SECONDS)
    most_updates = max(_FEWEST_ADAPTING_UPDATES, planner.rules.most_passes * corpus_tokens // update_tokens)
    updates = min(most_updates, seconds * speed / update_tokens)
    tokens = updates * update_tokens
    passes = tokens / corpus_tokens
    dropout = planner.dropout(passes)

    options += ["--max-tokens", batch // parts, "--max-tokens-valid", max(_VALIDATION_BATCH_TOKENS, batch) // parts]
    options += ["--update-freq", parts, "--dropout", dropout, "--max-update", most_updates]
    stages["mt"] = options + planner.schedule(seconds, updates, tokens, lr, planner.warmup(updates))
    sentences = [f"about {passes:.0f} passes over the pairs in {tokens / speed / 60:.1f} minutes, at dropout {dropout}"]
    if start.loses_memory:
        stages["mt"] += ["--mem-len", 0]
        sentences.append("The pairs are not in documents, so the adapted model will have no document memory")
    sentences += _caveats(left, parts)
    if unused := sizes.pretraining_files + sizes.unused_files:
        sentences.append(f"It will not train on {', '.join(unused)}: adapting reads only pairs in its directions")
    if stored_share < 1:
        sentences.append(f"There is time to store the encoder's states of only {100 * stored_share:.3g}% of the pairs")
    return Plan(". ".join(sentences), stages)


def plan_on_aligned_encoder(sizes: EncodedSizes, machine: Machine, encoder: EncoderSpeed, seconds: float) -> Plan:
    """Plan a new translator that reads through a frozen public encoder.

    The stage `states` stores that encoder's output, and `mt` trains. Where back-translation pays, `first` trains a
    translator before `mt`, and `back` says how much text it is to translate.
    """
    planner = Planner(_ON_ALIGNED_ENCODER, machine, sizes.vocabulary, MOST_SENTENCE_TOKENS, sizes.valid)
    rules = planner.rules
    pair_share, mono_share = _stored_shares(sizes, STATES_SHARE * seconds * encoder.storing)
    stored = pair_share * sizes.pairs + mono_share * sizes.monolingual
    left = _USABLE_TIME * seconds - 90 - stored / encoder.storing  # most commands take seconds to load the encoder

    def speed_of(shape: Shape, batch: int) -> float:
        # An update has two batches, and each is scored against about half of the vocabulary.
        return machine.tokens_per_second(shape, sizes.vocabulary // 2, 2 * batch)

    candidates: list[tuple[Shape, dict[str, int]]] = []
    for encoder_layers, decoder_layers, width, lr in _ALIGNED_SIZES:
        width = min(width, encoder.width)
        shape = Shape("transformer_xl_small", (encoder_layers + decoder_layers + 1) // 2, width, 4 * width, lr, 0)
        tokens = min(left * speed_of(shape, rules.fewest_batch_tokens), rules.most_passes * stored)
        is_trainable = tokens >= _ALIGNED_TOKENS_PER_WEIGHT * shape.weights()
        if not candidates or (is_trainable and planner.fits(shape, rules.fewest_batch_tokens)):
            candidates.append((shape, {"encoder": encoder_layers, "decoder": decoder_layers}))
    shape, layers = candidates[-1]
    batch = planner.batch(left * speed_of(shape, MOST_BATCH_TOKENS), stored)
    while batch >= 2 * rules.fewest_batch_tokens and not planner.fits(shape, batch):
        batch //= 2
    speed = speed_of(shape, batch)

    # Tuning and exporting encode the validation set about four times between them, and search it about ten times.
    left -= (4 * sizes.valid + 2 * sizes.test) / encoder.translating
    left -= (10 * sizes.valid + 2 * sizes.test) * _BEAM_COST * machine.devices / speed
    targets = stored * sizes.target_share
    seconds = max(min(left, rules.most_passes * targets / speed), LEAST_TRAINING_SECONDS)
    passes = seconds * speed / targets
    dropout = planner.dropout(passes)
    back_translates = sizes.can_back_translate and passes >= _PASSES_FOR_OFFLINE_BACK_TRANSLATION

    def stage(share: float, lr: float, final_lr_share: float = 0) -> Argv:
        tokens = share * seconds * speed
        updates = tokens / (2 * batch * machine.devices)
        options: Argv = ["--arch", shape.arch]  # the stored states set the width
        for stack, count in layers.items():
            options += [f"--{stack}-layers", count, f"--{stack}-ffn-embed-dim", shape.feed_forward]
            options += [f"--{stack}-attention-heads", max(1, shape.width // _HEAD_WIDTH)]
        return [
            *options,
            *("--back-translation-weight", 0, "--denoising-weight", 1, "--parallel-weight", int(sizes.pairs > 0)),
            *("--with-pair-text", "--word-shuffle", 2, "--word-drop", 0.02, "--word-mask", 0, "--slot-chance", 0.1),
            *("--max-tokens", batch, "--dropout", dropout, "--table-rate", _TABLE_RATE),
            *planner.schedule(share * seconds, updates, tokens / _GREEDY_COST, lr, planner.warmup(updates)),
            *("--final-lr-share", final_lr_share),
        ]

    stages: dict[str, Argv] = {}
    stages["states"] = ["--width", shape.width, "--pair-share", pair_share, "--mono-share", mono_share]
    if back_translates:
        token_seconds = _GREEDY_COST * machine.devices / speed + 1 / encoder.storing
        share_for_all = mono_share * sizes.monolingual * token_seconds / seconds
        # The rate falls in one straight line through both stages of training.
        stages["first"] = stage(_FIRST_SHARE, shape.lr, 1 - _FIRST_SHARE)
        stages["back"] = ["--share", _bounded_share(_BACK_SHARE / share_for_all)]
        stages["mt"] = stage(1 - _FIRST_SHARE - min(share_for_all, _BACK_SHARE), (1 - _FIRST_SHARE) * shape.lr)
    else:
        stages["mt"] = stage(1, shape.lr)

    kinds = [(pair_share, sizes.pairs, "pairs"), (mono_share, sizes.monolingual, "monolingual text")]
    stored_text = " and ".join(f"{100 * share:.3g}% of the {kind}" for share, count, kind in kinds if count)
    sentences = [
        f"store the states of {stored_text}, in {stored / encoder.storing / 60:.1f} minutes",
        f"Train {layers['encoder']} + {layers['decoder']} layers of width {shape.width} "
        f"for {seconds / 60:.1f} minutes: about {passes:.0f} passes, at dropout {dropout}"
        + (", with back-translation" if back_translates else ""),
        *_caveats(left),
    ]
    return Plan(". ".join(sentences), stages)


def _stored_shares(sizes: EncodedSizes, affordable: float) -> tuple[float, float]:
    """Share the `affordable` tokens between the pairs and the monolingual text. Each may take at least half."""
    pairs = min(sizes.pairs, max(affordable / 2, affordable - sizes.monolingual))
    pair_share = _bounded_share(pairs / sizes.pairs) if sizes.pairs else 1.0
    return pair_share, _bounded_share((affordable - pairs) / sizes.monolingual) if sizes.monolingual else 1.0


def _bounded_share(share: float) -> float:
    return round(min(1, max(_LEAST_STORED_SHARE, share)), 3)


def _caveats(seconds_left: float, update_freq: int = 1) -> list[str]:
    sentences = []
    if update_freq > 1:
        sentences.append(f"Each batch is cut into {update_freq} parts, to fit the GPU's memory")
    if seconds_left < LEAST_TRAINING_SECONDS:
        sentences.append("The time is too short to keep to")
    return sentences
