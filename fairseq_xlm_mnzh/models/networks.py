"""The masked LM, the causal LM, the translator and the classifier, as fairseq expects to call them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import BaseFairseqModel, FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor, nn

from ..modules.classifier import ClassifierHead
from ..modules.encoder_decoder import EncoderDecoder, PairMemory
from ..modules.memory import Memory, StreamMemories
from ..modules.output import TargetVocabulary
from ..modules.stack import DecodingCache, Encoded, Stack
from ..storage.model_record import CAUSAL_LM, CLASSIFIER, MASKED_LM, TRANSLATOR, ModelRecord
from ..storage.shape import DropoutRates

# Every network returns (logits, extras). Given the mask `scored`, it returns the marked tokens' states instead.
Output = tuple[Tensor, dict[str, Any]]


@dataclass(frozen=True)
class EncoderOutput:
    """The encoder's states, with all else that the decoder needs, since fairseq's search hands it nothing more."""

    encoded: Encoded
    tgt_language: int
    allowed: Tensor | None  # [vocabulary]: the subwords that a search may choose
    memory: Memory | None = None  # the decoder's


class Encoder(FairseqEncoder):
    """A translator's encoder, in the form that fairseq's search calls."""

    def __init__(self, dictionary: Dictionary, network: EncoderDecoder) -> None:
        super().__init__(dictionary)
        self.stack, self._network = network.encoder, network

    def forward(
        self,
        src_tokens: Tensor,
        src_language: int,
        tgt_language: int,
        allowed: Tensor | None = None,
        src_lengths: Tensor | None = None,
        memories: Mapping[Stack, PairMemory] | None = None,
    ) -> EncoderOutput:
        """Encode a batch of sources. `memories` holds the document memory of each model, by its encoder."""
        memory = (memories or {}).get(self.stack, PairMemory())
        output = self._network.encode(src_tokens, src_language, memory.encoder)
        return EncoderOutput(output.encoded, tgt_language, allowed, memory.decoder)

    def reorder_encoder_out(self, encoder_out: EncoderOutput, new_order: Tensor) -> EncoderOutput:
        encoded = encoder_out.encoded.rows(new_order)
        return replace(encoder_out, encoded=encoded, memory=encoder_out.memory and encoder_out.memory.rows(new_order))

    def max_positions(self) -> int:
        return self.stack.shape.max_positions


class Decoder(FairseqIncrementalDecoder):
    """A stack as fairseq's incremental decoder."""

    def __init__(self, dictionary: Dictionary, stack: Stack) -> None:
        super().__init__(dictionary)
        self.stack = stack
        self.align = False
        # That of a search's latest step. It waits here, since fairseq hands its search nothing but log-probabilities.
        self.ending_penalty: Tensor | None = None
        self.target_vocabularies: dict[int, TargetVocabulary] = {}  # those of its network

    def logits(self, states: Tensor, language: int) -> Tensor:
        """Return the logits of the next subword in a language."""
        logits = self.stack.logits(states)
        vocabulary = self.target_vocabularies.get(language)
        return logits if vocabulary is None else vocabulary.restrict(logits)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncoderOutput,
        incremental_state: dict[str, Any] | None = None,
    ) -> Output:
        """Return the logits after each token or, with an `incremental_state`, after those that it has not seen."""
        cache, guide, source_bias = None, encoder_out.encoded.guide, None
        if incremental_state is not None:
            cache = incremental_state.setdefault("cache", DecodingCache(len(self.stack.layers)))
            prev_output_tokens, cache.steps = prev_output_tokens[:, cache.steps :], prev_output_tokens.size(1)
            guide = incremental_state.get("guide", guide)
        if guide is not None:
            guide = guide.after_sequence(prev_output_tokens, self.stack.embeddings.tokens.weight)
            source_bias = guide.attention_bias(self.stack.shape.attention_heads)
        languages = prev_output_tokens.new_full((1, 1), encoder_out.tgt_language)
        output = self.stack(
            prev_output_tokens,
            languages,
            memory=encoder_out.memory,
            source=encoder_out.encoded,
            source_bias=source_bias,
            cache=cache,
            align=self.align,
        )
        logits = self.logits(output.states, encoder_out.tgt_language)
        if encoder_out.allowed is not None:
            logits = logits.masked_fill(~encoder_out.allowed, -torch.inf)
        details: dict[str, Any] = {"attn": [output.alignment] if self.align else None}
        if incremental_state is not None and guide is not None:
            incremental_state["guide"] = guide
            self.ending_penalty = guide.ending_penalty(incremental_state["cache"].steps - 1)[:, -1:]
        return logits, details

    def reorder_incremental_state(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        if "cache" in incremental_state:
            incremental_state["cache"].reorder(new_order)
        if "guide" in incremental_state:
            incremental_state["guide"] = incremental_state["guide"].rows(new_order)

    def make_generation_fast_(self, need_attn: bool = False, **kwargs: Any) -> None:
        self.align = bool(need_attn)

    def max_positions(self) -> int:
        return self.stack.shape.max_positions


class Network(BaseFairseqModel):
    """The base of the four models. Its `record` says what it is, and is stored in its checkpoints."""

    def __init__(self, record: ModelRecord) -> None:
        super().__init__()
        self.record = record
        self.memory_length = record.memory_length
        self.training_memories = StreamMemories()
        self.target_vocabularies: dict[int, TargetVocabulary] = {}  # by language, where the softmax is restricted

    def stack(self, role: str) -> Stack:
        """Return the stack of the role "encoder" or "decoder"."""
        return getattr(self, role).stack

    @property
    def output_stack(self) -> Stack:
        """The stack that predicts subwords."""
        return self.stack("decoder" if "decoder" in self.record.stacks else "encoder")

    def _output(self, states: Tensor, scored: Tensor | None) -> Output | Tensor:
        return (self.output_stack.logits(states), {}) if scored is None else states

    def max_positions(self) -> int:
        return min(stack.shape.max_positions for stack in self.record.stacks.values())

    def get_normalized_probs(self, net_output: Output, log_probs: bool, sample: Any = None) -> Tensor:
        logits = net_output[0].float()
        return logits.log_softmax(dim=-1) if log_probs else logits.softmax(dim=-1)


def _holding(stack: Stack) -> nn.Module:
    """Wrap an encoder that no search calls, so that its weights are named as a translator's are."""
    return nn.ModuleDict({"stack": stack})


class MaskedLanguageModel(Network):
    """An encoder that predicts masked subwords, for MLM and TLM."""

    def __init__(self, record: ModelRecord, dictionary: Dictionary, rates: DropoutRates) -> None:
        super().__init__(record)
        self.encoder = _holding(Stack(record.stacks["encoder"].shape, rates, causal=False, predicts=True))

    def forward(
        self, tokens: Tensor, languages: Tensor, positions: Tensor | None = None, scored: Tensor | None = None
    ) -> Output | Tensor:
        return self._output(self.stack("encoder")(tokens, languages, positions, wanted=scored).states, scored)


class CausalLanguageModel(Network):
    """A decoder that predicts the next subword, with Transformer-XL's memory of earlier segments."""

    def __init__(self, record: ModelRecord, dictionary: Dictionary, rates: DropoutRates) -> None:
        super().__init__(record)
        self.decoder = Decoder(dictionary, Stack(record.stacks["decoder"].shape, rates, causal=True, predicts=True))
        self._evaluation_memories = StreamMemories()  # validating in mid-epoch must not disturb training

    def forward(
        self, tokens: Tensor, languages: Tensor, stream: str = "", segment: int = 0, scored: Tensor | None = None
    ) -> Output | Tensor:
        """Run one segment. Each row goes on from the same row of the previous `segment` of this `stream`."""
        stack = self.decoder.stack
        memories = self.training_memories if self.training else self._evaluation_memories
        memory = memories.before(stream, segment, tokens)
        output = stack(tokens, languages, memory=memory, wanted=scored)
        memories.keep(stream, segment, output.next_memory(memory, self.memory_length))
        return self._output(output.states, scored)


class TranslationModel(Network):
    """An encoder and a decoder that translate, with or without document memory. `stacks` are the two in plain torch."""

    def __init__(
        self, record: ModelRecord, dictionary: Dictionary, rates: DropoutRates, stacks: EncoderDecoder | None = None
    ) -> None:
        super().__init__(record)
        self.stacks = stacks or EncoderDecoder.build(record, rates)
        self.encoder = Encoder(dictionary, self.stacks)
        self.decoder = Decoder(dictionary, self.stacks.decoder)
        self.decoder.target_vocabularies = self.target_vocabularies

    def forward(
        self,
        src_tokens: Tensor,
        prev_output_tokens: Tensor,
        src_language: int,
        tgt_language: int,
        src_lengths: Tensor | None = None,
        scored: Tensor | None = None,
        starts: Tensor | None = None,
        stream: str = "",
        segment: int | None = None,
        src_states: Tensor | None = None,
    ) -> Output | Tensor:
        """Run a batch of pairs, teacher-forced.

        `starts` marks the rows that open a document. Each other row follows the row above it or, given a `segment`,
        the same row of the previous segment of this `stream`. `src_states` are an aligned encoder's stored input.
        """
        tokens, languages = (src_tokens, prev_output_tokens), (src_language, tgt_language)
        if self.decoder.align and starts is None and scored is None:  # --score-reference --print-alignment
            return self.decoder(prev_output_tokens, self.encoder(src_tokens, *languages))
        if src_states is not None:
            source = self.encoder.stack(src_tokens, src_states).encoded
            states = self.stacks.decode(prev_output_tokens, tgt_language, source, wanted=scored).states
        elif starts is None:
            states, _ = self.stacks.forward(*tokens, languages, wanted=scored)
        elif segment is None:
            states = self.stacks.forward_documents(*tokens, languages, starts=starts, memory_length=self.memory_length)
            if scored is not None:
                states = states[scored]
        else:
            names = [f"{stream} {role}" for role in PairMemory._fields]
            kept = (self.training_memories.before(name, segment, starts) for name in names)
            earlier = PairMemory(*(memory and memory.forgetting(starts) for memory in kept))
            states, later = self.stacks.forward(
                *tokens, languages, memory=earlier, memory_length=self.memory_length, wanted=scored
            )
            for name, memory in zip(names, later, strict=True):
                self.training_memories.keep(name, segment, memory)
        return (self.decoder.logits(states, tgt_language), {}) if scored is None else states

    def max_decoder_positions(self) -> int:
        return self.decoder.max_positions()


class ClassificationModel(Network):
    """An encoder with a head that labels a sentence, or a pair of sentences."""

    def __init__(self, record: ModelRecord, dictionary: Dictionary, rates: DropoutRates) -> None:
        super().__init__(record)
        shape = record.stacks["encoder"].shape
        self.encoder = _holding(Stack(shape, rates, causal=False, predicts=False))
        self.head = ClassifierHead(shape.embed_dim, len(record.labels), record.pooling, rates.residual)

    def forward(self, tokens: Tensor, language: int) -> Tensor:
        return self.head(self.stack("encoder"), tokens, language)


NETWORKS = {
    MASKED_LM: MaskedLanguageModel,
    CAUSAL_LM: CausalLanguageModel,
    TRANSLATOR: TranslationModel,
    CLASSIFIER: ClassificationModel,
}
