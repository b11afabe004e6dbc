"""Plans recipes/aligned.sh: it shares a time between storing an encoder's states, training and back-translating.

`states` has the options of mnzh states, and `mt` those of the last stage of training. Where back-translation pays,
a stage `first` comes before that, and `back` says what its translator is to translate.
"""

import itertools
import time
from typing import NamedTuple

from ...aligned.encoder_files import describe_encoder
from ...errors import UserError
from ...storage.prepared_folder import Corpus, PreparedFolder
from ...storage.token_files import TokenStore
from ..command import run_as_command
from . import gpu_memory
from .encoder_speed import EncoderSpeed, measure_encoder
from .plan import LEAST_TRAINING_SECONDS, Options, Plan, planner_parser, write_plan
from .speed import Machine, Shape, measure_machine
from .task import MOST_SENTENCE_TOKENS, Direction

STATES_SHARE = 0.4  # of the time, at most
TOKENS_PER_WEIGHT = 0.35  # that a size must be able to read. It is low since the model starts in the encoder's space.
PASSES_FOR_DROPOUT = {0: 0.0, 4: 0.1, 15: 0.2, 40: 0.3}  # the dropout from each number of passes up
PASSES_FOR_BACK_TRANSLATION = 6  # with fewer, the text has more left to teach than its translations would
MOST_PASSES = 100
FIRST_SHARE, BACK_SHARE = 0.4, 0.2  # of the time for training, where there is back-translation
SEARCH_COST = 3  # of finding a token with no beam, in tokens of training. A beam costs twice as much.
FEWEST_BATCH_TOKENS, MOST_BATCH_TOKENS, WANTED_UPDATES = 1000, 8192, 10_000
FEWEST_VALIDATIONS, MOST_VALIDATIONS, VALIDATION_SHARE = 1, 20, 0.03
COMMAND_SECONDS = 90  # for starting the commands, most of which load the encoder
LEAST_SHARE = 0.001  # of a file, that gets states
TABLE_RATE = 0.15  # of the learning rate, so that the token table stays near the encoder's space
_HEAD_WIDTH = 64


