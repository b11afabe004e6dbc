"""The history that checkpoints carry, and what the card and model.json make of it."""

import json
import logging
import shutil
from types import SimpleNamespace

import pytest
import torch

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.storage.checkpoints import averaged_task_state, read_checkpoint
from fairseq_xlm_mnzh.storage.model_record import stored_history
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from fairseq_xlm_mnzh.storage.training_history import public_name, short_name
from running import PLUGIN, run, started, train
from store import STORED, TERM, TRAINING, UPDATES

OLD = STORED / "version-1"
BRIEFLY = ["--max-tokens", 200, "--disable-validation"]
HOHHOT, BAOTOU, ORDOS = "ᠬᠥᠬᠡᠬᠣᠲᠠ", "ᠪᠤᠭᠤᠲᠤ", "ᠣᠷᠳᠣᠰ"
SLOTS = ("made from all prepared pairs", "examples of slots", "mn,zh")


def read_by(stage):
    return {(reading.origin.split("/")[-1], reading.use, ",".join(reading.languages)) for reading in stage.read}


def stages_of(checkpoint):
    return [(stage.task, stage.updates) for stage in read_checkpoint(checkpoint).history.stages]


def monolingual_rows(data):
    (corpus,) = PreparedFolder(data).monolingual("train", "zh")
    return corpus.sizes["train"]


def first_stage(*arguments):
    """What a run would record after one update, found in this process to save time."""
    task, _ = started(*arguments)
    task.load_dataset("train", combine=True)
    task.stage_log.note_update(0)
    return stored_history(task.state_dict()).stages[0]


def exported(checkpoint, data, out):
    run("mnzh", "export", checkpoint, "--data", data, "--no-scores", "--out", out)
    return (out / "README.md").read_text(), json.loads((out / "model.json").read_bytes())


