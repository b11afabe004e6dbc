"""mnzh train --aligned-encoder, and all that uses its model, with a made-up encoder."""

import json
import math
import shutil
from types import SimpleNamespace

import pytest

import toy
import toy_encoder
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from gpu import any_gpu
from running import PLUGIN, REPOSITORY, interactive, logged, output_lines, refusal, run
from toy_encoder import CHINESE, MONGOLIAN, PAIRED, sentences

RECIPE = REPOSITORY / "recipes/best.sh"
BRIEFLY = "--encoder-layers 1 --decoder-layers 2 --max-tokens 300 --warmup-updates 10 --dropout 0 --word-swap 0.1"
BRIEFLY += " --word-shuffle 0 --reorder 0 --word-drop 0 --lr 1e-2 --stop-time-hours 0 --save-interval-updates 0"
TEST = sentences(60, seed=1)
SOURCES = [row[0] for row in TEST]


@pytest.fixture(scope="module")
def aligned(tmp_path_factory):
    root = tmp_path_factory.mktemp("aligned")
    encoder, text = toy_encoder.write_encoder(root / "encoder"), sentences(1500, seed=2)
    command = [RECIPE, "--aligned-encoder", encoder, "--langs", "mn,zh", "--minutes", 600, "--out", root / "a run"]
    for name, rows in {"train": sentences(600, 0, PAIRED), "valid": sentences(30, 3), "test": TEST}.items():
        command += [f"--{name}", toy.write_pairs(root / f"{name}.tsv", rows)]
    command += ["--mono", f"zh={toy.write_lines(root / 'zh.txt', [row[1] for row in text])}"]
    command += ["--mt-updates", 100, "--mt-args", BRIEFLY, "--int8", "yes"]
    output, out = run(*command).stdout, root / "a run"
    paths = {"bin": out / "data/bin", "store": out / "states/store", "model": out / "model"}
    return SimpleNamespace(command=command, output=output, out=out, encoder=encoder, **paths)


def test_it_translates_words_that_no_pair_has_and_is_not_trained_again(aligned):
    unpaired = [row for row in TEST if set(row[0].split()) & set(MONGOLIAN[PAIRED:])]
    found = Translator.load(aligned.model).translate(row[0] for row in unpaired)
    assert sum(line == row[1] for line, row in zip(found, unpaired, strict=True)) > 0.7 * len(unpaired) > 20
    assert "with back-translation" in aligned.output
    card = (aligned.model / "README.md").read_text()
    assert "1 frozen layers of" in card and "back-translated" in card
    assert "\n+ " not in "\n" + run(*aligned.command).stderr


def test_ctranslate2_is_refused_with_no_advice_to_train_again(aligned, tmp_path):
    message = refusal("mnzh", "export", aligned.out, "--ctranslate2", "--out", tmp_path / "model")
    assert "Drop --ctranslate2" in message and "--positions" not in message


def test_numbers_terms_and_confidence_work(aligned, tmp_path):
    glossary = toy.write_pairs(tmp_path / "terms.tsv", [("хөх", "青色")])
    translator = Translator.load(aligned.model, glossary=glossary)
    lines = [f"{MONGOLIAN[0]} 2,750 {MONGOLIAN[1]} хөх {MONGOLIAN[2]}", SOURCES[0], "өө үү яя юю"]
    slotted, good, bad = translator.translate_in_detail(lines)
    assert all(slotted.text.count(part) == 1 for part in ("2,750", "青色", *CHINESE[:3]))
    assert good.confidence > max(0.5, bad.confidence + 0.1)
    right, wrong = translator.score([SOURCES[0]] * 2, [TEST[0][1], TEST[1][1]])
    assert right.score > wrong.score + 1


def test_the_stock_search_finds_what_the_fast_one_finds(aligned):
    checkpoint = aligned.out / "mt/model.pt"
    stock = output_lines(interactive(aligned.bin, checkpoint, SOURCES, "-s", "mn", "--stock-search").stdout)
    assert Translator.load(checkpoint, data=aligned.bin).translate(SOURCES) == stock


def test_a_reference_is_scored_among_the_subwords_of_its_language(aligned):
    checkpoint = aligned.out / "mt/model.pt"
    command = ["fairseq-generate", aligned.bin, *PLUGIN, "--path", checkpoint, "-s", "mn", "-t", "zh"]
    lines = [line.split("\t") for line in run(*command, "--score-reference").stdout.splitlines()]
    bits = {int(line[0][2:]): float(line[1]) for line in lines if line[0].startswith("H-")}
    ours = Translator.load(checkpoint, data=aligned.bin).score(*zip(*TEST, strict=True))
    assert [bits[row] * math.log(2) for row in range(len(TEST))] == pytest.approx([own.score for own in ours], abs=0.1)


