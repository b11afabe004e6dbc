"""Going on from a model: mnzh train --start-from, and the commands that it chains."""

import json
import random
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.corpus.prepare import PrepareOptions, prepare
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.search.allowed_subwords import allowed_subwords
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from fairseq_xlm_mnzh.storage.locations import open_text_files
from fairseq_xlm_mnzh.storage.starting_model import folder_stages
from fairseq_xlm_mnzh.storage.weights import read_weights
from gpu import any_gpu
from running import PLUGIN, REPOSITORY, refusal, run
from store import STORED, TERM

RECIPE = REPOSITORY / "recipes/best.sh"  # as mnzh train runs it, but with the commands that start quickly
OLD = STORED / "version-1"
OLD_ROWS = toy.sentences(840, seed=5)[820:]  # the stored model's test set
NEW_WORDS = {"ᠴᠠᠵᠠ": "猫", "ᠶᠡᠸᠡ": "狗", "ᠹᠢᠵᠢ": "鱼", "ᠸᠣᠴᠣ": "鸟"}  # in consonants and characters that it never saw
CREDIT = "The toy corpus is under a toy licence."


def rows_with_new_words(count):
    rng, rows = random.Random(3), []
    for mongolian, chinese, _ in toy.sentences(count, seed=21):
        word = rng.choice(list(NEW_WORDS))
        if len(rows) % 3 == 0:
            rows.append((f"{word} {mongolian}", chinese + NEW_WORDS[word]))
        elif len(rows) % 3 == 1:
            rows.append((f"{mongolian} {word}", NEW_WORDS[word] + chinese))
        else:
            rows.append((mongolian, chinese))
    return rows


def correct(translator, rows):
    found = translator.translate([row[0] for row in rows], "mn", "zh")
    return sum(line == row[1] for line, row in zip(found, rows, strict=True))


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    """The int8 toy model of version 1, with a credit on its card, adapted from mn to zh."""
    root, rows = tmp_path_factory.mktemp("adapting"), rows_with_new_words(660)
    start = shutil.copytree(OLD / "model-int8", root / "old model")
    with (start / "README.md").open("a", encoding="utf-8") as card:
        card.write(f"\n{CREDIT}\n")
    splits = {"train": rows[:600], "valid": rows[600:630], "test": rows[630:]}
    files = [word for name, own in splits.items() for word in (f"--{name}", toy.write_pairs(root / f"{name}.tsv", own))]
    command = [RECIPE, "--start-from", start, *files, "--from", "mn", "--to", "zh", "--minutes", 600]
    command += ["--mt-updates", 150, "--mt-args", "--dropout 0 --max-tokens 400", "--out", root / "a run"]
    result = run(*command)
    return SimpleNamespace(start=start, out=root / "a run", files=files, command=command, result=result, **splits)


def fine_tuning(data, model, save_dir, *flags):
    fixed = ["--task", "xlm_translation", "--disable-validation", "--save-dir", save_dir]
    return ["fairseq-train", data, *PLUGIN, *fixed, "--finetune-from-model", model, *flags]


def test_it_learns_new_words_and_keeps_the_old_ones_and_the_glossary(adapted):
    before, after = Translator.load(adapted.start), Translator.load(adapted.out / "model")
    assert correct(before, adapted.test) <= 10
    assert correct(after, adapted.test) >= 24
    assert correct(after, OLD_ROWS) >= correct(before, OLD_ROWS) - 2
    assert TERM[1] in after.translate(f"{OLD_ROWS[0][0]} {TERM[0]}", "mn", "zh")


def test_it_reports_both_scores_and_owns_up_to_the_direction_that_it_did_not_train(adapted):
    table = (adapted.out / "results.md").read_text()
    assert table in adapted.result.stdout
    before, after = map(float, re.search(r"mn-zh +\| (\S+) → (\S+)", table).groups())
    facts = json.loads((adapted.out / "model/model.json").read_bytes())
    assert before + 10 < after == pytest.approx(facts["scores"][0]["scores"]["bleu"]["score"], abs=0.051)
    assert re.search(r"zh-mn .* not trained", table)
    assert "did not train zh → mn" in facts["summary"]


