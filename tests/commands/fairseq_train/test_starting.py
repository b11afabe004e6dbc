"""Starting a translator from language models, and going on without them."""

import logging
import shutil

import pytest
import torch

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from fairseq_xlm_mnzh.storage.model_record import RECORD_KEY
from running import (
    loaded,
    logged,
    output_lines,
    refusal,
    run,
    started,
    train,
    train_command,
    translate_command,
)

TOKENS = torch.randint(40, 380, (3, 9), generator=torch.Generator().manual_seed(0))
LANGUAGE = torch.tensor([[1]])


def states(stack):
    return stack(TOKENS, LANGUAGE).states


def test_an_initialised_encoder_reproduces_its_language_models_states(corpus, tlm, tmp_path):
    _, model = started(corpus.bin, "xlm_translation", tmp_path, "--init-encoder", tlm.best)
    expected = states(loaded(tlm.best).stack("encoder"))
    assert torch.equal(model.encoder(TOKENS, src_language=1, tgt_language=0).encoded.states, expected)
    assert not torch.allclose(states(model.stack("decoder")), expected)


def test_an_initialised_decoder_reproduces_its_language_models_logits(corpus, clm, tmp_path):
    _, model = started(corpus.bin, "xlm_translation", tmp_path, "--init-decoder", clm.best)
    decoder = model.stack("decoder")
    assert torch.equal(decoder.logits(states(decoder)), loaded(clm.best)(TOKENS, LANGUAGE)[0])


def test_either_side_takes_either_kind_and_the_log_says_what_is_fresh(corpus, tlm, clm, tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        _, model = started(
            corpus.bin, "xlm_translation", tmp_path, "--init-encoder", clm.best, "--init-decoder", tlm.best
        )
    for role, lm, its_role in (("encoder", clm, "decoder"), ("decoder", tlm, "encoder")):
        theirs = loaded(lm.best).stack(its_role).state_dict()
        for name, weight in model.stack(role).state_dict().items():
            assert "cross_attention" in name or torch.equal(weight, theirs[name])
    assert "(causal LM): fresh 0 parameters: none" in caplog.text
    assert "parameters: layers.*.cross_attention, layers.*.cross_attention_norm\n" in caplog.text
    assert "two token tables" in caplog.text


def test_one_language_model_for_both_sides_gives_one_table(corpus, tlm, tmp_path):
    _, model = started(corpus.bin, "xlm_translation", tmp_path, "--init-encoder", tlm.best, "--init-decoder", tlm.best)
    assert model.stack("encoder").embeddings.tokens is model.stack("decoder").embeddings.tokens


def test_another_vocabulary_is_refused_by_name(three_languages, tlm, tmp_path):
    message = refusal(*train_command(three_languages, "xlm_translation", tmp_path, "--init-encoder", tlm.best))
    assert message.startswith(f"--init-encoder {tlm.best} has a different vocabulary")
    assert str(three_languages) in message


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--decoder-layers", 3], r"layers is 2 there and 3 here \(--decoder-layers\)"),
        (["--decoder-attention-heads", 2], "attention_heads is 4 there and 2 here"),
        (["--norm", "post"], "norm is pre there and post here"),
        (["--positions", "absolute"], "positions is relative there and absolute here"),
    ],
)
def test_another_shape_is_refused_by_name(corpus, clm, tmp_path, flags, message):
    with pytest.raises(UserError, match=f"--init-decoder .* different shape .*{message}"):
        started(corpus.bin, "xlm_translation", tmp_path, "--init-decoder", clm.best, *flags)


def test_what_is_no_language_model_is_refused(corpus, clm, translator, tmp_path):
    (tmp_path / "cut.pt").write_bytes(clm.best.read_bytes()[:5000])
    torch.save({"model": {}}, tmp_path / "foreign.pt")
    state = torch.load(clm.best)
    state["task_state"][RECORD_KEY]["version"] += 1
    torch.save(state, tmp_path / "later.pt")
    for path, message in [
        (translator.best, "is a translator"),
        (tmp_path / "absent.pt", "no such checkpoint"),
        (tmp_path / "cut.pt", "cut short"),
        (tmp_path / "foreign.pt", "not trained with fairseq_xlm_mnzh"),
        (tmp_path / "later.pt", "Upgrade fairseq_xlm_mnzh"),
    ]:
        with pytest.raises(UserError, match=message):
            started(corpus.bin, "xlm_translation", tmp_path, "--init-encoder", path)


def test_resuming_and_translating_never_need_the_language_models_again(corpus, tlm, clm, tmp_path):
    starts = [shutil.copy(lm.best, tmp_path / f"{lm.folder.name}.pt") for lm in (tlm, clm)]
    flags = [
        "--init-encoder",
        starts[0],
        "--init-decoder",
        starts[1],
        "--no-eval-bleu",
        "-s",
        "zh",
        "-t",
        "mn",
    ]
    train(corpus.bin, "xlm_translation", tmp_path / "whole", *flags, "--max-update", 12)
    train(corpus.bin, "xlm_translation", tmp_path / "broken", *flags, "--max-update", 5)
    for start in starts:
        start.unlink()

    log = train(corpus.bin, "xlm_translation", tmp_path / "broken", *flags, "--max-update", 12)
    assert [key for key in logged(log)[-1] if key.startswith("ppl_")] == ["ppl_zh-mn"]
    whole, broken = (read_checkpoint(tmp_path / name / "checkpoint_last.pt") for name in ("whole", "broken"))
    torch.testing.assert_close(broken.weights, whole.weights, rtol=0, atol=0)

    command = translate_command("fairseq-interactive", corpus.bin, broken.path)  # its one direction needs no -s
    assert len(output_lines(run(*command, stdin="山水\n").stdout)) == 1
    assert "was not trained in that direction. Give -s zh -t mn" in refusal(*command, "-s", "mn", "-t", "zh")


def test_a_save_dir_of_another_model_is_refused(corpus, tlm):
    with pytest.raises(UserError, match="is a masked LM, so a translator cannot go on from it"):
        started(corpus.bin, "xlm_translation", tlm.folder)


def test_fine_tuning_has_its_own_time_limit(corpus, translator, tmp_path):
    state = read_checkpoint(translator.best).state
    state["extra_state"]["previous_training_time"] = 7200
    torch.save(state, start := tmp_path / "two hours old.pt")
    limits = ["--stop-time-hours", 1, "--max-update", 3, "--disable-validation"]
    train(corpus.bin, "xlm_translation", tmp_path, "--finetune-from-model", start, "--share-embeddings", "no", *limits)
    assert read_checkpoint(tmp_path / "checkpoint_last.pt").updates == 3
