"""The network against slow, obvious references."""

import math

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from fairseq_xlm_mnzh.modules.attention import RelativeAttention, relative_distances, self_attention_bias
from fairseq_xlm_mnzh.modules.encoder_decoder import EncoderDecoder, PairMemory
from fairseq_xlm_mnzh.modules.kernels.operations import Dropout
from fairseq_xlm_mnzh.modules.kernels.packing import Packing
from fairseq_xlm_mnzh.modules.memory import Memory, StreamMemories
from fairseq_xlm_mnzh.modules.output import LossOptions, output_losses
from fairseq_xlm_mnzh.modules.stack import DecodingCache, Encoded, Stack
from fairseq_xlm_mnzh.storage.shape import DropoutRates, StackShape
from fairseq_xlm_mnzh.text.tokenising.subwords import PAD

WIDTH, HEADS = 16, 4
LANGUAGE = torch.tensor([[1]])
VARIANTS = [{}, {"norm": "post"}, {"positions": "absolute", "norm": "post", "embedding_norm": True}]
RELATIVE_VARIANTS = VARIANTS[:2]


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def shaken(module):
    """u, v and the biases start at zero, where a mistake in them would not show."""
    with torch.no_grad():
        for parameter in module.parameters():
            parameter += 0.2 * torch.randn_like(parameter)
    return module.eval()


def make_stack(causal, source_width=None, **variant):
    return shaken(Stack(StackShape(50, 2, 3, WIDTH, 32, HEADS, **variant), DropoutRates(), causal, True, source_width))


def tokens(*shape):
    return torch.randint(4, 50, shape)


def close(actual, expected):
    torch.testing.assert_close(actual, expected, atol=2e-5, rtol=1e-4)


def naive_attention(attention, states, positions, past, causal):
    """One row, by the formula. `states` and `positions` include `past` keys that are not queries."""
    size = WIDTH // HEADS
    rates = [10000 ** (-k / WIDTH) for k in range(0, WIDTH, 2)]
    rows = []
    for i in range(past, len(states)):
        heads = []
        for head in range(HEADS):
            part = slice(head * size, (head + 1) * size)
            query = attention.query(states[i])[part]
            scores, values = [], []
            for j in range(i + 1 if causal else len(states)):
                key, value = (half[part] for half in attention.key_value(states[j]).split(WIDTH))
                distance = positions[i] - positions[j]
                r = torch.tensor([wave(distance * rate) for wave in (math.sin, math.cos) for rate in rates])
                content = (query + attention.u[head, 0]) @ key
                position = (query + attention.v[head, 0]) @ (attention.w_r @ r)[part]
                scores.append((content + position) / math.sqrt(size))
                values.append(value)
            heads.append(torch.stack(scores).softmax(0) @ torch.stack(values))
        rows.append(attention.output(torch.cat(heads)))
    return torch.stack(rows)


@pytest.mark.parametrize(
    ("causal", "past", "positions"),
    [
        (False, 0, None),
        (True, 0, None),
        (True, 3, None),
        (False, 3, None),
        (False, 0, [[0, 1, 2, 3, 0, 1], [0, 1, 0, 1, 2, 3]]),
    ],
)
@pytest.mark.parametrize("block", [None, 2, 4, 5])
def test_attention_and_its_gradients_equal_a_double_loop(causal, past, positions, block, monkeypatch):
    if block:
        monkeypatch.setattr("fairseq_xlm_mnzh.modules.kernels.blocked_attention.BLOCK_QUERIES", block)
        monkeypatch.setattr("fairseq_xlm_mnzh.modules.attention.BLOCK_QUERIES", block)
    attention = shaken(RelativeAttention(WIDTH, HEADS, 0.0))
    states = torch.randn(2, past + 6, WIDTH)
    x = states[:, past:]
    bias = self_attention_bias(torch.zeros(2, 6, dtype=torch.bool), past, causal, x.dtype)
    distances = relative_distances(x, positions and torch.tensor(positions), past, causal)
    seen = attention.project(states.flatten(0, 1), Packing(states.shape[:2]))
    fast = attention(x.flatten(0, 1), Packing(x.shape[:2]), seen, bias, distances).view(x.shape)

    each_row = positions or [range(past + 6)] * 2
    slow = torch.stack([naive_attention(attention, states[b], each_row[b], past, causal) for b in range(2)])
    close(fast, slow)
    parameters = list(attention.parameters())
    close(*(torch.autograd.grad(result.square().mean(), parameters) for result in (fast, slow)))