class Size(NamedTuple):
    """A size of translator. Its encoder is shallow, since the public one does most of the reading."""

    encoder_layers: int
    decoder_layers: int
    width: int
    lr: float

    @property
    def shape(self) -> Shape:
        """The usual shape that costs about as much."""
        layers = (self.encoder_layers + self.decoder_layers + 1) // 2
        return Shape("transformer_xl_small", layers, self.width, 4 * self.width, self.lr, 0)

    def options(self) -> Options:
        """Return the options of fairseq-train that build it. The store sets its width."""
        options: Options = ["--arch", self.shape.arch]
        for role, layers in (("encoder", self.encoder_layers), ("decoder", self.decoder_layers)):
            options += [f"--{role}-layers", layers, f"--{role}-ffn-embed-dim", self.shape.feed_forward]
            options += [f"--{role}-attention-heads", max(1, self.width // _HEAD_WIDTH)]
        return options


SIZES = [Size(1, 2, 256, 3e-3), Size(1, 3, 256, 3e-3), Size(2, 3, 384, 3e-3), Size(2, 6, 512, 1.5e-3)]


class Text(NamedTuple):
    """How much text there is, in subwords."""

    directions: int
    vocabulary: int
    pairs: int  # on both sides
    monolingual: int
    written: float  # the share of those that is in a language which the translator is to write
    valid: int  # on the sources of all directions
    test: int
    can_back_translate: bool


def measure_text(data: PreparedFolder, source: str | None, target: str | None) -> Text:
    """Measure the text for every direction, or only for those from `source` or to `target`."""
    directions: list[Direction] = [
        (first, second)
        for first, second in itertools.permutations(data.languages, 2)
        if source in (None, first) and target in (None, second)
    ]

    def tokens(corpora: list[Corpus], split: str, language: str) -> int:
        return TokenStore(data.token_files(corpora, split, language, "source")).token_count if corpora else 0

    def held_out(split: str) -> int:
        return sum(tokens(data.parallel(split, *direction), split, direction[0]) for direction in directions)

    monolingual, everything = (
        {code: tokens(data.monolingual("train", code, with_pairs), "train", code) for code in data.languages}
        for with_pairs in (False, True)
    )
    for code, count in everything.items():
        if not count:
            raise UserError(f"There is no training text in {code}. Give some with --train or --mono.")
    alone = sum(own for code, own in monolingual.items() if _has_own_files(data, code))
    return Text(
        directions=len(directions),
        vocabulary=len(data.pipeline.subwords.pieces),
        pairs=sum(everything.values()) - alone,
        monolingual=alone,
        written=sum(everything[code] for code in {second for _, second in directions}) / sum(everything.values()),
        valid=held_out("valid"),
        test=held_out("test"),
        can_back_translate=alone > 0 and len(directions) == 2 and len(data.languages) == 2,
    )


def _has_own_files(data: PreparedFolder, language: str) -> bool:
    return any(len(corpus.languages) == 1 for corpus in data.monolingual("train", language))


def stored_shares(text: Text, affordable: float) -> tuple[float, float]:
    """Return the shares of the pairs and of the monolingual text that get states. Each kind may take at least half."""
    pairs = min(text.pairs, max(affordable / 2, affordable - text.monolingual))
    shares = pairs / max(1, text.pairs), (affordable - pairs) / max(1, text.monolingual)
    first, second = (
        round(min(1, max(LEAST_SHARE, share)), 3) if count else 1.0
        for share, count in zip(shares, (text.pairs, text.monolingual), strict=True)
    )
    return first, second


class _Planner:
    """Makes the choices when it is built, and then writes them as options and as words."""

    def __init__(self, text: Text, machine: Machine, encoder: EncoderSpeed, seconds: float) -> None:
        self.text, self.machine, self.encoder = text, machine, encoder
        self.shares = stored_shares(text, STATES_SHARE * seconds * encoder.storing)
        self.stored = self.shares[0] * text.pairs + self.shares[1] * text.monolingual
        left = 0.99 * seconds - COMMAND_SECONDS - self.stored / encoder.storing

        sizes = [size._replace(width=min(size.width, encoder.width)) for size in SIZES]
        self.size = sizes[0]
        for size in sizes[1:]:
            tokens = min(left * self._speed(size, FEWEST_BATCH_TOKENS), MOST_PASSES * self.stored)
            if tokens >= TOKENS_PER_WEIGHT * size.shape.weights() and self._fits(size, FEWEST_BATCH_TOKENS):
                self.size = size
        tokens = min(left * self._speed(self.size, MOST_BATCH_TOKENS), MOST_PASSES * self.stored)
        wanted_batch = tokens / (2 * WANTED_UPDATES * machine.devices)
        self.batch = int(min(max(wanted_batch, FEWEST_BATCH_TOKENS), MOST_BATCH_TOKENS)) // 50 * 50
        while self.batch >= 2 * FEWEST_BATCH_TOKENS and not self._fits(self.size, self.batch):
            self.batch //= 2
        self.speed = self._speed(self.size, self.batch)

        # Tuning and exporting read the validation set about three times between them, and search it about ten times.
        searching = 2 * SEARCH_COST * machine.devices / self.speed
        left -= (4 * text.valid + 2 * text.test) / encoder.translating + (10 * text.valid + 2 * text.test) * searching
        self.is_short = left < LEAST_TRAINING_SECONDS
        read = self.stored * text.written
        self.seconds = max(min(left, MOST_PASSES * read / self.speed), LEAST_TRAINING_SECONDS)
        self.passes = self.seconds * self.speed / read
        self.dropout = PASSES_FOR_DROPOUT[max(least for least in PASSES_FOR_DROPOUT if least <= self.passes)]
        self.back_translates = text.can_back_translate and self.passes >= PASSES_FOR_BACK_TRANSLATION

    def _speed(self, size: Size, batch: int) -> float:
        # An update has two batches, and each is scored against about half of the vocabulary.
        return self.machine.tokens_per_second(size.shape, self.text.vocabulary // 2, 2 * batch)

    def _fits(self, size: Size, batch: int) -> bool:
        free = self.machine.free_bytes
        return free is None or gpu_memory.fits(size.shape, self.text.vocabulary, batch, MOST_SENTENCE_TOKENS, free)

    def stages(self) -> dict[str, Options]:
        pair_share, monolingual_share = self.shares
        states: Options = ["--width", self.size.width, "--pair-share", pair_share, "--mono-share", monolingual_share]
        if not self.back_translates:
            return {"states": states, "mt": self._training(1, self.size.lr, 0)}
        token_seconds = SEARCH_COST * self.machine.devices / self.speed + 1 / self.encoder.storing
        affordable = BACK_SHARE * self.seconds / token_seconds
        share = min(1, max(LEAST_SHARE, affordable / (monolingual_share * self.text.monolingual)))
        spent = share * monolingual_share * self.text.monolingual * token_seconds / self.seconds
        return {
            "states": states,
            # The rate falls in one straight line through both stages.
            "first": self._training(FIRST_SHARE, self.size.lr, 1 - FIRST_SHARE),
            "back": ["--share", round(share, 3)],
            "mt": self._training(1 - FIRST_SHARE - min(spent, BACK_SHARE), (1 - FIRST_SHARE) * self.size.lr, 0),
        }

    def _training(self, share: float, lr: float, final_lr_share: float) -> Options:
        text, seconds = self.text, share * self.seconds
        updates = seconds * self.speed / (2 * self.batch * self.machine.devices)
        affordable = VALIDATION_SHARE * seconds * self.speed / (SEARCH_COST * max(1, text.valid))
        validations = min(max(int(affordable), FEWEST_VALIDATIONS), MOST_VALIDATIONS)
        return [
            *self.size.options(),
            *self.machine.options,
            *("--back-translation-weight", 0, "--denoising-weight", 1, "--parallel-weight", int(text.pairs > 0)),
            *("--with-pair-text", "--word-shuffle", 2, "--word-drop", 0.02, "--word-mask", 0, "--slot-chance", 0.1),
            *("--max-tokens", self.batch, "--dropout", self.dropout, "--weight-decay", 0.05),
            *("--optimizer", "xlm_muon", "--table-rate", TABLE_RATE),
            *("--lr-scheduler", "xlm_linear", "--lr", f"{lr:.3g}"),
            *("--final-lr-share", final_lr_share, "--warmup-updates", round(min(updates / 25, 400))),
            *("--stop-time-hours", round(seconds / 3600, 5)),
            # Training also validates when it ends, so the last of these is to fall well before that.
            *("--save-interval-updates", max(1, round(updates / (validations + 0.5)))),
            *("--validate-interval", 10**6, "--save-interval", 10**6, "--no-epoch-checkpoints"),
        ]

    def summary(self) -> str:
        size, text = self.size, self.text
        kinds = zip(self.shares, (text.pairs, text.monolingual), ("pairs", "monolingual text"), strict=True)
        stored = " and ".join(f"{100 * share:.3g}% of the {kind}" for share, count, kind in kinds if count)
        sentences = [
            f"store the states of {stored}, in {self.stored / self.encoder.storing / 60:.1f} minutes",
            f"Train {size.encoder_layers} + {size.decoder_layers} layers of width {size.width} for "
            f"{self.seconds / 60:.1f} minutes: about {self.passes:.0f} passes, at dropout {self.dropout}"
            + (", with back-translation" if self.back_translates else ""),
        ]
        if self.is_short:
            sentences.append("The time is too short to keep to")
        return ". ".join(sentences)


def make_plan(text: Text, machine: Machine, encoder: EncoderSpeed, seconds: float) -> Plan:
    """Plan the best translator that this machine can store states for, train, tune and score in `seconds`."""
    planner = _Planner(text, machine, encoder, seconds)
    return Plan(planner.summary(), planner.stages())


def main() -> None:
    """Measure the prepared folder, the encoder and this machine, and write the plan's folder."""
    parser = planner_parser(__doc__)
    parser.add_argument("--encoder", required=True, help="hf:NAME, or a folder")
    args = parser.parse_args()
    start, data = time.monotonic(), PreparedFolder(args.data)
    text = measure_text(data, args.source, args.target)
    encoder = measure_encoder(describe_encoder(args.encoder, None), data)
    machine = measure_machine(args.devices)
    write_plan(make_plan(text, machine, encoder, args.seconds - (time.monotonic() - start)), args.out)


if __name__ == "__main__":
    run_as_command(main)