@pytest.mark.real_gpu
def test_a_gpu_stores_trains_and_translates(aligned, tmp_path):
    on_gpu = {"env": any_gpu()}
    run("mnzh", "states", aligned.bin, "--model", aligned.model, "--device", "cuda", "--out", tmp_path / "s", **on_gpu)
    flags = ["--task", "xlm_unmt", "--aligned-states", tmp_path / "s", "--finetune-from-model", aligned.model, "--fp16"]
    flags += ["--parallel-weight", 1, "--max-update", 3, "--max-tokens", 200, "--lr", 1e-4, "--log-format", "json"]
    log = run("fairseq-train", aligned.bin, *PLUGIN, *flags, "--save-dir", tmp_path / "mt", **on_gpu).stdout
    assert logged(log)[-1]["bleu_mn-zh"] > 60
    command = ["mnzh", "translate", "--model", aligned.model, "--device", "cuda"]
    found = run(*command, stdin="\n".join(SOURCES[:8]), **on_gpu).stdout.split()
    assert found == Translator.load(aligned.model).translate(SOURCES[:8])


def test_a_store_that_was_cut_short_is_finished_as_it_would_have_been(aligned, tmp_path):
    store = shutil.copytree(aligned.store, tmp_path / "store")
    part = max(store.glob("*.states"), key=lambda path: path.stat().st_size)
    whole = part.read_bytes()
    part.write_bytes(whole[: len(whole) // 2 + 5])
    flags = ["--task", "xlm_unmt", "--aligned-states", store, "--save-dir", tmp_path / "mt", "--max-update", 1]
    flags += ["--parallel-weight", 1, "--back-translations", aligned.out / "back"]
    assert "Run mnzh states again" in refusal("fairseq-train", aligned.bin, *PLUGIN, *flags)
    options = ["--encoder", aligned.encoder, "--back-translations", aligned.out / "back", "--out", store]
    run("mnzh", "states", aligned.bin, *options)
    differences = [(ours - theirs + 128) % 256 - 128 for ours, theirs in zip(part.read_bytes(), whole, strict=True)]
    assert max(map(abs, differences)) <= 2  # other batches round differently
    assert "Give the same" in refusal("mnzh", "states", aligned.bin, *options, "--width", 32)


def test_it_is_adapted_to_new_pairs(aligned, tmp_path):
    rows = [(source, target.replace(CHINESE[0], "教员")) for source, target in sentences(500, seed=5)]
    command = [RECIPE, "--start-from", aligned.model, "--train", toy.write_pairs(tmp_path / "new.tsv", rows)]
    run(
        *command,
        "--from",
        "mn",
        "--mt-updates",
        60,
        "--mt-args",
        "--warmup-updates 5 --lr 1e-2 --save-interval-updates 0",
        "--out",
        tmp_path,
    )
    assert Translator.load(tmp_path / "model").translate(" ".join(MONGOLIAN[:3])) == f"教员{CHINESE[1]}{CHINESE[2]}"


def test_only_the_very_encoder_is_taken_from_a_folder_or_the_hub(aligned, tmp_path):
    moved = shutil.copytree(aligned.encoder, tmp_path / "moved")
    assert Translator.load(aligned.model, encoder=moved).translate(SOURCES[0])
    (moved / "config.json").write_text((moved / "config.json").read_text() + "\n")
    with pytest.raises(UserError, match=r"config\.json fails the checksum"):
        Translator.load(aligned.model, encoder=moved)

    manifest = shutil.copytree(aligned.model, tmp_path / "model") / "model.json"
    content = json.loads(manifest.read_bytes())
    content["model"]["aligned_encoder"] |= {"name": "hf:made-up/encoder", "revision": "0" * 40}
    manifest.write_text(json.dumps(content))
    offline = ["env", "HF_HUB_OFFLINE=1", "mnzh", "translate", "--model", manifest.parent]
    assert "Unset HF_HUB_OFFLINE" in refusal(*offline, stdin=SOURCES[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--arch", "x"], "chooses the size"), (["--lm-updates", 3], "no language model"), ([], "no readable config")],
)
def test_bad_options_are_explained(aligned, tmp_path, options, message):
    files = ["--langs", "mn,zh", "--train", aligned.out.parent / "train.tsv", "--out", tmp_path]
    assert message in refusal(RECIPE, "--aligned-encoder", tmp_path / "nothing", *files, *options)