def test_the_encoder_tells_left_from_right():
    stack, sentence = make_stack(causal=False), tokens(1, 6)
    mirrored = stack(sentence.flip(1), LANGUAGE).states.flip(1)
    assert (stack(sentence, LANGUAGE).states - mirrored).abs().max() > 0.01


@pytest.mark.parametrize("variant", VARIANTS)
def test_cached_decoding_equals_a_full_pass_even_when_beams_are_reordered(variant):
    stack, target = make_stack(causal=True, source_width=24, **variant), tokens(3, 8)
    source = Encoded(torch.randn(3, 5, 24), torch.arange(5) >= torch.tensor([[5], [3], [1]]))
    full = stack(target, LANGUAGE, source=source).states

    cache, order = DecodingCache(3), torch.tensor([2, 0, 0])
    close(stack(target[:, :2], LANGUAGE, source=source, cache=cache).states, full[:, :2])
    cache.reorder(order)
    source = Encoded(source.states[order], source.padding[order])
    steps = [stack(target[order, step : step + 1], LANGUAGE, source=source, cache=cache) for step in range(2, 8)]
    close(torch.cat([step.states for step in steps], dim=1), full[order, 2:])


@pytest.mark.parametrize("variant", RELATIVE_VARIANTS)
def test_segments_with_memory_equal_one_long_segment(variant):
    stack, text = make_stack(causal=True, **variant), tokens(2, 12)
    memory, pieces = None, []
    for segment in text.split([5, 3, 4], dim=1):
        output = stack(segment, LANGUAGE, memory=memory)
        memory = output.next_memory(memory, 12)
        pieces.append(output.states)
    close(torch.cat(pieces, dim=1), stack(text, LANGUAGE).states)


def test_memory_keeps_the_latest_inputs_detached():
    output = make_stack(causal=True)(tokens(2, 6), LANGUAGE)
    for kept, given in zip(output.next_memory(None, 4).layers, output.packed_inputs, strict=True):
        assert torch.equal(kept, given.view(2, 6, -1)[:, 2:])
        assert not kept.requires_grad
    assert output.next_memory(None, 0) is None


@pytest.mark.parametrize("length", [3, 50])
def test_documents_side_by_side_equal_each_alone_with_no_padding(length):
    network = EncoderDecoder(make_stack(causal=False), make_stack(causal=True, source_width=WIDTH))
    starts = torch.tensor([1, 0, 1, 1, 0, 0, 0, 1, 0, 0]).bool()
    sides = [[tokens(int(size)) for size in torch.randint(1, 8, (10,))] for _ in range(2)]
    batch = tuple(torch.nn.utils.rnn.pad_sequence(side, True, PAD) for side in sides)
    together = network.forward_documents(*batch, (0, 1), starts=starts, memory_length=length)
    for row, (source, target) in enumerate(zip(*sides, strict=True)):
        if starts[row]:
            memory = PairMemory()
        alone, memory = network.forward(source[None], target[None], (0, 1), memory=memory, memory_length=length)
        close(together[row, : len(target)], alone[0])
    forgetful = network.forward_documents(*batch, (0, 1), starts=torch.ones(10).bool(), memory_length=length)
    assert ((together - forgetful).abs().amax(dim=(1, 2)) < 1e-4).tolist() == starts.tolist()


