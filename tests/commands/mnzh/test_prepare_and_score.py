"""mnzh prepare and mnzh score."""

import json
import shutil
import sys

import numpy as np
import pytest

import toy
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.prepared_folder import FORMAT_VERSION, PreparedFolder
from fairseq_xlm_mnzh.storage.token_files import TokenStore
from running import refusal, run

UNTIDY = [
    "ᠨᠣᠮ\u202fᠤᠨ ᠬᠠᠷ\u180eᠠ ᠥ\u180bᠭᠡ\u180f",
    "ᠨᠣᠮ 1\u202f000 c\u2581d",
    "ᠨᠣᠮ <unk> </s> #fairseq:",
]


def stored(folder, corpora, split, language):
    store = TokenStore(folder.token_files(corpora, split, language, "target"))
    return [folder.pipeline.decode(store[index].tolist()) for index in range(len(store))]


def test_every_kind_of_input_comes_back_from_the_binary_files(tmp_path):
    mongolian, chinese, _ = map(list, zip(*toy.sentences(90, seed=2), strict=True))
    mongolian[:3] = UNTIDY
    toy.write_pairs(tmp_path / "a.tsv", zip(mongolian[:30], chinese[:30], strict=True))
    toy.write_lines(tmp_path / "b.mn", mongolian[30:50])
    toy.write_lines(tmp_path / "b.zh", chinese[30:50])
    toy.write_pairs(tmp_path / "v.tsv", zip(mongolian[50:55], chinese[50:55], strict=True))
    toy.write_lines(tmp_path / "m.txt", [*chinese[55:70], "", "", *chinese[70:]])
    files = ["--train", "a.tsv", "b", "--valid", "v.tsv", "--test", "v.tsv", "--mono", "zh=m.txt"]
    run("mnzh", "prepare", "--langs", "mn,zh", *files, "--out", "out", cwd=tmp_path)

    folder = PreparedFolder(tmp_path / "out/bin")
    pairs = folder.parallel("train", "mn", "zh")
    assert stored(folder, pairs, "train", "mn") == mongolian[:50]
    assert stored(folder, pairs, "train", "zh") == chinese[:50]
    assert folder.references(folder.parallel("valid", "mn", "zh"), "valid", "mn") == mongolian[50:55]
    assert folder.monolingual("train", "mn") == pairs  # it has no file of its own

    monolingual = stored(folder, folder.monolingual("train", "zh"), "train", "zh")
    line_numbers, documents = (np.load(folder.path / f"mono-1/train.{name}.npy") for name in ("rows", "documents"))
    assert monolingual == [(tmp_path / "m.txt").read_text().split("\n")[number - 1] for number in line_numbers]
    assert documents.tolist() == [0, (line_numbers <= 15).sum(), 33]
    assert folder.counts().sum() == sum(map(int, (folder.path / "dict.txt").read_text().split()[1::2]))


def test_a_failed_run_leaves_the_prepared_folder_as_it_was(corpus, tmp_path):
    out = shutil.copytree(corpus.root, tmp_path / "out", ignore=shutil.ignore_patterns("*.pt"))
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    bad = toy.write_lines(tmp_path / "bad.tsv", ["а\t一", "б" * 1_000_001])
    assert refusal("mnzh", "prepare", "--langs", "mn,zh", "--train", bad, "--out", out).startswith(f"{bad}, line 2: ")
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_other_peoples_folders_are_not_replaced(corpus, tmp_path):
    (tmp_path / "bin").mkdir()
    mine = toy.write_lines(tmp_path / "bin/tool", ["mine"])
    message = refusal("mnzh", "prepare", "--langs", "mn,zh", *corpus.options, "--out", tmp_path)
    assert message.startswith(f"{mine} is not a file that we wrote")
    assert mine.read_text() == "mine\n"


def test_a_folder_of_a_later_format_or_the_wrong_level_is_explained(corpus, tmp_path):
    with pytest.raises(UserError, match="one level too high"):
        PreparedFolder(corpus.root)
    manifest = json.loads((corpus.bin / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps({**manifest, "version": FORMAT_VERSION + 1}))
    with pytest.raises(UserError, match="Upgrade fairseq_xlm_mnzh"):
        PreparedFolder(tmp_path)


def test_score_prints_what_sacrebleu_prints(tmp_path):
    references = toy.write_lines(tmp_path / "ref", ["今天天气很好，我们去公园。", "明天见"])
    hypotheses = toy.write_lines(tmp_path / "hyp", ["今天天气不错，我们去公园。", "明天再见"])
    ours = run("mnzh", "score", "--lang", "zh", "--ref", references, "--hyp", hypotheses).stdout
    theirs = run("sacrebleu", references, "-i", hypotheses, "-tok", "zh", "-m", "bleu", "chrf", "-w", 2, "-f", "text")
    assert ours.split() == theirs.stdout.split()
    assert "has 1 lines but" in refusal("mnzh", "score", "--lang", "zh", "--ref", references, stdin="明天见\n")


@pytest.mark.parametrize(
    ("language", "line", "fitting"),
    [("cn", "明天见", "zh"), ("mn", "明天见", "zh"), ("zh", "маргааш уулзъя", "mn"), ("mo", UNTIDY[0], "mn")],
)
def test_a_language_that_does_not_fit_the_references_is_not_scored(tmp_path, language, line, fitting):
    references = toy.write_lines(tmp_path / "ref", [line, "OK", line])
    message = refusal("mnzh", "score", "--lang", language, "--ref", references, "--hyp", references)
    assert message.endswith(f"Give --lang {fitting}.\n")


def test_a_doubtful_language_or_a_translation_in_another_script_gets_a_warning(tmp_path):
    references = toy.write_lines(tmp_path / "ref", ["өнөөдөр цаг агаар сайхан байна"])
    command = ["mnzh", "score", "--ref", references, "--lang"]
    assert "looks like Mongolian" in run(*command, "mon", "--hyp", references).stderr
    assert "the script of standard input is Han" in run(*command, "mn", stdin="今天天气很好\n").stderr
    assert run(*command, "mn_Cyrl", "--hyp", references).stderr == ""
    assert "Only one of" in refusal("mnzh", "score", "--lang", "mn", "--ref", "-", stdin="сайн\n")


def test_scoring_starts_without_torch(tmp_path):
    references = toy.write_lines(tmp_path / "ref", ["a b c d"])
    script = "import sys; from fairseq_xlm_mnzh.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    modules = run(sys.executable, "-c", script, "score", "--lang", "en", "--ref", references, stdin="a b c d\n")
    assert "sacrebleu" in modules.stdout.split()
    assert "torch" not in modules.stdout.split()
