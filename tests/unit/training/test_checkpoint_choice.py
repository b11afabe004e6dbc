"""The choice between a translator's best checkpoint and the average of its last ones."""

import json

import pytest

from fairseq_xlm_mnzh.training.checkpoint_choice import AVERAGE, BEST, better_checkpoint, logged_score


@pytest.mark.parametrize(
    ("average", "best", "chosen"),
    [(10.0, 9.5, AVERAGE), (9.5, 10.0, BEST), (3.0, 3.0, AVERAGE), (None, 0.0, BEST), (None, None, AVERAGE)],
)
def test_the_better_score_wins_and_the_average_wins_a_tie(average, best, chosen):
    assert better_checkpoint(average, best) == chosen


@pytest.mark.parametrize(
    ("figures", "score"),
    [
        ({"valid_round_trip": "80", "valid_bleu_mn-zh": "1", "valid_bleu": "0"}, 0),
        ({"valid_bleu": None, "valid_round_trip": "41.5"}, 41.5),
        ({"valid_loss": "3.1"}, None),
    ],
)
def test_the_score_is_bleu_or_else_the_round_trip(figures, score):
    log = f"12:00:00 | INFO | fairseq | loading\n12:00:01 | INFO | valid | {json.dumps(figures)}\n"
    assert logged_score(log) == score