def test_a_memory_goes_only_to_the_next_segment_of_its_stream():
    memories, memory = StreamMemories(), Memory([torch.ones(1, 1, 1)], torch.zeros(1, 1).bool())
    memories.keep("mn", 4, memory)
    assert memories.before("mn", 5, torch.ones(1)) is memory
    for stream, segment, rows in [("zh", 5, 1), ("mn", 4, 1), ("mn", 6, 1), ("mn", 0, 1), ("mn", 5, 2)]:
        assert memories.before(stream, segment, torch.ones(rows)) is None


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("left", "right"), [(0, 3), (3, 0)])
def test_padding_changes_nothing(variant, causal, left, right):
    stack, sentence, source = make_stack(causal, WIDTH, **variant), tokens(1, 5), torch.randn(1, 4, WIDTH)
    alone = stack(sentence, LANGUAGE, source=Encoded(source, torch.zeros(1, 4, dtype=torch.bool))).states

    batch = torch.cat([torch.nn.functional.pad(sentence, (left, right), value=PAD), tokens(1, 8)])
    sources = torch.randn(2, 6, WIDTH)
    sources[0, :4] = source
    padded = stack(batch, LANGUAGE, source=Encoded(sources, torch.arange(6) >= torch.tensor([[4], [6]]))).states
    close(padded[:1, left : left + 5], alone)
    assert padded.isfinite().all()


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_decoder_cannot_see_ahead(variant):
    stack, text = make_stack(causal=True, **variant), tokens(2, 8)
    changed = torch.cat([text[:, :5], (text[:, 5:] + 1) % 46 + 4], dim=1)
    before, after = stack(text, LANGUAGE).states, stack(changed, LANGUAGE).states
    assert torch.equal(before[:, :5], after[:, :5])
    assert not torch.allclose(before[:, 5], after[:, 5])


def gradients(module, result):
    return torch.autograd.grad(result.sin().sum(), list(module.parameters()), materialize_grads=True)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("causal", "restarts"), [(False, False), (False, True), (True, False)])
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_padded_batch_with_few_wanted_places_equals_its_rows_in_full(variant, causal, restarts, share):
    stack, text, lengths = make_stack(causal, **variant), tokens(3, 9), [9, 4, 7]
    text[torch.arange(9) >= torch.tensor(lengths)[:, None]] = PAD
    wanted = (torch.rand(3, 9) < share) & (text != PAD)
    positions = (torch.arange(9) % 5).expand(3, -1) if restarts else None
    fast = stack(text, LANGUAGE, positions, wanted=wanted).states
    rows = [
        stack(text[None, row, :n], LANGUAGE, positions[:1, :n] if restarts else None).states[0, wanted[row, :n]]
        for row, n in enumerate(lengths)
    ]
    close(fast, torch.cat(rows))
    close(gradients(stack, fast), gradients(stack, torch.cat(rows)))


def test_recomputed_activations_give_the_same_gradients_under_dropout():
    stack = Stack(StackShape(50, 2, 2, WIDTH, 32, HEADS), DropoutRates(0.3, 0.3, 0.3), True, True, WIDTH)
    text, source = tokens(2, 6), Encoded(torch.randn(2, 4, WIDTH), torch.arange(4) >= torch.tensor([[4], [2]]))
    memory, results, saved = Memory([torch.randn(2, 3, WIDTH)] * 2, torch.eye(2, 3).bool()), [], []
    for stack.checkpoints_activations in (False, True):
        torch.manual_seed(1)
        saved.append([])
        with torch.autograd.graph.saved_tensors_hooks(lambda x: saved[-1].append(x) or x, lambda x: x):
            states = stack(text, LANGUAGE, memory=memory, source=source).states
        results.append(gradients(stack, states))
    close(*results)
    assert len(saved[1]) < len(saved[0]) / 4


@pytest.mark.parametrize("causal", [False, True])
def test_the_path_of_a_gpu_gives_the_same_states_and_gradients(causal, monkeypatch):
    stack, text = make_stack(causal), torch.nn.functional.pad(tokens(2, 6), (0, 2), value=PAD)
    on_cpu = stack(text, LANGUAGE).states
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    elsewhere = stack(text, LANGUAGE).states
    close(elsewhere, on_cpu)
    expected = gradients(stack, on_cpu)
    close(gradients(stack, elsewhere), expected)

    with torch.autocast("cpu", torch.float16):
        mixed = stack(text, LANGUAGE).states
    for half in (mixed, stack.half()(text, LANGUAGE).states):
        torch.testing.assert_close(half.float(), on_cpu, atol=0.05, rtol=0.05)
    stack.losses(half.flatten(0, 1)[None], text.flatten(), LossOptions(0.1)).smoothed.backward()
    assert all(weight.grad.isfinite().all() for weight in stack.parameters())


