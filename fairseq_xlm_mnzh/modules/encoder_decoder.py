"""A translator's network: an encoder and a decoder, with a memory of their document's earlier sentences."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..aligned.network import AlignedEncoder
from .memory import Memory
from .stack import Stack
from .tensors import trimmed


class PairMemory(NamedTuple):
    """What the encoder and the decoder remember of earlier sentences. By default, that is nothing."""

    encoder: Memory | None = None
    decoder: Memory | None = None

    def rows(self, chosen: Tensor | slice) -> "PairMemory":
        """Return the memory of some rows of the batch."""
        return PairMemory(*(memory and memory.rows(chosen) for memory in self))


NO_MEMORY = PairMemory()


class EncoderDecoder(NamedTuple):
    """The two stacks of a translator. It unpacks as `encoder, decoder = network`.

    It is not a torch module, so a model that holds the stacks keeps its own names for their weights.
    """

    encoder: Stack
    decoder: Stack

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

    def reading_cheaply(self) -> "EncoderDecoder":
        """Return a network that reads without any public encoder, which would take most of its time."""
        if not isinstance(self.encoder, AlignedEncoder):
            return self
        return self._replace(encoder=self.encoder.reading_from(self.decoder.embeddings.tokens.weight))

    def weights(self) -> dict[str, Tensor]:
        """Return the weights under the names that checkpoints and model folders give them."""
        return {
            f"{role}.stack.{key}": tensor
            for role, stack in self._asdict().items()
            for key, tensor in stack.state_dict().items()
        }

    def read(
        self,
        sources: Tensor,
        decoder_input: Tensor,
        languages: tuple[int, int],
        *,
        memory: PairMemory = NO_MEMORY,
        memory_length: int = 0,
        wanted: Tensor | None = None,
        word_states: Tensor | None = None,
    ) -> tuple[Tensor, PairMemory]:
        """Run a batch of pairs, teacher-forced. Return the decoder's states and the memory after the pairs.

        Args:
            sources: The encoder's tokens, [B, S].
            decoder_input: The targets, each opened by the end symbol, [B, T].
            languages: The indices of the source language and the target language.
            memory: What each row remembers of the sentences before it.
            memory_length: The number of tokens that the returned memory holds.
            wanted: A mask [B, T]. With one, the states are a row for each true place, and otherwise [B, T, D].
            word_states: Those of an aligned encoder's words, [B, S, D]. `sources` then has each word's symbol.
        """
        source_language, target_language = (sources.new_full((1, 1), language) for language in languages)
        if word_states is None:
            encoded = self.encoder(sources, source_language, memory=memory.encoder)
        else:
            assert isinstance(self.encoder, AlignedEncoder)
            encoded = self.encoder.read_words(sources, word_states)
        source = encoded.encoded
        decoded = self.decoder(decoder_input, target_language, memory=memory.decoder, source=source, wanted=wanted)
        later = PairMemory(
            encoded.remembered(memory.encoder, memory_length), decoded.remembered(memory.decoder, memory_length)
        )
        return decoded.states, later

    def read_documents(
        self, sources: Tensor, decoder_input: Tensor, languages: tuple[int, int], *, starts: Tensor, memory_length: int
    ) -> Tensor:
        """Return the decoder's states [B, T, D] for whole documents, whose sentences are consecutive rows.

        `starts` marks the first row of each document. The other arguments are those of `read`.
        """
        steps, memory, each_step = document_steps(starts), NO_MEMORY, []
        for rows in steps:
            states, memory = self.read(
                trimmed(sources[rows]),
                trimmed(decoder_input[rows]),
                languages,
                memory=memory.rows(slice(len(rows))),
                memory_length=memory_length,
            )
            each_step.append(torch.nn.functional.pad(states, (0, 0, 0, decoder_input.size(1) - states.size(1))))
        return torch.cat(each_step)[torch.cat(steps).argsort()]


def document_steps(starts: Tensor) -> list[Tensor]:
    """Return the rows of every document's first sentence, then of its second, and so on.

    `starts` marks first sentences. The longest documents lead, so those that go on are the first of the step before.
    """
    firsts = torch.cat([starts.new_zeros(1, dtype=torch.long), starts[1:].nonzero()[:, 0] + 1])
    lengths, order = firsts.diff(append=firsts.new_tensor([len(starts)])).sort(descending=True, stable=True)
    return [firsts[order[lengths > step]] + step for step in range(int(lengths[0]))]
