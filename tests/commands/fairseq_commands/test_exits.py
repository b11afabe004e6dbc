"""How fairseq's commands end when they are interrupted, or cannot write."""

import os
import signal
import subprocess

import pytest

from running import COLD, ENVIRONMENT, refusal, train_command, translate_command


def test_ctrl_c_in_training_says_how_to_go_on(corpus, tmp_path):
    flags = ["--num-workers", 2, "--log-interval", 1, "--max-update", 100_000]
    command = list(map(str, train_command(corpus.bin, "xlm_translation", tmp_path, *flags)))
    (tmp_path / "dummy").write_text("mine")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def as_in_a_terminal():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, env=COLD, preexec_fn=as_in_a_terminal, **pipes) as process:
        next(line for line in process.stdout if "train_inner" in line)
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert errors.endswith("Interrupted. Run the same command again to go on from the last checkpoint.\n")
    assert (tmp_path / "dummy").read_text() == "mine"


@pytest.mark.parametrize("name", ["fairseq-interactive", "fairseq-generate"])
def test_a_closed_pipe_ends_a_command_quietly(corpus, translator, name):
    command = list(map(str, translate_command(name, corpus.bin, translator.best, "-s", "mn")))
    reading, writing = os.pipe()
    os.close(reading)
    text = f"{corpus.test[0][0]}\n".encode()
    result = subprocess.run(command, input=text, stdout=writing, stderr=subprocess.PIPE, env=ENVIRONMENT)
    os.close(writing)
    assert result.returncode == 141
    assert not any(word in result.stderr for word in (b"Traceback", b"Broken", b"error"))


def test_a_path_that_cannot_be_written_gets_one_message(corpus, tmp_path):
    (tmp_path / "file").touch()
    message = refusal(*train_command(corpus.bin, "xlm_translation", tmp_path / "file"))
    assert "file cannot be written" in message
    message = refusal(*train_command(corpus.bin, "xlm_translation", tmp_path, "--log-file", tmp_path / "no/log"))
    assert "no/log: No such file or directory" in message
