"""A recipe owns its --out, leaves a user's files alone, and never mixes the results of different options."""

import shutil
import subprocess

import pytest

import toy
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.training import fingerprints, records
from fairseq_xlm_mnzh.training.run_folder import check_run_folder
from running import ENVIRONMENT, REPOSITORY, refusal, run
from store import STORED

RECIPES = REPOSITORY / "recipes"
ROWS = toy.sentences(80, seed=0)
OWN_OPTIONS = {"classification": ["--from", "zh", "--to", "mn"], "word_vectors": ["--words", "a.tsv"]}


def write(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def script(body):
    """A recipe of a few lines, in which training writes down its options and ends as FAULT says."""
    training = 'train() { [[ ${FAULT-} != early ]]; echo "$*" >>"$2/checkpoint_last.pt"; [[ -z ${FAULT-} ]]; }'
    return ["bash", "-c", f'set -euo pipefail; source "$0"; {training}; {body}', RECIPES / "stages.sh"]


@pytest.mark.parametrize(
    ("recipe", "name"),
    [
        ("best", "plan/summary.txt"),
        ("best", "model/model.json"),
        ("best", "data/finished"),
        ("best", "data/text/a.txt"),
        ("pretrain_translate", "mt/checkpoint_best.pt"),
        ("semi_supervised", "test/mn-zh/reference.txt"),
        ("unsupervised", "mlm"),
        ("back_translate", "back/finished"),
        ("classification", "text/mn/test.txt"),
        ("compare_pretraining", "results.png"),
        ("init_grid", "results.json"),
        ("language_models", "results.md"),
        ("word_vectors", "vectors/procrustes/source.vec"),
        ("demo", "corpus/names.tsv"),
    ],
)
def test_a_users_file_is_refused_before_any_work(tmp_path, recipe, name):
    mine = write(tmp_path / "run" / name)
    options = ["--langs", "mn,zh", "--train", "a.tsv", *OWN_OPTIONS.get(recipe, [])]
    assert refusal(RECIPES / f"{recipe}.sh", "--out", tmp_path / "run", *options).startswith(f"{mine} is not a file")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [mine]


def test_a_second_recipe_is_kept_out_until_the_first_ends(tmp_path):
    write(tmp_path / "run/notes.txt")
    command = list(map(str, script("out=run; claim mt; echo running; cat")))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, **pipes) as first:
        assert first.stdout.readline() == b"running\n"
        second = [RECIPES / "best.sh", "--langs", "mn,zh", "--train", "a.tsv", "--out", "."]
        assert "already in use" in refusal(*second, cwd=tmp_path / "run")
        first.communicate()
    assert run(*command, cwd=tmp_path).stdout == "running\n"
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["run", "notes.txt"]


def test_training_goes_on_only_with_the_options_and_files_that_it_started_with(tmp_path):
    records.write(tmp_path / "run/data/finished", "run mnzh prepare")
    words = write(tmp_path / "my words.tsv")
    recipe = script('read_options "" "$@"; mt_options+=("--code-switch=my words.tsv"); encoder=none decoder=none; '
                    "claim mt; train_stage mt xlm_translation none")  # fmt: skip
    recipe += ["--langs", "mn,zh", "--train", "a.tsv", "--out", "run", "--mt-args"]

    def fails(options, fault):
        return run(*recipe, options, cwd=tmp_path, env={**ENVIRONMENT, "FAULT": fault}, check=False)

    assert fails("--mistyped", "early").returncode
    assert fails("--lr 1", "late").returncode
    assert "started with other options or inputs: its command differs" in refusal(*recipe, "--lr 2", cwd=tmp_path)
    write(words, "edited")
    assert "my words.tsv has changed" in refusal(*recipe, "--lr 1", cwd=tmp_path)
    write(words)
    stale = write(tmp_path / "run/mt/model.pt")
    run(*recipe, "--lr 1", cwd=tmp_path)
    assert "mt is finished: skipped" in run(*recipe, "--lr 1", cwd=tmp_path).stderr
    assert (tmp_path / "run/mt/checkpoint_last.pt").read_text().count("--lr 1") == 2
    assert not stale.exists()


def test_fingerprints_cover_every_file_that_is_read_and_none_that_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    read = ["a.tsv.gz", "a.intent", "a.docid", "b.mn", "b.zh.txt", "x,1.txt", "y.txt", "cut", "old/bin/pairs-1/t.bin"]
    for name in (*read, "a.other", "train.log", "json/x", "start.pt", "vectors/source.vec"):
        write(tmp_path / name)
    words = (
        "--train mn,zh=a.tsv.gz b mn=x,1.txt,zh=y.txt --labels .intent --segmenter zh=kytea:cut --vocabulary old/bin"
    )
    assert set(map(str, fingerprints.corpus_files(words.split()))) == set(read)
    words = "--log-file train.log --log-format json --init-encoder=start.pt --init-embeddings vectors " + "x" * 300
    assert list(map(str, fingerprints.option_files(words.split()))) == ["start.pt", "vectors/source.vec"]


