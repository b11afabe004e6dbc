"""The packaged models' recipes ask for the right stages. They take hours, so here no command is really run."""

import sys
from pathlib import Path

import pytest

from fairseq_xlm_mnzh.training import runner
from packaged_models import converter, general, shipped


def last(command, flag):
    return str(command[len(command) - command[::-1].index(flag)])


@pytest.fixture
def trained(monkeypatch):
    """The command of each training stage, by its folder."""
    commands = {}
    monkeypatch.setattr(runner, "run_fairseq_train", commands.__setitem__)
    monkeypatch.setattr(runner, "run_command", lambda *command: None)
    monkeypatch.setattr(runner, "best_device", lambda: "cpu")
    return commands


def test_the_general_model_trains_in_three_stages_that_each_go_on_from_the_last(trained, monkeypatch, tmp_path):
    monkeypatch.setattr(runner.Run, "back_translate", lambda run, name, *others: ["--back-translations", name])
    general.train(runner.Run(tmp_path, ["mn", "zh"], []), updates=4000)
    first, second, mt = trained.values()
    assert [last(own, "--max-update") for own in (first, second, mt)] == ["1500", "1500", "1000"]
    assert [last(own, "--seed") for own in (first, second, mt)] == ["1", "2", "3"]
    assert [Path(last(own, "--finetune-from-model")).parent.name for own in (second, mt)] == ["first", "second"]
    assert last(mt, "--back-translations") == "back-chinese"


def test_the_general_model_trains_on_the_everyday_pairs_and_no_other_model_written_file(tmp_path):
    options = general.data_options(tmp_path, tmp_path)
    files = options[options.index("--train") + 1 : options.index("--valid")]
    assert len(files) == 7 and {file.parent.name for file in files} == {"everyday"}


def test_the_small_model_ends_on_the_bare_form_of_its_sentences(monkeypatch, tmp_path):
    commands = []
    for name in ("chinese/any.txt", "software/android.tsv", "software/django.tsv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("Тийм.\t是。\n")
    monkeypatch.setattr(shipped, "run_command", lambda *command: commands.append(command))
    monkeypatch.setattr(shipped, "best_device", lambda: "cpu")
    monkeypatch.setattr(shipped, "choose_corpora", lambda corpora, out: out / "corpora")
    monkeypatch.setattr(shipped, "in_child_process", lambda *arguments: arguments[-1].write_text("Үгүй.\t不。\n"))
    monkeypatch.setattr(sys, "argv", ["shipped", str(tmp_path), str(tmp_path / "run"), "--minutes", "1"])
    shipped.main()
    first, second = commands
    assert last(first, "--minutes") == last(second, "--minutes") == "1"
    bare = [word for word in second if isinstance(word, Path) and "bare" in word.parts]
    assert len(bare) == 14 and all(file.is_file() for file in bare)
    assert (tmp_path / "run/model").readlink() == Path("last/model")


def test_a_converter_trains_in_its_one_direction(trained, tmp_path):
    converter.train(tmp_path, "into-cyrillic", updates=6000)
    command = trained[tmp_path / "into-cyrillic/mt"]
    assert [last(command, flag) for flag in ("-s", "-t", "--warmup-updates")] == ["from", "to", "150"]
