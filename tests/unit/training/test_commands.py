"""Work in a child process returns its result, and fails as it would have in the parent."""

import os

import pytest

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.training.commands import in_child_process


def test_the_result_the_error_or_the_death_of_a_child_is_passed_on(tmp_path):
    assert in_child_process(os.getppid) == os.getpid()
    with pytest.raises(FileNotFoundError, match="absent"):
        in_child_process(os.listdir, tmp_path / "absent")
    with pytest.raises(UserError, match="was killed"):
        in_child_process(os._exit, 9)
