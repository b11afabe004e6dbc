"""A translator's network: an encoder and a decoder, with a memory of their document's earlier sentences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..errors import UserError
from ..storage.model_record import ModelRecord
from ..storage.shape import DropoutRates
from .kernels.int8 import in_int8
from .memory import Memory
from .stack import Encoded, Stack, StackOutput
from .tensors import trimmed


class PairMemory(NamedTuple):
    """What the encoder and the decoder remember of earlier sentences. By default, that is nothing."""

    encoder: Memory | None = None
    decoder: Memory | None = None

    def rows(self, chosen: Tensor | slice) -> "PairMemory":
        """Return the memory of some rows of the batch."""
        return PairMemory(*(memory and memory.rows(chosen) for memory in self))


NO_MEMORY = PairMemory()
_PREFIXES = ("encoder.stack.", "decoder.stack.")  # of the stored weights' names


@dataclass(eq=False)
class EncoderDecoder:
    """The two stacks of a translator, which run without fairseq. It unpacks as `encoder, decoder = network`.

    It is not a torch module, so a model that holds the stacks keeps its own names for their weights.
    """

    encoder: Stack
    decoder: Stack

    def __iter__(self) -> Iterator[Stack]:
        return iter((self.encoder, self.decoder))

    @staticmethod
    def build(record: ModelRecord, rates: DropoutRates) -> "EncoderDecoder":
        """Build the network that a record describes, with random weights."""
        encoder = Stack(record.stacks["encoder"].shape, rates, causal=False, predicts=False)
        return EncoderDecoder(encoder, build_decoder(record, rates, encoder))

    @property
    def max_positions(self) -> int:
        """The number of tokens in the longest sentence that both stacks take."""
        return min(stack.shape.max_positions for stack in self)

    @property
    def device(self) -> torch.device:
        """The device that holds the weights."""
        return self.decoder.embeddings.tokens.weight.device

    def move_to(self, device: torch.device) -> None:
        """Move the weights of both stacks to a device."""
        for stack in self:
            stack.to(device)

    def in_int8(self) -> "EncoderDecoder":
        """Return a network whose encoder multiplies in int8. A search lays out the decoder's weights itself."""
        return replace(self, encoder=in_int8(self.encoder))

    def approximate(self) -> "EncoderDecoder":
        """Return a faster network whose scores are rougher, or this one if there is none."""
        return self

    def weights(self) -> dict[str, Tensor]:
        """Return the weights under the names that checkpoints and model folders give them."""
        return {
            prefix + key: tensor
            for prefix, stack in zip(_PREFIXES, self, strict=True)
            for key, tensor in stack.state_dict().items()
        }

    def load_weights(self, weights: Mapping[str, Tensor], name: str) -> None:
        """Load what `weights` returned, for evaluation. `name` is their file's."""
        for prefix, stack in zip(_PREFIXES, self, strict=True):
            load_weights(stack, weights, prefix, name)

    def encode(self, sources: Tensor, language: int, memory: Memory | None = None) -> StackOutput:
        """Run the encoder on `sources` [B, S], in the language that has this index."""
        return self.encoder(sources, sources.new_full((1, 1), language), memory=memory)

    def decode(
        self, tokens: Tensor, language: int, source: Encoded, memory: Memory | None = None, wanted: Tensor | None = None
    ) -> StackOutput:
        """Run the decoder on whole targets [B, T], each opened by the end symbol."""
        decoder, bias = self.decoder, None
        if source.guide is not None:
            guide = source.guide.after_sequence(tokens, decoder.embeddings.tokens.weight)
            bias = guide.attention_bias(decoder.shape.attention_heads)
        languages = tokens.new_full((1, 1), language)
        return decoder(tokens, languages, memory=memory, source=source, source_bias=bias, wanted=wanted)

    def forward(
        self,
        sources: Tensor,
        decoder_input: Tensor,
        languages: tuple[int, int],
        *,
        memory: PairMemory = NO_MEMORY,
        memory_length: int = 0,
        wanted: Tensor | None = None,
    ) -> tuple[Tensor, PairMemory]:
        """Run a batch of pairs, teacher-forced. Return the decoder's states and the memory after the pairs.

        Args:
            sources: The encoder's tokens, [B, S].
            decoder_input: The targets, each opened by the end symbol, [B, T].
            languages: The indices of the source language and the target language.
            memory: What each row remembers of the sentences before it.
            memory_length: The number of tokens that the returned memory holds.
            wanted: A mask [B, T]. With one, the states are a row for each token that it marks, and otherwise [B, T, D].
        """
        encoded = self.encode(sources, languages[0], memory.encoder)
        decoded = self.decode(decoder_input, languages[1], encoded.encoded, memory.decoder, wanted)
        later = PairMemory(
            encoded.next_memory(memory.encoder, memory_length), decoded.next_memory(memory.decoder, memory_length)
        )
        return decoded.states, later

    def forward_documents(
        self, sources: Tensor, decoder_input: Tensor, languages: tuple[int, int], *, starts: Tensor, memory_length: int
    ) -> Tensor:
        """Return the decoder's states [B, T, D] for whole documents, whose sentences are consecutive rows.

        `starts` marks the first row of each document. The other arguments are those of `forward`.
        """
        steps, memory, each_step = document_steps(starts), NO_MEMORY, []
        for rows in steps:
            states, memory = self.forward(
                trimmed(sources[rows]),
                trimmed(decoder_input[rows]),
                languages,
                memory=memory.rows(slice(len(rows))),
                memory_length=memory_length,
            )
            each_step.append(torch.nn.functional.pad(states, (0, 0, 0, decoder_input.size(1) - states.size(1))))
        return torch.cat(each_step)[torch.cat(steps).argsort()]


def build_decoder(record: ModelRecord, rates: DropoutRates, encoder: Stack) -> Stack:
    """Build the decoder that a record describes. It attends to the `encoder`, and may share its token embeddings."""
    shape = record.stacks["decoder"].shape
    decoder = Stack(shape, rates, causal=True, predicts=True, source_width=encoder.shape.embed_dim)
    if record.shared_embeddings:
        decoder.embeddings.tokens = encoder.embeddings.tokens
    return decoder


def load_weights(module: nn.Module, weights: Mapping[str, Tensor], prefix: str, name: str) -> None:
    """Load the weights whose keys have this `prefix`, for evaluation. `name` is their file's."""
    own = {key.removeprefix(prefix): tensor for key, tensor in weights.items() if key.startswith(prefix)}
    try:
        module.load_state_dict(own)
    except RuntimeError:
        raise UserError(f"{name} does not hold the weights of the model that it is said to. Copy it again.") from None
    module.eval().requires_grad_(False)


def document_steps(starts: Tensor) -> list[Tensor]:
    """Return the rows of every document's first sentence, then of its second, and so on.

    `starts` marks first sentences. The longest documents lead, so those that go on are the first of the step before.
    """
    firsts = torch.cat([starts.new_zeros(1, dtype=torch.long), starts[1:].nonzero()[:, 0] + 1])
    lengths, order = firsts.diff(append=firsts.new_tensor([len(starts)])).sort(descending=True, stable=True)
    return [firsts[order[lengths > step]] + step for step in range(int(lengths[0]))]