def test_the_card_keeps_the_old_training_files_and_the_credit_once(adapted):
    card = (adapted.out / "model/README.md").read_text()
    assert "| train.tsv | mn, zh | 800 | training data of an earlier model (stage 1) |" in card
    assert card.count(CREDIT) == 1
    assert [stage.notes.count(CREDIT) for stage in folder_stages(adapted.out / "model")] == [1, 0]


def test_a_finished_run_is_skipped_and_other_options_are_refused(adapted, tmp_path):
    again = run(*adapted.command)
    assert "\n+ " not in "\n" + again.stderr
    assert (adapted.out / "results.md").read_text() in again.stdout
    assert "was made from other options" in refusal(*adapted.command, "--minutes", 5)
    assert "lies within --out" in refusal(*adapted.command, "--start-from", adapted.out)
    assert "is not a model" in refusal(*adapted.command, "--start-from", OLD / "checkpoint_last.pt")
    assert "has the languages mn,zh" in refusal(*adapted.command, "--langs", "zh,mn")
    assert "Leave out --arch" in refusal(*adapted.command, "--arch", "transformer_xl_tiny")
    assert "Leave out --mono" in refusal(*adapted.command, "--mono", "zh=zh.txt")


def test_the_extended_folder_keeps_what_the_model_knew_and_adds_the_new_text(adapted):
    old, new = open_text_files(adapted.start), open_text_files(adapted.out)
    old_pieces, new_pieces = old.pipeline.subwords.pieces, new.pipeline.subwords.pieces
    size = len(old_pieces)
    assert new_pieces[:size] == old_pieces
    added = re.search(r"added (\d+) characters and (\d+) subwords", adapted.result.stdout)
    assert int(added[1]) + int(added[2]) == len(new_pieces) - size
    assert (new.counts()[:, :size] >= old.counts()).all()
    allowed = allowed_subwords(new_pieces, new.counts())
    assert (allowed[:, :size] >= allowed_subwords(old_pieces, old.counts())).all()
    assert allowed[:, new_pieces.index("猫")].tolist() == [False, True]
    words = new.pipeline.languages["mn"].words
    assert len(words) == len(old.pipeline.languages["mn"].words) + len(NEW_WORDS)
    assert {code: replace(own, habits=None) for code, own in new.settings.items()} == old.settings


def test_encode_and_decode_take_a_model_a_run_or_the_shipped_model(adapted):
    assert run("mnzh", "encode", "--data", adapted.start, "--lang", "zh", stdin="山猫\n").stdout.startswith("山 <0xE7>")
    assert run("mnzh", "encode", "--data", adapted.out, "--lang", "zh", stdin="山猫\n").stdout == "山 猫\n"
    assert run("mnzh", "decode", "--data", "shipped", "--lang", "mn", stdin="▁х ий\n").stdout == "хий\n"


def test_fine_tuning_starts_as_the_model_was_and_resumes_without_it(adapted, tmp_path):
    start, data = shutil.copytree(OLD / "model", tmp_path / "start"), adapted.out / "data/bin"
    command = fine_tuning(data, start, tmp_path, "--lr", "1e-9", "--warmup-updates", 1)
    assert "Leave out --arch and these options" in refusal(*command, "--decoder-layers", 3)
    run(*command, "--max-update", 1)
    shutil.rmtree(start)
    run(*command, "--max-update", 2)
    last = tmp_path / "checkpoint_last.pt"
    assert [stage.updates for stage in read_checkpoint(last).history.stages[1:]] == [2]
    sources = [row[0] for row in OLD_ROWS]
    assert Translator.load(last, data=data).translate(sources) == Translator.load(OLD / "model").translate(sources)


def test_a_model_that_is_fine_tuned_without_the_recipe_keeps_the_credit(adapted, tmp_path):
    data = adapted.out / "data/bin"
    run(*fine_tuning(data, adapted.start, tmp_path, "--max-update", 1))
    run("mnzh", "export", tmp_path / "checkpoint_last.pt", "--data", data, "--no-scores", "--out", tmp_path / "model")
    assert (tmp_path / "model/README.md").read_text().count(CREDIT) == 1