def terms(translator, text):
    (found,) = translator.translate_in_detail([text], "mn", "zh", beam=1)
    return [translation for _, translation in found.terms]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Two prepared folders with one vocabulary, and a translator of the first that starts from a masked LM."""
    root, rows = tmp_path_factory.mktemp("secret") / "corpora", toy.sentences(520, seed=11)
    root.mkdir()
    parts = {"pairs": rows[:200], "ju|nk": rows[200:260], "later": rows[260:400], "valid": rows[400:405]}
    parts |= {"names": [(HOHHOT, "呼和浩特"), (BAOTOU, "包克图")], "new": [(BAOTOU, "包头"), (ORDOS, "鄂尔多斯")]}
    parts["words"] = list(zip(toy.WORDS_MN, toy.WORDS_ZH, strict=True))
    files = {name: toy.write_pairs(root / f"{name}.tsv", own) for name, own in parts.items()}
    mono = {
        code: f"{code}={toy.write_lines(root / f'{code}.txt', [row[side] for row in rows[410:]])}"
        for side, code in enumerate(["mn", "zh"])
    }
    prepare = ["mnzh", "prepare", "--langs", "mn,zh", "--valid", files["valid"], "--test", files["valid"]]
    first = ["--train", files["pairs"], files["ju|nk"], "--mono", *mono.values(), "--glossary", files["names"]]
    run(*prepare, *first, "--out", root / "first")
    second = ["--train", files["later"], "--mono", mono["zh"], "--glossary", files["new"]]
    run(*prepare, *second, "--vocabulary", root / "first/bin", "--out", root / "second")

    data, lm = root / "first/bin", root / "lm/checkpoint_last.pt"
    switching = ["--code-switch", files["words"], "--tokens-per-sample", 20]
    train(data, "xlm_mlm", lm.parent, *BRIEFLY, *switching, "--max-update", 2)
    starts = ["--init-encoder", lm, "--init-decoder", lm, "--corpus-weights", "ju|nk.tsv=0"]
    for updates in (1, 3):
        train(data, "xlm_translation", root / "mt", *BRIEFLY, *starts, "--max-update", updates)
    return SimpleNamespace(root=root, first=data, second=root / "second/bin", mt=root / "mt/checkpoint_last.pt")


def test_each_stage_is_recorded_once_with_only_what_it_read(project):
    lm, translator = read_checkpoint(project.mt).history.stages
    assert stages_of(project.mt) == [("xlm_mlm", 2), ("xlm_translation", 3)]
    assert lm.stacks == ["encoder", "decoder"]
    assert read_by(lm) == {
        ("mn.txt", "monolingual text", "mn"),
        ("zh.txt", "monolingual text", "zh"),
        ("words.tsv", "a dictionary for code-switching", "mn,zh"),
    }
    assert read_by(translator) - {SLOTS} == {("pairs.tsv", "pairs", "mn,zh"), ("names.tsv", "pairs", "mn,zh")}


def test_continued_training_keeps_the_history_and_the_glossary_through_average_and_tune(project, tmp_path):
    command = [project.second, "xlm_translation", tmp_path, *BRIEFLY, "--finetune-from-model", project.mt]
    for updates in (1, 2):
        train(*command, "--max-update", updates, "--save-interval-updates", 1)
    run("mnzh", "average", tmp_path, "--out", mean := tmp_path / "mean.pt")
    run("mnzh", "tune", mean, "--data", project.second)
    card, facts = exported(mean, project.second, tmp_path / "model")

    assert [(stage["task"], stage["updates"]) for stage in facts["history"]] == [
        ("xlm_mlm", 2),
        ("xlm_translation", 3),
        ("xlm_translation", 2),
    ]
    names = ["mn.txt", "zh.txt", "words.tsv", "pairs.tsv", "names.tsv", "later.tsv", "new.tsv"]
    assert sorted(file["origin"] for file in facts["data"]) == sorted(f"corpora/{name}" for name in names)
    assert "| corpora/pairs.tsv | mn, zh | 200 | pairs (stage 2) |" in card
    assert "| corpora/later.tsv | mn, zh | 140 | pairs (stage 3) |" in card
    assert f"| corpora/zh.txt | zh | {monolingual_rows(project.first)} | monolingual text (stage 1) |" in card
    assert "| 1 | xlm\\_mlm | 2 | encoder, decoder |" in card
    assert "nk.tsv" not in card
    assert "secret" not in card + json.dumps(facts)
    for translator in (Translator.load(tmp_path / "model"), Translator.load(mean, data=project.second)):
        assert terms(translator, f"{HOHHOT} {BAOTOU} {ORDOS}") == ["呼和浩特", "包头", "鄂尔多斯"]


def test_resuming_on_another_folder_is_another_stage_and_averages_hold_both(project, tmp_path):
    last = shutil.copy(project.mt, tmp_path / "checkpoint_last.pt")
    train(project.second, "xlm_translation", tmp_path, *BRIEFLY, "--max-update", 5)
    assert stages_of(last) == [("xlm_mlm", 2), ("xlm_translation", 3), ("xlm_translation", 2)]
    newer, older = read_checkpoint(last), read_checkpoint(project.mt)
    assert stored_history(averaged_task_state([newer, older])).stages == newer.history.stages


def test_a_users_text_stays_text_on_the_card(project, tmp_path):
    train(project.first, "xlm_translation", tmp_path, *BRIEFLY, "--max-update", 1)
    summary = "1. <b>[toy](x)</b>"
    run(
        "mnzh",
        "export",
        tmp_path,
        "--data",
        project.first,
        "--no-scores",
        "--summary",
        summary,
        "--out",
        tmp_path / "m",
    )
    card = (tmp_path / "m/README.md").read_text()
    assert "\n1\\. \\<b\\>\\[toy\\](x)\\</b\\>\n" in card
    assert "| corpora/ju\\|nk.tsv | mn, zh | 60 | pairs (stage 1) |" in card
    assert "mn.txt" not in card


def test_a_term_that_never_had_weight_read_nothing(project, tmp_path):
    weights = ["--parallel-weight", "50:0,60:1", "--back-translation-weight", 0]
    train(project.first, "xlm_unmt", tmp_path, *BRIEFLY, *weights, "--max-update", 1)
    (stage,) = read_checkpoint(tmp_path / "checkpoint_last.pt").history.stages
    assert read_by(stage) == {("mn.txt", "text to denoise", "mn"), ("zh.txt", "text to denoise", "zh")}


def test_language_models_record_pairs_and_their_sides(project, tmp_path):
    causal = {("later.tsv", "monolingual text", "mn"), ("zh.txt", "monolingual text", "zh")}
    assert read_by(first_stage(project.second, "xlm_clm", tmp_path)) == causal
    pairs = {("later.tsv", "pairs", "mn,zh"), ("new.tsv", "pairs", "mn,zh")}
    assert read_by(first_stage(project.second, "xlm_tlm", tmp_path)) == causal | pairs
    classifier = first_stage(OLD / "bin", "xlm_classification", tmp_path, "--train-langs", "zh")
    assert read_by(classifier) == {("train.tsv", "labelled sentences", "zh")}


def test_back_translations_and_word_vectors_are_recorded(project, tmp_path):
    toy.write_lines(tmp_path / "made.mn", ["▁"] * monolingual_rows(project.first))
    sources = ["--only-source", "-s", "mn", "-t", "zh", "--trainpref", tmp_path / "made"]
    run("fairseq-preprocess", *PLUGIN, *sources, "--srcdict", project.first / "dict.txt", "--destdir", tmp_path)
    stage = first_stage(project.first, "xlm_translation", tmp_path, "--back-translations", tmp_path)
    assert {one for one in read_by(stage) if ".txt" in one[0]} == {
        ("zh.txt", "text that an earlier model back-translated", "zh")
    }
    vectors = toy.write_lines(tmp_path / "zh.vec", ["2 2", "山 1 0", "水 0 1"])
    stage = first_stage(project.first, "xlm_translation", tmp_path, "--init-embeddings", vectors)
    assert (stage.task, read_by(stage)) == ("word vectors", {("zh.vec", "word vectors", "")})


def test_a_checkpoint_of_version_1_gets_a_card_that_says_what_is_not_known(tmp_path):
    card, facts = exported(OLD / "checkpoint_last.pt", OLD / "bin", tmp_path / "model")
    assert f"| 1 | xlm\\_translation | {UPDATES:,} | encoder, decoder |" in card
    assert "What stage 1 read is not known" in card
    assert "may have read only some" in card
    assert (facts["history"][0]["read"], facts["data"]) == (None, [])


def test_going_on_from_version_1_finds_its_glossary_or_says_that_it_cannot(tmp_path, caplog):
    pairs = toy.write_pairs(tmp_path / "more.tsv", toy.sentences(200, seed=12))
    run("mnzh", "prepare", "--langs", "mn,zh", "--train", pairs, "--vocabulary", OLD / "bin", "--out", tmp_path / "new")
    data, state = tmp_path / "new/bin", read_checkpoint(OLD / "checkpoint_last.pt").state
    flags = [*TRAINING, "--finetune-from-model", tmp_path / "old.pt"]
    for place in (tmp_path / "gone", OLD / "bin"):
        state["cfg"]["task"]["data"] = str(place)
        torch.save(state, tmp_path / "old.pt")
        caplog.clear()
        with caplog.at_level(logging.WARNING):
            started(data, "xlm_translation", tmp_path / "mt", *flags)
        assert ("does not hold its glossaries" in caplog.text) == (not place.exists())

    train(data, "xlm_translation", tmp_path / "mt", *flags, *BRIEFLY, "--max-update", 1)
    card, _ = exported(tmp_path / "mt", data, tmp_path / "model")
    assert "What stage 1 read is not known" in card
    assert "pairs (stage 2)" in card
    assert terms(Translator.load(tmp_path / "model"), TERM[0]) == [TERM[1]]


@pytest.mark.parametrize(
    ("origin", "name"),
    [
        ("/srv/private/news/train.tsv", "news/train.tsv"),
        ("/home/someone/train.tsv", "train.tsv"),
        ("C:\\Users\\someone\\train.tsv", "train.tsv"),
        ("../train.tsv", "train.tsv"),
        ("mn=/srv/private/news/a.txt,zh=/Users/someone/b.txt", "news/a.txt, b.txt"),
        ("/srv/private/size=2/train.tsv", "size=2/train.tsv"),
    ],
)
def test_names_keep_no_private_path(origin, name):
    assert short_name(origin) == name


def test_a_public_model_keeps_its_name_and_loses_its_path(tmp_path):
    assert public_name("hf:FacebookAI/xlm-roberta-base") == "hf:FacebookAI/xlm-roberta-base"
    (folder := tmp_path / "models/encoder").mkdir(parents=True)
    assert public_name(f"hf:{folder}") == public_name(str(folder)) == "models/encoder"
