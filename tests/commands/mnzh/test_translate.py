"""mnzh export, Translator and mnzh translate."""

import itertools
import json
import shutil
import subprocess
import sys

import ctranslate2
import numpy as np
import pytest

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.inference.loading import SHIPPED
from fairseq_xlm_mnzh.scoring.scorer import Scorer
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from running import COLD, QUICKLY, interactive, output_lines, refusal, run, train
from store import STORED


def second_half_zeroed(content):
    return content[: len(content) // 2].ljust(len(content), b"\0")


@pytest.fixture(scope="module")
def loaded(model_folder):
    return Translator.load(model_folder)


def test_every_way_of_translating_agrees(corpus, translator, model_folder, loaded):
    sources = [row[1] for row in corpus.test] + ["山3.5水%s", "鬼火"]
    stock = output_lines(interactive(corpus.bin, translator.best, sources, "-s", "zh", "-t", "mn").stdout)
    assert loaded.translate(sources, source="zh", target="mn") == stock
    assert Translator.load(translator.best, data=corpus.bin).translate(sources) == stock
    assert run("mnzh", "translate", "--model", model_folder, stdin="\n".join(sources)).stdout.split("\n") == [
        *stock,
        "",
    ]


def test_the_folder_has_no_pickle_and_its_card_has_true_scores(corpus, model_folder, loaded):
    assert {path.suffix for path in model_folder.iterdir()} == {".json", ".md", ".model", ".npy", ".safetensors"}
    bleu = Scorer("zh").score(loaded.translate(row[0] for row in corpus.test), [row[1] for row in corpus.test])["bleu"]
    card = (model_folder / "README.md").read_text()
    assert bleu.value > 80
    assert f"| mn-zh | 100 | {bleu.value:.1f} |" in card
    assert "train.tsv | mn, zh | 3,000 |" in card
    assert str(corpus.root) not in card + (model_folder / "model.json").read_text()


def test_translating_needs_no_fairseq(model_folder):
    script = "import sys, fairseq_xlm_mnzh as m; m.Translator.load(sys.argv[1]).translate('山水'); print(*sys.modules)"
    assert "fairseq" not in run(sys.executable, "-c", script, model_folder).stdout.split()


def test_text_keeps_its_lines_and_is_translated_sentence_by_sentence(corpus, loaded):
    (first_mn, first, _), (_, second, _) = corpus.train[:2]
    one, two, back = loaded.translate([f"{first}。", second, first_mn])
    text = f"  {first}。{second}\r\n\n--- 12 ---\n{first_mn}\t{first_mn}\nhello\n"
    assert loaded.translate(text) == f"  {one} {two}\r\n\n--- 12 ---\n{back}\t{back}\nhello\n"
    assert loaded.translate(f"{first}。" * 3000) == " ".join([one] * 3000)
    numbers = [str(number) for number in range(100, 170)]
    assert (
        sorted(filter(str.isdigit, loaded.translate("山".join(numbers)).replace(toy.CONNECTOR, " ").split())) == numbers
    )


def test_lines_are_read_no_further_ahead_than_the_buffer(corpus, loaded):
    lines = itertools.count()
    found = loaded.translate_lines((corpus.train[0][1] for _ in lines), buffer=7)
    assert len(list(itertools.islice(found, 10))) == 10
    assert next(lines) == 14


def test_a_pipe_is_answered_line_by_line(corpus, model_folder):
    command, pipes = ["mnzh", "translate", "--model", model_folder, "--buffer", "1"], {"stdin": -1, "stdout": -1}
    with subprocess.Popen(command, env=COLD, encoding="utf-8", **pipes) as process:
        print(corpus.train[0][0], file=process.stdin, flush=True)
        assert process.stdout.readline() == f"{corpus.train[0][1]}\n"


def test_candidates_terms_and_warnings(corpus, model_folder, tmp_path):
    glossary = toy.write_pairs(tmp_path / "names.tsv", [("ᠬᠥᠬᠡᠬᠣᠲᠠ", "呼和浩特")])
    lines = [f"ᠬᠥᠬᠡᠬᠣᠲᠠ {corpus.train[0][0]}", "", "сайн байна уу", "good morning"]
    (tmp_path / "in.txt").write_bytes("\r\n".join(lines).encode("utf-16"))
    command = ["mnzh", "translate", tmp_path / "in.txt", "--model", model_folder, "--glossary", glossary, "--nbest", 3]
    warnings = run(*command, "--json", "--out", tmp_path / "out").stderr
    first, blank, *_ = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert first["terms"] == [{"source": "ᠬᠥᠬᠡᠬᠣᠲᠠ", "translation": "呼和浩特"}]
    assert [one["text"].count("呼和浩特") for one in first["candidates"]] == [1, 1, 1]
    assert sorted(first["candidates"], key=lambda one: -one["score"]) == first["candidates"]
    assert blank["text"] == ""
    assert "in.txt, line 3: This text is in Cyrillic script" in warnings
    assert "1 lines have no words" in warnings
    assert [line.split("\t")[0] for line in run(*command).stdout.splitlines()] == list("11123334")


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
def test_ctranslate2_gives_the_same_greedy_output(corpus, shape, tmp_path):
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


def test_a_tuned_length_penalty_is_the_best_and_the_default_everywhere(corpus, tmp_path):
    train(corpus.bin, "xlm_translation", tmp_path, *QUICKLY, "--max-update", 40, "--disable-validation", "-s", "mn")
    said = run("mnzh", "tune", tmp_path, "--data", corpus.bin).stderr
    last = tmp_path / "checkpoint_last.pt"
    penalty, tuned = read_checkpoint(last).record.length_penalties["mn-zh"], Translator.load(last, data=corpus.bin)
    sources, references = [row[0] for row in corpus.valid], [row[1] for row in corpus.valid]
    outputs = {tried: tuned.translate(sources, length_penalty=tried) for tried in (0.5, 1, 3, penalty)}
    scores = {tried: Scorer("zh").score(lines, references)["bleu"].value for tried, lines in outputs.items()}
    assert all(f"{score:.2f} at {tried:g}" in said for tried, score in scores.items())
    assert scores[penalty] == max(scores.values()) > min(scores.values())
    stock = output_lines(interactive(corpus.bin, last, sources, "--buffer-size", 100, "--batch-size", 100).stdout)
    assert tuned.translate(sources) == stock == outputs[penalty]


def test_what_cannot_be_exported_is_explained_and_replaces_nothing(corpus, translator, tlm, model_folder, tmp_path):
    out = shutil.copytree(model_folder, tmp_path / "model")
    command = ["mnzh", "export", "--data", corpus.bin, "--out"]
    assert "--positions absolute" in refusal(*command, out, translator.best, "--ctranslate2")
    assert "is a masked LM" in refusal(*command, out, tlm.best)
    assert "is not a file that we wrote" in refusal(*command, tmp_path, translator.best)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert (out / "README.md").read_bytes() == (model_folder / "README.md").read_bytes()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("weights.safetensors", lambda content: content[:5000], "cut short"),
        ("model.json", lambda content: content[:50], "is damaged"),
        ("model.json", lambda content: content.replace(b'"version": 2', b'"version": 99', 1), "Upgrade"),
        ("model.json", lambda content: content.replace(b'"layers": 2', b'"layers": 3'), "does not hold the weights"),
        ("subwords.model", lambda content: content[:99], "subwords.model"),
        ("counts.npy", lambda content: content[:200], "counts.npy is cut short or damaged"),
        ("weights.safetensors", second_half_zeroed, "weights.safetensors .* fails its checksum"),
        ("weights.safetensors", lambda content: content[:-1] + bytes([content[-1] ^ 1]), "fails its checksum"),
        ("words.mn.json", lambda content: content.replace(b"1", b"2"), "words.mn.json .* fails its checksum"),
        ("model.json", lambda content: content.replace(b'"checksums"', b'"sums"'), "model.json is damaged"),
    ],
)
def test_a_damaged_folder_is_explained(model_folder, name, change, message, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(UserError, match=message):
        Translator.load(folder)


@pytest.mark.parametrize("name", ["counts.npy", "subwords.model", "words.mn.json", "weights.safetensors"])
@pytest.mark.parametrize("folder", [STORED / "version-1/model", None], ids=["version-1", "new"])
def test_another_models_file_is_refused_by_name(model_folder, folder, name, tmp_path):
    folder = shutil.copytree(folder or model_folder, tmp_path / "model")
    shutil.copyfile(SHIPPED / name, folder / name)
    with pytest.raises(UserError, match=f"{name} .*Copy"):
        Translator.load(folder)


def test_a_real_folder_of_version_1_opens_unless_it_is_zeroed_or_has_other_counts_of_the_same_size(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_bytes())
    del manifest["checksums"]
    (folder / "model.json").write_text(json.dumps(manifest | {"version": 1}))
    assert "天气" in Translator.load(folder).translate("маргааш цаг агаар ямар байх вэ")

    (folder / "weights.safetensors").write_bytes(second_half_zeroed((SHIPPED / "weights.safetensors").read_bytes()))
    with pytest.raises(UserError, match=r"weights\.safetensors is damaged"):
        Translator.load(folder)
    np.save(folder / "counts.npy", np.roll(np.load(SHIPPED / "counts.npy"), 500, axis=1))
    with pytest.raises(UserError, match=r"counts\.npy belongs to another model"):
        Translator.load(folder)


def test_bad_choices_are_explained(model_folder, loaded):
    with pytest.raises(UserError, match="It knows mn to zh, zh to mn"):
        loaded.translate("山", target="en")
    with pytest.raises(UserError, match="n-best of 1 to the beam"):
        loaded.translate("山", nbest=9)
    assert "cannot use the device" in refusal("mnzh", "translate", "--model", model_folder, "--device", "cuda")
