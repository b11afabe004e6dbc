"""Beam search that finds what fairseq's finds, several times faster. It needs torch alone."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..errors import UserError
from ..modules.documents import PairMemory
from ..modules.stack import Encoded, Stack
from ..text.subwords import EOS, FIRST_TEXT_ID, PAD
from .beams import Beams, Found, SearchOptions
from .documents import Memories
from .products import in_int8
from .slot_rule import keep_to_slots, slots_in
from .steps import StepDecoder, Steps

_BLOCK = 64  # of the vocabulary; the best subwords are sought only in the blocks with the best maxima


class _Outputs:
    """The output layers, cut down to the allowed subwords. Symbols stay, so that their columns are their ids."""

    def __init__(self, decoders: Sequence[StepDecoder], allowed: Tensor) -> None:
        kept = allowed.clone()
        kept[:FIRST_TEXT_ID] = True
        ids = kept.nonzero()[:, 0]
        self._width = len(ids)
        ids = torch.nn.functional.pad(ids, (0, -len(ids) % _BLOCK))
        self.ids = ids.cpu().numpy()
        self._barred_symbols = ~allowed[:FIRST_TEXT_ID]
        self._products = []
        for decoder in decoders:
            assert decoder.stack.output_bias is not None
            table, bias = decoder.stack.embeddings.tokens.weight, decoder.stack.output_bias
            self._products.append(decoder.product(table.index_select(0, ids), bias[ids]))

    def log_probs(self, states: Sequence[Tensor]) -> Tensor:
        each = []
        for product, its_states in zip(self._products, states, strict=True):
            logits = product(its_states).float()
            logits[:, :FIRST_TEXT_ID].masked_fill_(self._barred_symbols, -math.inf)
            logits[:, self._width :] = -math.inf
            each.append(torch.log_softmax(logits, dim=1, out=logits))
        return each[0] if len(each) == 1 else torch.stack(each).logsumexp(dim=0) - math.log(len(each))


class FastSearch:
    """For one translator or an ensemble, each an encoder and a decoder in evaluation mode.

    It keeps copies of weights, so make a new one after they change.
    """

    @torch.no_grad()
    def __init__(self, models: Sequence[tuple[Stack, Stack]], int8: bool = False) -> None:
        self._encoders = {encoder: in_int8(encoder) if int8 else encoder for encoder, _ in models}
        self._decoders = [StepDecoder(decoder, int8) for _, decoder in models]
        self._longest = min(decoder.shape.max_positions for _, decoder in models) - 1
        self._outputs: dict[bytes, _Outputs] = {}

    @torch.inference_mode()
    def __call__(
        self,
        sources: Tensor,
        languages: tuple[int, int],
        allowed: Tensor | None,
        options: SearchOptions,
        memories: Memories | None = None,
    ) -> list[list[Found]]:
        """Each sentence's hypotheses, best first. `sources` is [n, S], and `allowed` a mask of the vocabulary."""
        outputs, device, padding = self._outputs_for(allowed, sources.device), sources.device, sources == PAD
        if not 0 < options.beam <= len(outputs.ids) // 2:
            raise UserError(f"--beam must lie between 1 and {len(outputs.ids) // 2} with this vocabulary.")
        language = sources.new_full((1, 1), languages[0])
        decoding = []
        for (stack, encoder), decoder in zip(self._encoders.items(), self._decoders, strict=True):
            memory = (memories or {}).get(stack, PairMemory())
            encoded = Encoded(encoder(sources, language, memory=memory.encoder).states, padding)
            decoding.append(Steps(decoder, encoded, languages[1], options.beam, memory.decoder))
        lengths = (~padding & (sources != EOS)).sum(dim=1)
        limits = (options.max_len_a * lengths + options.max_len_b).long().clamp(min=options.min_len)
        last_steps = limits.clamp(max=self._longest).cpu().numpy()
        slots = slots_in(sources).cpu().numpy()

        beams = Beams(len(sources), options)
        while len(beams.sentences):
            step, latest = beams.tokens.shape[2] - 1, torch.from_numpy(beams.tokens[:, :, -1].copy()).to(device)
            log_probs = outputs.log_probs([steps.states(latest) for steps in decoding]).unflatten(0, latest.shape)
            log_probs[:, :, PAD] = -math.inf
            if step < min(options.min_len, self._longest):
                log_probs[:, :, EOS] = -math.inf
            for place in np.flatnonzero(last_steps[beams.sentences] <= step).tolist():
                log_probs[place, :, :EOS] = log_probs[place, :, EOS + 1 :] = -math.inf
            _keep_to_slots(log_probs, slots[beams.sentences], beams.tokens)

            totals, parents, columns = _best(log_probs, torch.from_numpy(beams.totals[:, :, -1]), 2 * options.beam)
            kept, parents = beams.advance(totals, parents, outputs.ids[columns])
            for steps in decoding:
                if len(kept) < len(latest):
                    steps.keep(kept.tolist())
                steps.branch(torch.from_numpy(parents).to(device))
        return beams.results()

    def _outputs_for(self, allowed: Tensor | None, device: torch.device) -> _Outputs:
        if allowed is None:
            allowed = torch.ones(self._decoders[0].stack.shape.vocabulary_size, dtype=torch.bool)
        key = allowed.cpu().numpy().tobytes()
        if key not in self._outputs:
            self._outputs[key] = _Outputs(self._decoders, allowed.to(device))
        return self._outputs[key]


def _keep_to_slots(log_probs: Tensor, wanted: np.ndarray, tokens: np.ndarray) -> None:
    """Few sentences have slots, and the rest need only have them barred."""
    places = np.flatnonzero(wanted.any(axis=1))
    theirs = log_probs[places, :, :FIRST_TEXT_ID] if len(places) else None
    keep_to_slots(log_probs, None)
    if theirs is not None:
        missing = torch.from_numpy(wanted[places, None]) & ~slots_in(torch.from_numpy(tokens[places]))
        keep_to_slots(theirs, missing.to(theirs.device))
        log_probs[places, :, :FIRST_TEXT_ID] = theirs


def _best(log_probs: Tensor, totals: Tensor, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best continuations of each sentence's hypotheses: their totals, parents and columns, each [n, count]."""
    sentences, _, width = log_probs.shape
    totals = totals.to(log_probs.device).repeat_interleave(width // _BLOCK, dim=1)
    blocks = log_probs.view(sentences, -1, _BLOCK)
    chosen = (blocks.amax(dim=2) + totals).topk(min(count, blocks.size(1)), sorted=False).indices
    within = blocks.gather(1, chosen[:, :, None].expand(-1, -1, _BLOCK)) + totals.gather(1, chosen)[:, :, None]
    best, places = within.flatten(1).topk(count)
    flat = chosen.gather(1, places // _BLOCK) * _BLOCK + places % _BLOCK
    return best.cpu().numpy(), *np.divmod(flat.cpu().numpy(), width)
