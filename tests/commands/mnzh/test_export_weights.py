"""What mnzh export writes translates as the checkpoint does, in fp32, in int8 and in CTranslate2."""

import shutil

import ctranslate2
import pytest

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.scoring.scorer import Scorer
from fairseq_xlm_mnzh.search import step_processors
from running import QUICKLY, refusal, run, train


@pytest.fixture(scope="module")
def loaded(model_folder):
    return Translator.load(model_folder)


def test_the_folder_has_no_pickle_and_its_card_has_true_scores(corpus, model_folder, loaded):
    assert {path.suffix for path in model_folder.iterdir()} == {".json", ".md", ".model", ".npy", ".safetensors"}
    bleu = Scorer("zh").score(loaded.translate(row[0] for row in corpus.test), [row[1] for row in corpus.test])["bleu"]
    card = (model_folder / "README.md").read_text()
    assert bleu.value > 80
    assert f"| mn-zh | 100 | {bleu.value:.1f} |" in card
    assert "train.tsv | mn, zh | 3,000 |" in card
    assert str(corpus.root) not in card + (model_folder / "model.json").read_text()


def test_int8_is_smaller_and_translates_as_well(corpus, translator, model_folder, loaded, tmp_path):
    run("mnzh", "export", translator.best, "--data", corpus.bin, "--int8", "--no-scores", "--out", tmp_path)
    assert (tmp_path / "weights.safetensors").stat().st_size < 0.33 * (
        model_folder / "weights.safetensors"
    ).stat().st_size
    sources = [row[0] for row in corpus.test]
    for other in (Translator.load(tmp_path), Translator.load(tmp_path, int8=True)):
        assert sum(map(str.__eq__, other.translate(sources), loaded.translate(sources))) >= 95


@pytest.mark.parametrize(
    "shape", [[], ["--norm", "post", "--embedding-norm", "--no-scale-embedding"]], ids=["pre", "xlm"]
)
def test_ctranslate2_gives_the_same_greedy_output(corpus, shape, tmp_path, monkeypatch):
    monkeypatch.setattr(step_processors, "block_loops", lambda *arguments: None)  # CTranslate2 has no such rule
    flags = ["--positions", "absolute", *shape, "--max-update", 100, "--disable-validation"]
    train(corpus.bin, "xlm_translation", tmp_path / "mt", *QUICKLY, *flags)
    run(
        "mnzh",
        "export",
        tmp_path / "mt",
        "--data",
        corpus.bin,
        "--ctranslate2",
        "--no-scores",
        "--out",
        tmp_path / "out",
    )
    ours = Translator.load(tmp_path / "out")
    pipeline = ours.model.text.pipeline
    for side, (source, target) in enumerate(ours.directions):
        lines = [row[side] for row in corpus.test]
        pieces = [pipeline.to_pieces(pipeline.encode(line, source, as_source=True)).split() for line in lines]
        theirs = ctranslate2.Translator(str(tmp_path / f"out/ctranslate2/{source}-{target}"), intra_threads=1)
        # Our limit on length, which an undertrained model may reach.
        results = [theirs.translate_batch([p], beam_size=1, max_decoding_length=4 * len(p) + 24) for p in pieces]
        found = [pipeline.from_pieces(" ".join(one.hypotheses[0])) for (one,) in results]
        assert len(set(found)) > 20
        assert found == ours.translate(lines, source, target, beam=1)


def test_what_cannot_be_exported_is_explained_and_replaces_nothing(corpus, translator, tlm, model_folder, tmp_path):
    out = shutil.copytree(model_folder, tmp_path / "model")
    command = ["mnzh", "export", "--data", corpus.bin, "--out"]
    assert "--positions absolute" in refusal(*command, out, translator.best, "--ctranslate2")
    assert "is a masked LM" in refusal(*command, out, tlm.best)
    assert "is not a file that we wrote" in refusal(*command, tmp_path, translator.best)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert (out / "README.md").read_bytes() == (model_folder / "README.md").read_bytes()
