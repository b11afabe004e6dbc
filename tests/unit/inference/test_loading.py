"""The one loader: model folders, checkpoints, run folders, the shipped model and ensembles."""

import math
import shutil

import pytest

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.inference.loading import SHIPPED, locate_models
from running import interactive, output_lines, refusal, run
from variants import BIN, CHECKPOINT, MODEL, SOURCES, variant


def test_a_run_folder_stands_for_its_checkpoint_until_it_has_a_model(tmp_path):
    shutil.copytree(BIN, tmp_path / "data/bin")
    checkpoint = variant(tmp_path / "mt/model.pt")
    expected = Translator.load(MODEL).translate(SOURCES)
    assert locate_models(tmp_path) == [(checkpoint, tmp_path / "data/bin")]
    assert Translator.load(tmp_path).translate(SOURCES) == expected

    assert run("mnzh", "tune", tmp_path).stdout == f"wrote {checkpoint}\n"
    run("mnzh", "export", tmp_path, "--no-scores", "--out", tmp_path / "model")
    assert locate_models(tmp_path) == [(tmp_path / "model", None)]
    assert locate_models(tmp_path, BIN) == [(checkpoint, BIN)]
    assert Translator.load(tmp_path).translate(SOURCES) == expected


def test_a_folder_of_that_very_name_comes_before_the_word_shipped_and_a_colon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert locate_models(f"shipped:{MODEL}") == [(SHIPPED, None), (MODEL, None)]
    for name in ("shipped", "a:b"):
        shutil.copytree(MODEL, name)
        assert Translator.load(name).model.text.path.resolve() == tmp_path / name


@pytest.mark.parametrize(
    ("names", "data", "message"),
    [
        (CHECKPOINT, None, "is a checkpoint. Give the bin folder"),
        (MODEL, BIN, "needs no data folder"),
        ("nowhere", None, "nowhere has no model.json"),
        ("nowhere.pt", BIN, "no such checkpoint"),
        ([], None, "Name at least one"),
        ([MODEL, "shipped"], None, "shipped has a different vocabulary from .*model"),
    ],
)
def test_what_cannot_be_opened_is_explained(names, data, message):
    with pytest.raises(UserError, match=message):
        Translator.load(names, data=data)


def test_an_ensemble_has_the_directions_that_its_members_share(tmp_path):
    forth, back = (variant(tmp_path / f"{s}.pt", directions=[[s, t]]) for s, t in (("mn", "zh"), ("zh", "mn")))
    assert Translator.load([MODEL, forth], data=BIN).directions == [("mn", "zh")]
    assert "no direction in common" in refusal("mnzh", "serve", "--model", f"{forth}:{back}", "--data", BIN)


def test_an_ensemble_of_other_languages_is_refused(tmp_path):
    other = shutil.copytree(MODEL, tmp_path / "other")
    (other / "model.json").write_bytes((MODEL / "model.json").read_bytes().replace(b'"mn"', b'"mn_Mong"'))
    (other / "words.mn.json").rename(other / "words.mn_Mong.json")
    with pytest.raises(UserError, match="other has the languages mn_Mong,zh, but"):
        Translator.load([MODEL, other])


def test_an_ensemble_equals_fairseqs(tmp_path):
    noisy, lines = variant(tmp_path / "noisy.pt", noise=0.2), SOURCES[:-1]
    flags = ["-s", "mn", "-t", "zh", "--stock-search", "--buffer-size", 30, "--batch-size", 30, "--nbest", 2]
    output = interactive(BIN, f"{CHECKPOINT}:{noisy}", lines, *flags).stdout
    bits = [float(line.split("\t")[1]) for line in output.splitlines() if line.startswith("D-")]

    def candidates(*models):
        flags = [word for model in models for word in ("--model", model)]
        printed = run("mnzh", "translate", *flags, "--data", BIN, "--nbest", 2, stdin="\n".join(lines)).stdout
        return [line.split("\t")[1:] for line in printed.splitlines()]

    scores, texts = zip(*candidates(MODEL, noisy), strict=True)
    assert list(texts) == output_lines(output)
    assert list(map(float, scores)) == pytest.approx([math.log(2) * score for score in bits], abs=1e-3)
    alone = Translator.load(MODEL).translate_in_detail(lines, nbest=2)
    assert list(texts) != [one.text for found in alone for one in found.candidates]
