"""The schedules of the weights of a loss."""

import pytest

from fairseq_xlm_mnzh.data.schedules import Schedule
from fairseq_xlm_mnzh.errors import UserError


def test_a_schedule_is_piecewise_linear():
    schedule = Schedule("0:1,100:0.1,300:0", "--weight")
    assert [schedule(update) for update in (0, 50, 100, 200, 999)] == pytest.approx([1, 0.55, 0.1, 0.05, 0])
    assert (Schedule("0.5", "--weight")(7), Schedule("0:0,9:0", "--weight").is_used) == (0.5, False)
    for text in ("", "-1", "nan", "1,2", "5:1,5:0", "a:1", "1:2:3"):
        with pytest.raises(UserError, match="--weight"):
            Schedule(text, "--weight")
