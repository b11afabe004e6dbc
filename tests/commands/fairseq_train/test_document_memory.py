"""A translator that remembers the earlier sentences of its document."""

import pytest
import torch

import toy
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from running import (
    STORY_FLAGS,
    interactive,
    logged,
    output_lines,
    refusal,
    run,
    train,
    train_command,
    translate_command,
)


def generated(stories, model, *flags):
    return output_lines(run(*translate_command("fairseq-generate", stories.bin, model, *flags)).stdout)


def pronouns_right(outputs, rows):
    return sum(output[:1] == row[1][0] for output, row in zip(outputs[1::2], rows[1::2], strict=True)) / len(rows[1::2])


def test_only_with_memory_is_a_pronoun_right_that_the_sentence_before_decides(stories, tmp_path):
    outputs = generated(stories, stories.model)
    assert pronouns_right(outputs, stories.test) >= 0.95
    assert generated(stories, stories.model, "--stock-search", "--batch-size", 7) == outputs

    log = train(stories.bin, "xlm_translation", tmp_path, *STORY_FLAGS, "--max-update", 400)
    forgetful = generated(stories, tmp_path / "checkpoint_last.pt")
    assert pronouns_right(forgetful, stories.test) < 0.7
    assert sum(output[1:] == row[1][1:] for output, row in zip(forgetful, stories.test, strict=True)) > 0.9 * len(
        outputs
    )
    assert logged(stories.log)[-1]["ppl"] < logged(log)[-1]["ppl"]


def test_interactive_remembers_across_buffers_and_forgets_at_a_blank_line(stories):
    (father, mother), pronoun = (f"{person} бал бам бан" for person in toy.PEOPLE), "тэр гэл гэм гэн"
    lines = [father, pronoun, mother, pronoun, "", pronoun, "", father, "", pronoun, "", mother, "", pronoun]
    result = interactive(stories.bin, stories.model, lines, "--buffer-size", 3).stdout
    assert [output_lines(result)[line][0] for line in (1, 3)] == ["他", "她"]
    scores = [float(line.split("\t")[1]) for line in result.split("\n") if line.startswith("D-")]
    assert scores[9] == pytest.approx(scores[5], abs=1e-4) == scores[13]
    assert scores[5] not in (pytest.approx(scores[1], abs=1e-4), pytest.approx(scores[3], abs=1e-4))


def test_the_memory_survives_a_restart(stories, tmp_path):
    for name, stops in (("whole", [6]), ("broken", [3, 6])):
        for stop in stops:
            flags = [*STORY_FLAGS, "--mem-len", 8, "--update-freq", 2, "--disable-validation", "--max-update", stop]
            train(stories.bin, "xlm_translation", tmp_path / name, *flags)
    weights = [read_checkpoint(tmp_path / name / "checkpoint_last.pt").weights for name in ("whole", "broken")]
    torch.testing.assert_close(*weights, atol=0, rtol=0)


def test_memory_needs_documents(corpus, tmp_path):
    assert "has no pairs in documents" in refusal(
        *train_command(corpus.bin, "xlm_translation", tmp_path, "--mem-len", 8)
    )