def test_a_checkpoint_takes_the_extended_vocabulary_on_a_gpu_with_unrounded_weights(adapted, tmp_path):
    flags = ["--lr", "1e-9", "--warmup-updates", 1, "--max-update", 1, "--bf16"]
    run(*fine_tuning(adapted.out / "data/bin", OLD / "checkpoint_last.pt", tmp_path, *flags), env=any_gpu())
    weights = read_checkpoint(tmp_path / "checkpoint_last.pt").weights
    for name, old in read_weights(OLD / "model/weights.safetensors").items():
        torch.testing.assert_close(weights[name][: len(old)], old, rtol=0, atol=1e-6)
    old_text, new_text = open_text_files(OLD / "model").pipeline, open_text_files(adapted.out).pipeline
    table = weights["encoder.stack.embeddings.tokens.weight"]
    (piece,) = new_text.encode("猫", "zh")
    torch.testing.assert_close(table[piece], table[old_text.encode("猫", "zh")].mean(dim=0), rtol=0, atol=1e-6)


def test_a_run_is_adapted_again_on_a_gpu(adapted, tmp_path):
    tiny = toy.write_pairs(tmp_path / "tiny.tsv", adapted.test[:3])
    files = ["--train", adapted.files[1], "--valid", tiny, "--test", tiny, "--from", "mn"]
    command = [RECIPE, "--start-from", adapted.out, *files, "--mt-updates", 2, "--mt-args", "--lr 1e-6"]
    result = run(*command, "--out", tmp_path / "run", env=any_gpu())
    assert (result.stdout + result.stderr).count("--device cuda") == 2
    assert correct(Translator.load(tmp_path / "run/model"), adapted.test) >= 24
    assert (tmp_path / "run/model/README.md").read_text().count(CREDIT) == 1


def test_another_vocabulary_is_refused_with_the_remedy(tmp_path):
    assert "different vocabulary" in refusal(*fine_tuning(OLD / "bin", "shipped", tmp_path))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"languages": ["zh", "mn"]}, "Give --langs mn,zh"),
        ({"segmenter": ["zh=jieba"]}, "Give no --segmenter"),
        ({"vocab_size": 400}, "has 14,645 pieces already"),
        ({"vocabulary": None}, "Name that with --vocabulary"),
        ({"vocabulary": "hf:any/model"}, "Name that with --vocabulary"),
        ({"vocabulary": str(STORED)}, "a model folder, a recipe's run folder, or the word shipped"),
    ],
)
def test_what_contradicts_the_vocabulary_is_refused(tmp_path, options, message):
    pairs = str(toy.write_pairs(tmp_path / "pairs.tsv", OLD_ROWS))
    usual = {"languages": ["mn", "zh"], "train": [pairs], "vocabulary": "shipped", "extend_vocabulary": True}
    with pytest.raises(UserError, match=message):
        prepare(PrepareOptions(out=tmp_path / "data", **(usual | options)))


def test_another_script_is_converted_unless_it_is_asked_for(adapted, tmp_path):
    options = ["--langs", "mn,zh", *adapted.files, "--vocabulary", "shipped", "--extend-vocabulary", "--out", tmp_path]
    assert "rows converted from traditional" in run("mnzh", "prepare", *options).stdout
    assert open_text_files(tmp_path / "bin").settings["mn"].scripts == ["Cyrillic"]
    assert "mn has two scripts" in run("mnzh", "prepare", *options, "--script", "traditional").stdout
    text = open_text_files(tmp_path / "bin")
    assert text.settings["mn"].scripts == ["Cyrillic", *open_text_files(adapted.start).settings["mn"].scripts]
    assert text.settings["mn"].source_view
    assert len(text.pipeline.encode(toy.WORDS_MN[0] + toy.PLURAL_MN, "mn", as_source=True)) == 2