def test_no_tensor_has_length_by_length_by_width():
    class Largest(TorchDispatchMode):
        elements = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor):
                self.elements = max(self.elements, result.numel())
            return result

    length, width, heads = 100, 64, 2
    stack = Stack(StackShape(50, 2, 1, width, width, heads), DropoutRates(), causal=False, predicts=False)
    with Largest() as largest:
        stack(tokens(1, length), LANGUAGE, torch.arange(length)[None]).states.sum().backward()
    assert heads * length * length <= largest.elements <= heads * length * (2 * length - 1)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_at_its_rate_and_keeps_the_mean(rate):
    dropout = Dropout(rate)
    result = dropout(torch.ones(501, 401))
    for lane in range(4):  # the four elements that share a random number
        assert (result.flatten()[lane::4] == 0).float().mean() == pytest.approx(rate, abs=0.01)
    assert result.mean() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(result) is result


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["in blocks", "whole"])
def test_the_loss_and_its_gradients_equal_torchs(smoothing, dtype):
    inputs = [torch.randn(size, dtype=dtype, requires_grad=True) for size in ((600, 8), (5000, 8), (5000,))]
    logits = torch.nn.functional.linear(*inputs).float()
    target = torch.where(torch.arange(600) < 100, logits.argmax(dim=1), tokens(600))
    loss, nll, correct = output_losses(inputs[0][None], *inputs[1:], target, LossOptions(smoothing, True))
    expected = torch.nn.functional.cross_entropy(logits, target, reduction="sum", label_smoothing=smoothing)
    close(loss, expected)
    close(nll, torch.nn.functional.cross_entropy(logits, target, reduction="sum"))
    assert correct == (logits.argmax(dim=1) == target).sum()
    close(*(torch.autograd.grad(total / 10, inputs) for total in (loss, expected)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["in blocks", "as on a GPU"])
def test_r_drop_is_the_mean_cross_entropy_and_the_symmetric_divergence(dtype):
    inputs = [torch.randn(size, dtype=dtype, requires_grad=True) for size in ((2, 300, 8), (5000, 8), (5000,))]
    functional, target = torch.nn.functional, tokens(300)
    first, second = functional.linear(*inputs).float().log_softmax(dim=2)
    expected = sum(
        functional.cross_entropy(own, target, reduction="sum", label_smoothing=0.1)
        + 3 / 2 * functional.kl_div(own, other, reduction="sum", log_target=True)
        for own, other in ((first, second), (second, first))
    )
    loss = output_losses(*inputs, target, LossOptions(0.1, r_drop=3)).smoothed
    close(loss, expected / 2)
    close(*(torch.autograd.grad(total / 100, inputs) for total in (loss, expected / 2)))


@pytest.mark.parametrize("r_drop", [0.0, 2.0])
def test_bf16_training_has_nearly_the_gradients_of_fp32_and_leaves_inference_exact(r_drop):
    stack, rows, target = make_stack(True).train(), tokens(5, 9), tokens(45)

    def gradients():
        states = stack(rows, LANGUAGE).states.flatten(0, 1)
        passes = torch.stack([states, states.roll(1, 0)]) if r_drop else states[None]
        loss = stack.losses(passes, target, LossOptions(0.1, r_drop=r_drop)).smoothed
        return torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(stack.parameters()))])

    exact, states = gradients(), stack(rows, LANGUAGE).states
    stack.train_in_bf16()
    assert 1e-4 < (gradients() - exact).norm() / exact.norm() < 0.03
    assert torch.equal(stack.eval()(rows, LANGUAGE).states, states)
