"""The progress of a translation through an aligned source, against a loop over its tokens."""

import torch
from torch.nn import functional

from fairseq_xlm_mnzh.aligned.coverage import ENDING_PENALTY, SourceWords
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS

TABLE = torch.randn(40, 256, generator=torch.Generator().manual_seed(0))


def source_of(rows):
    return SourceWords.of(functional.normalize(TABLE[torch.tensor([rows])], dim=2), torch.zeros(1, len(rows)).bool())


def test_all_tokens_at_once_give_what_one_at_a_time_gives():
    words, tokens = source_of([20, 21, 22, 21, 23]), torch.tensor([[EOS, 22, 30, 21, 31, 32, 20, 22]])
    together, step = words.along(words.start(), tokens, TABLE), words.start()
    for place in range(tokens.size(1)):
        step = words.after_each(step, tokens[:, place, None], TABLE)
        torch.testing.assert_close(step, together.columns(torch.tensor([[place]])), atol=1e-4, rtol=0)


def test_a_translated_word_is_covered_and_a_particle_moves_nothing():
    words = source_of([20, 21, 22, 23])
    progress = words.along(words.start(), torch.tensor([[EOS, 22, 30, 21, 31]]), TABLE)
    assert progress.covered[0, -1].round().tolist() == [0, 1, 1, 0]
    assert progress.latest[0].argmax(dim=1).tolist() == [0, 2, 2, 1, 1]
    assert (words.ending_penalty(progress, 0)[0] / ENDING_PENALTY).round().tolist() == [4, 3, 3, 2, 2]
    assert not words.ending_penalty(progress, written=12).any()
    bias = words.attention_bias(progress, heads=6)[0, :, 1]  # after the third word
    assert bias[0].argmax() == 3 and bias[1].argmin() == 2 and bias[2].argmax() == 2 and bias[5].argmax() == 1


def test_padding_changes_nothing():
    alone, tokens = source_of([20, 21, 22]), torch.tensor([[EOS, 22, 30, 21, 31]])
    padded = SourceWords.of(functional.pad(alone.states, (0, 0, 0, 30)), torch.arange(33)[None] >= 3)
    own, other = (words.along(words.start(), tokens, TABLE) for words in (alone, padded))
    torch.testing.assert_close(own, tuple(part[:, :, :3] for part in other))
    torch.testing.assert_close(alone.ending_penalty(own, 1), padded.ending_penalty(other, 1))
