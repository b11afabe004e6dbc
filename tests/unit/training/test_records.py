"""A stage's record names the same work in every release, installation and locale."""

import pytest

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.training import records

STEP = "-m fairseq_xlm_mnzh.training.experiments.split_words"


@pytest.mark.parametrize(
    "old_command",
    [
        "run /src/.venv/bin/python /src/recipes/split_words.py 词.tsv run/words mn zh",
        r"run /my\ src/bin/python /my\ src/recipes/split_words.py 词.tsv run/words mn zh",
        r"run $'/\350\257\215/bin/python' $'/\350\257\215/recipes/split_words.py' $'\350\257\215.tsv' run/words mn zh",
    ],
)
def test_a_script_of_release_1_is_the_same_step_as_its_module(tmp_path, old_command):
    (tmp_path / "finished").write_text(f"{old_command}\n12 34\n")
    assert not records.begin(tmp_path, f"run /tools/bin/python3.12 {STEP} 词.tsv run/words mn zh\n12 34 词.tsv")
    with pytest.raises(UserError, match="made from other options"):
        records.begin(tmp_path, f"run /tools/bin/python3.12 {STEP} 词.tsv run/words zh mn\n12 34 词.tsv")


def test_a_damaged_record_is_refused(tmp_path):
    records.write(tmp_path / "finished", "run mnzh prepare 'half")
    with pytest.raises(UserError, match="its command differs"):
        records.begin(tmp_path, "run mnzh prepare half")