def test_a_run_of_release_1_is_skipped_where_finished_and_watched_from_then_on(tmp_path):
    corpus, labels = toy.write_pairs(tmp_path / "a.tsv", ROWS), write(tmp_path / "a.intent")
    options = ["--langs", "mn,zh", "--train", "a.tsv", "--labels", "intent", "--out", "run"]
    command = "run mnzh prepare --langs mn,zh --seed 1 --train a.tsv --labels intent --out run/data"
    write(tmp_path / "run/data/finished", f"{command}\n{run('cksum', stdin=corpus.read_text()).stdout}")
    for name in ("train.log", "checkpoint_last.pt", ".checkpoint_best.pt.partial"):
        write(tmp_path / "run/tlm" / name, "")
    recipe = script('read_options "" "$@"; claim tlm; prepare_data; pretrain_starts')
    assert "data is finished: skipped" in run(*recipe, *options, cwd=tmp_path).stderr
    assert "--task xlm_tlm" in (tmp_path / "run/tlm/checkpoint_last.pt").read_text()
    write(labels, "edited")
    assert "a.intent has changed" in refusal(*recipe, *options, cwd=tmp_path)

    write(tmp_path / "run/plan/notes.txt")
    with pytest.raises(UserError, match=r"notes.txt is not a file that a recipe wrote"):
        check_run_folder(tmp_path / "run", ["plan"])


def test_an_export_of_release_1_is_finished_unless_its_options_have_changed(tmp_path):
    write(tmp_path / "mt/model.pt")
    model = shutil.copytree(STORED / "version-1/model", tmp_path / "model", copy_function=shutil.copyfile)
    assert not records.is_exported(tmp_path / "mt", model, "export --int8", {"precision": "int8"}, None)
    assert records.is_exported(tmp_path / "mt", model, "export", {"precision": "fp32"}, None)
    assert not records.is_exported(tmp_path / "mt", model, "export\n1 2 model.pt", {"precision": "fp32"}, None)


def test_a_failing_stage_ends_the_grid_and_is_not_marked_finished(tmp_path):
    options = ["--langs", "mn,zh", "--train", toy.write_pairs(tmp_path / "a.tsv", ROWS), "--cells", "emb"]
    failing = 'mnzh() { [[ $1 != align ]] || { echo "error: no memory" >&2; return 1; }; command mnzh "$@"; }'
    # Recipes look for Python beside mnzh, so the function comes only once they have found it.
    recipe = f'source() {{ builtin source "$@"; [[ -z ${{PYTHON-}} ]] || {failing}; }}; export -f source; "$0" "$@"'
    assert "no memory" in refusal("bash", "-c", recipe, RECIPES / "init_grid.sh", *options, "--out", tmp_path / "run")
    assert [path.parent.name for path in tmp_path.glob("run/**/finished")] == ["data"]
    assert not (tmp_path / "run/cells").exists()


def test_quotes_hold_in_options_that_are_passed_on():
    recipe = script('read_options "summary" "$@"; printf "[%s]" "${mt_options[@]}" "${lm_options[@]}" "$summary"')
    recipe += ["--langs", "mn,zh", "--train", "a.tsv", "--out", "run", "--summary", "It's mine", "--tlm-args", ""]
    given = """--adam-betas '(0.9, 0.98)'\n --tm="х it's.tsv" a\\ b '' * $HOME $(id)"""
    shown = run(*recipe, "--mt-args", given, "--lm-args=--help").stdout
    assert shown == "[--adam-betas][(0.9, 0.98)][--tm=х it's.tsv][a b][][*][$HOME][$(id)][--help][It's mine]"
    assert "quotation mark is not closed in: --tm it's" in refusal(*recipe, "--mt-args", "--tm it's")


@pytest.mark.parametrize("stage", ["back-chinese/mn-zh", "corpora", "pairs", "taught/mn-everyday", "bare", "plan"])
def test_any_stage_that_was_stopped_is_resumed(tmp_path, stage):
    work = 'work() { echo half >>"$1/any name.tsv"; [[ -z ${FAULT-} ]]; }'
    recipe = script(f'{work}; out=run; claim {stage.partition("/")[0]}; stage run/{stage} "" work run/{stage}')
    assert run(*recipe, cwd=tmp_path, env={**ENVIRONMENT, "FAULT": "late"}, check=False).returncode
    run(*recipe, cwd=tmp_path)
    assert (tmp_path / "run" / stage / "any name.tsv").read_text() == "half\nhalf\n"


def test_the_general_recipe_goes_on_from_the_chinese_back_translations_of_release_2(tmp_path):
    records.write(tmp_path / "run/second/finished", "train")
    write(tmp_path / "run/back-chinese/mn-zh/translation.txt.rows")
    check_run_folder(tmp_path / "run", ["back-chinese"])
    mine = write(tmp_path / "run/corpora/news.tsv")
    assert refusal(RECIPES / "general.sh", tmp_path / "run/corpora", tmp_path / "run").startswith(f"{mine} is not")
