"""fairseq's commands on checkpoints that are cut short, foreign, or hold code."""

import os

import torch

from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from running import refusal, train_command, translate_command


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_bad_checkpoints_get_one_message_and_run_no_code(corpus, translator, tmp_path):
    last, state = tmp_path / "checkpoint_last.pt", read_checkpoint(translator.best).state
    translating = translate_command("fairseq-generate", corpus.bin, last, "-s", "mn", "-t", "zh")
    resuming = train_command(corpus.bin, "xlm_translation", tmp_path)

    torch.save({**state, "args": Planted(tmp_path / "ran")}, last)
    assert all("was not opened" in refusal(*command) for command in (translating, resuming))
    assert not (tmp_path / "ran").exists()
    last.write_bytes(translator.best.read_bytes()[:100_000])
    assert "is cut short" in refusal(*resuming)
    torch.save({"model": state["model"]}, last)
    assert "was not trained with fairseq_xlm_mnzh" in refusal(*translating)
