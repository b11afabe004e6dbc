"""The masked LM, the causal LM and the translator, as fairseq expects to call them."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import BaseFairseqModel, FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor

from ..modules.memory import StreamMemories, remember
from ..modules.shape import DropoutRates
from ..modules.stack import DecodingCache, Encoded, Stack
from ..text.subwords import PAD
from .checkpoints import CAUSAL_LM, MASKED_LM, TRANSLATOR, ModelRecord

# Every network returns (logits, extras). Given the mask `scored`, it returns the states of its true places instead.
Output = tuple[Tensor, dict[str, Any]]


@dataclass(frozen=True)
class EncoderOutput:
    """fairseq's search hands the decoder nothing else, so the target language travels here."""

    encoded: Encoded
    tgt_language: int
    allowed: Tensor | None  # [vocabulary]: the subwords that a search may choose


class Encoder(FairseqEncoder):
    def __init__(self, dictionary: Dictionary, stack: Stack) -> None:
        super().__init__(dictionary)
        self.stack = stack

    def forward(
        self,
        src_tokens: Tensor,
        src_language: int,
        tgt_language: int,
        allowed: Tensor | None = None,
        src_lengths: Tensor | None = None,
    ) -> EncoderOutput:
        states = self.stack(src_tokens, src_tokens.new_full((1, 1), src_language)).states
        return EncoderOutput(Encoded(states, src_tokens == PAD), tgt_language, allowed)

    def reorder_encoder_out(self, encoder_out: EncoderOutput, new_order: Tensor) -> EncoderOutput:
        return replace(encoder_out, encoded=Encoded(*(t.index_select(0, new_order) for t in encoder_out.encoded)))

    def max_positions(self) -> int:
        return self.stack.shape.max_positions


class Decoder(FairseqIncrementalDecoder):
    def __init__(self, dictionary: Dictionary, stack: Stack) -> None:
        super().__init__(dictionary)
        self.stack = stack
        self.align = False

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncoderOutput,
        incremental_state: dict[str, Any] | None = None,
    ) -> Output:
        cache = None
        if incremental_state is not None:
            cache = incremental_state.setdefault("cache", DecodingCache(len(self.stack.layers)))
            prev_output_tokens = prev_output_tokens[:, len(cache) :]
        languages = prev_output_tokens.new_full((1, 1), encoder_out.tgt_language)
        output = self.stack(prev_output_tokens, languages, source=encoder_out.encoded, cache=cache, align=self.align)
        logits = self.stack.logits(output.states)
        if encoder_out.allowed is not None:
            logits = logits.masked_fill(~encoder_out.allowed, -torch.inf)
        return logits, {"attn": [output.alignment] if self.align else None}

    def reorder_incremental_state(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        if "cache" in incremental_state:
            incremental_state["cache"].reorder(new_order)

    def make_generation_fast_(self, need_attn: bool = False, **kwargs: Any) -> None:
        self.align = bool(need_attn)

    def max_positions(self) -> int:
        return self.stack.shape.max_positions


class Network(BaseFairseqModel):
    def __init__(self, record: ModelRecord) -> None:
        super().__init__()
        self.record = record

    def stack(self, role: str) -> Stack:
        return getattr(self, role).stack

    @property
    def output_stack(self) -> Stack:
        return self.stack("decoder" if "decoder" in self.record.stacks else "encoder")

    def _output(self, states: Tensor, scored: Tensor | None) -> Output | Tensor:
        return (self.output_stack.logits(states), {}) if scored is None else states

    def max_positions(self) -> int:
        return min(stack.shape.max_positions for stack in self.record.stacks.values())

    def get_normalized_probs(self, net_output: Output, log_probs: bool, sample: Any = None) -> Tensor:
        logits = net_output[0].float()
        return logits.log_softmax(dim=-1) if log_probs else logits.softmax(dim=-1)


class MaskedLanguageModel(Network):
    def __init__(self, record: ModelRecord, dictionary: Dictionary, rates: DropoutRates) -> None:
        super().__init__(record)
        self.encoder = Encoder(dictionary, Stack(record.stacks["encoder"].shape, rates, causal=False, predicts=True))

    def forward(
        self, tokens: Tensor, languages: Tensor, positions: Tensor | None = None, scored: Tensor | None = None
    ) -> Output | Tensor:
        return self._output(self.encoder.stack(tokens, languages, positions, wanted=scored).states, scored)


class CausalLanguageModel(Network):
    def __init__(self, record: ModelRecord, dictionary: Dictionary, rates: DropoutRates) -> None:
        super().__init__(record)
        self.decoder = Decoder(dictionary, Stack(record.stacks["decoder"].shape, rates, causal=True, predicts=True))
        self.memory_length = 0
        self.training_memories = StreamMemories()
        self._evaluation_memories = StreamMemories()  # validating in mid-epoch must not disturb training

    def forward(
        self, tokens: Tensor, languages: Tensor, stream: str = "", segment: int = 0, scored: Tensor | None = None
    ) -> Output | Tensor:
        """Each row goes on from the same row of the previous `segment` of this `stream`."""
        stack = self.decoder.stack
        memories = self.training_memories if self.training else self._evaluation_memories
        memory = memories.before(stream, segment, tokens)
        output = stack(tokens, languages, memory=memory, wanted=scored)
        memories.keep(stream, segment, remember(memory, output.layer_inputs, self.memory_length))
        return self._output(output.states, scored)


class TranslationModel(Network):
    def __init__(self, record: ModelRecord, dictionary: Dictionary, rates: DropoutRates) -> None:
        super().__init__(record)
        encoder = Stack(record.stacks["encoder"].shape, rates, causal=False, predicts=False)
        decoder = Stack(
            record.stacks["decoder"].shape, rates, causal=True, predicts=True, source_width=encoder.shape.embed_dim
        )
        if record.shared_embeddings:
            decoder.embeddings.tokens = encoder.embeddings.tokens
        self.encoder = Encoder(dictionary, encoder)
        self.decoder = Decoder(dictionary, decoder)

    def forward(self, prev_output_tokens: Tensor, scored: Tensor | None = None, **source: Any) -> Output | Tensor:
        encoded = self.encoder(**source)
        if scored is None:
            return self.decoder(prev_output_tokens, encoded)
        languages = prev_output_tokens.new_full((1, 1), encoded.tgt_language)
        return self.decoder.stack(prev_output_tokens, languages, source=encoded.encoded, wanted=scored).states

    def max_decoder_positions(self) -> int:
        return self.decoder.max_positions()


NETWORKS = {MASKED_LM: MaskedLanguageModel, CAUSAL_LM: CausalLanguageModel, TRANSLATOR: TranslationModel}
