"""mnzh align, and starting a model from its vectors."""

import json

import numpy as np
import pytest

import toy
from fairseq_xlm_mnzh.muse.vectors import Vectors, read_vectors, unit
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from running import run, started

WORDS = 400


def plant(folder, width, noise):
    """One lumpy cloud, and a shuffled, noisy rotation of it under other names."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(6, width)) * np.linspace(1.5, 0.5, width)
    cloud = centres[rng.choice(6, WORDS, p=np.arange(1, 7) / 21)] + 0.6 * rng.normal(size=(WORDS, width))
    rotated = cloud @ np.linalg.qr(rng.normal(size=(width, width)))[0] + noise * rng.normal(size=cloud.shape)
    order = rng.permutation(WORDS)
    Vectors([f"a{i}" for i in range(WORDS)], cloud).write(folder / "a.vec")
    Vectors([f"b{i}" for i in order], rotated[order]).write(folder / "b.vec")
    return ["mnzh", "align", "--source", folder / "a.vec", "--target", folder / "b.vec", "--out", folder / "out"]


def recovered(out):
    source, target = (read_vectors(out / f"{side}.vec") for side in ("source", "target"))
    found = (unit(source.matrix) @ unit(target.matrix).T).argmax(axis=1)
    return np.mean([target.words[row][1:] == word[1:] for word, row in zip(source.words, found, strict=True)])


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_a_planted_rotation_is_recovered_from_a_dictionary(tmp_path, separator):
    known, tested = (
        toy.write_lines(tmp_path / name, [f"a{i}{separator}b{i}" for i in rows])
        for name, rows in (("known.txt", [*range(30), 999]), ("tested.txt", range(100, 300)))
    )
    report = json.loads(run(*plant(tmp_path, 24, 0.1), "--dictionary", known, "--evaluate", tested).stdout)
    assert recovered(tmp_path / "out") > 0.98
    assert (report["dictionary_pairs"], report["dictionary_pairs_given"]) == (30, 31)
    assert report["evaluation"]["precision_at_1"] > 98
    assert report["evaluation"]["cosine"] > 0.95


def test_it_is_recovered_with_no_dictionary_by_default(tmp_path):
    run(*plant(tmp_path, 24, 0.1))
    assert recovered(tmp_path / "out") > 0.98


def test_it_is_recovered_adversarially(tmp_path):
    flags = ["--method", "adversarial", "--adversarial-steps", 300, "--discriminator-width", 64, "--refinements", 20]
    run(*plant(tmp_path, 8, 0.02), *flags)
    assert recovered(tmp_path / "out") > 0.9


@pytest.mark.parametrize("method", ["procrustes", "concat"])
def test_vectors_are_trained_on_a_folder_and_start_a_model(corpus, method, tmp_path):
    words = toy.write_pairs(tmp_path / "words.tsv", zip(toy.WORDS_MN, toy.WORDS_ZH, strict=True))
    flags = ["--dictionary", words, "--refinements", 0] if method == "procrustes" else ["--method", method]
    run("mnzh", "align", "--data", corpus.bin, "--dim", 32, "--epochs", 2, *flags, "--out", tmp_path)
    vectors, pieces = read_vectors(tmp_path / "target.vec"), PreparedFolder(corpus.bin).pipeline.subwords.pieces
    assert set(toy.WORDS_ZH) <= set(vectors.words)

    _, model = started(
        corpus.bin, "xlm_translation", tmp_path / "mt", "--init-embeddings", tmp_path, "--share-embeddings", "no"
    )
    given = unit(vectors.matrix[[vectors.index[word] for word in toy.WORDS_ZH]])
    for stack in model.stacks:  # they are 64 wide
        rows = stack.embeddings.tokens.weight[list(map(pieces.index, toy.WORDS_ZH))].detach().numpy()
        np.testing.assert_allclose(rows @ rows.T, given @ given.T, atol=1e-4)
