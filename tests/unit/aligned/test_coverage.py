"""The progress of a translation through an aligned source, against a loop over its tokens."""

import torch
from torch.nn import functional

from fairseq_xlm_mnzh.aligned.coverage import ENDING_PENALTY, Coverage
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS

TABLE = torch.randn(40, 256, generator=torch.Generator().manual_seed(0))


def source_of(rows):
    return Coverage.start(functional.normalize(TABLE[torch.tensor([rows])], dim=2), torch.zeros(1, len(rows)).bool())


def test_all_tokens_at_once_give_what_one_at_a_time_gives():
    words, tokens = source_of([20, 21, 22, 21, 23]), torch.tensor([[EOS, 22, 30, 21, 31, 32, 20, 22]])
    together, step = words.after_sequence(tokens, TABLE), words
    for index in range(tokens.size(1)):
        step = step.after_step(tokens[:, index, None], TABLE)
        torch.testing.assert_close(step, together.columns(torch.tensor([[index]])), atol=1e-4, rtol=0)


def test_a_translated_word_is_covered_and_a_particle_moves_nothing():
    words = source_of([20, 21, 22, 23])
    progress = words.after_sequence(torch.tensor([[EOS, 22, 30, 21, 31]]), TABLE)
    assert progress.covered[0, -1].round().tolist() == [0, 1, 1, 0]
    assert progress.latest[0].argmax(dim=1).tolist() == [0, 2, 2, 1, 1]
    assert (progress.ending_penalty(0)[0] / ENDING_PENALTY).round().tolist() == [4, 3, 3, 2, 2]
    assert not progress.ending_penalty(written=12).any()
    bias = progress.attention_bias(heads=6)[0, :, 1]  # after the third word
    assert bias[0].argmax() == 3 and bias[1].argmin() == 2 and bias[2].argmax() == 2 and bias[5].argmax() == 1


def test_padding_changes_nothing():
    alone, tokens = source_of([20, 21, 22]), torch.tensor([[EOS, 22, 30, 21, 31]])
    padded = Coverage.start(functional.pad(alone.words, (0, 0, 0, 30)), torch.arange(33)[None] >= 3)
    own, other = (words.after_sequence(tokens, TABLE) for words in (alone, padded))
    torch.testing.assert_close((own.covered, own.latest), (other.covered[:, :, :3], other.latest[:, :, :3]))
    torch.testing.assert_close(own.ending_penalty(1), other.ending_penalty(1))
