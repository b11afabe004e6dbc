"""mnzh align, and starting a model from its vectors."""

import json

import numpy as np
import pytest
import torch

import toy
from fairseq_xlm_mnzh.embeddings.adversarial import adversarial_mapping
from fairseq_xlm_mnzh.embeddings.mapping import nearest, procrustes
from fairseq_xlm_mnzh.embeddings.similarity import read_ratings
from fairseq_xlm_mnzh.embeddings.vectors import Vectors, read_vectors, unit
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from running import refusal, run, started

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


def test_the_discriminator_alone_mends_a_rough_map():
    torch.manual_seed(0)
    sources = torch.from_numpy(Vectors([], torch.empty(600, 6).exponential_().numpy() ** 1.5).centred().matrix)
    rotation = procrustes(torch.eye(6), torch.randn(6, 6))
    rough = procrustes(torch.eye(6), rotation + 0.3 * torch.randn(6, 6))
    mended = adversarial_mapping(sources, sources @ rotation, rough, steps=1000, hidden=64)
    assert (mended - rotation).norm() < 0.4 * (rough - rotation).norm()


def test_csls_equals_its_formula(monkeypatch):
    monkeypatch.setattr("fairseq_xlm_mnzh.embeddings.mapping._BLOCK_SCORES", 100)
    x, y = (unit(np.random.default_rng(rows).normal(size=(rows, 4)) + 0.5) for rows in (30, 40))

    def crowding(vector, others):
        return np.mean(sorted(others @ vector)[-10:])

    expected = [max(range(40), key=lambda j: 2 * a @ y[j] - crowding(a, y) - crowding(y[j], x)) for a in x]
    assert nearest(*map(torch.from_numpy, (x, y, x)))[:, 0].tolist() == expected != (x @ y.T).argmax(axis=1).tolist()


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


def test_written_vectors_come_back_in_order(tmp_path, caplog):
    words, matrix = ["山", "a\u202fb", "12", "山"], np.arange(8).reshape(4, 2) / 8
    Vectors(words, matrix).write(tmp_path / "a.vec")
    vectors = read_vectors(tmp_path / "a.vec")
    assert (vectors.words, vectors.matrix.tolist()) == (words[:3], matrix[:3].tolist())
    assert "WARNING" not in caplog.text


@pytest.mark.parametrize("row", ["{}\t{}\t{}", "{} {}  {}", "{};{};{}", '"{}","{}","{}"'])
def test_ratings_are_read_as_any_table_is(tmp_path, row):
    rows = [row.format(*cells) for cells in [("mn", "zh", "score"), ("ном", "书", "3,5"), ("ус", "山", "0,25")]]
    for lines in (rows, rows[1:], ["Word ratings", "", *rows]):
        path = toy.write_lines(tmp_path / "ratings.txt", lines)
        assert read_ratings(path, None) == [("ном", "书", 3.5), ("ус", "山", 0.25)]
    for rating in ("N/A", "nan"):
        with pytest.raises(UserError, match="line 2: give two words and their rating"):
            read_ratings(toy.write_lines(path, [rows[0], row.format("ус", "水", rating), *rows[1:]]), None)


def test_vec_files_are_read_with_or_without_a_header_and_faults_are_named(tmp_path, caplog):
    path, rows = tmp_path / "x.vec", ["a\u202fb 1 2 ", "\xa0 3 4", "a\u202fb 5 6"]
    for header in ([], ["3 2"]):
        vectors = read_vectors(toy.write_lines(path, [*header, *rows]))
        assert (vectors.words, vectors.matrix.tolist()) == (["a\u202fb", "\xa0"], [[1, 2], [3, 4]])
    assert "1 words repeat" in caplog.text
    for lines, message in [
        (["9 2", *rows], "promises 9 words and has 3"),
        ([*rows, "c 1"], "line 4: this is not a word followed by 2 finite numbers"),
        ([*rows, "c 1 nan"], "line 4"),
    ]:
        with pytest.raises(UserError, match=message):
            read_vectors(toy.write_lines(path, lines))
    assert "both --source and --target" in refusal("mnzh", "align", "--source", path, "--out", tmp_path)
