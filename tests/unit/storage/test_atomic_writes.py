"""Swaps that are interrupted, and the files that a swap must leave as they are."""

import contextlib
import itertools
import os
import signal
import stat
import sys

import pytest

from fairseq_xlm_mnzh.storage.output_record import check_ours
from fairseq_xlm_mnzh.storage.outputs import output_file, output_folder, owning, restore_after_kill
from output_folders import PATHS, as_entries, contents, either_kind, in_fork, refused, whole, write

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir"}  # audit events, which come just before the call


class Accidents:
    """Interrupts work before its chosen change to the disk. After a kill, no later change is made either."""

    def __init__(self):
        self.steps_left, self.is_kill = None, False
        sys.addaudithook(self.watch)  # it cannot be removed, so make this only in a fork

    def watch(self, event, _):
        if event in CHANGES and self.steps_left is not None:
            self.steps_left -= 1
            if self.steps_left == -1 or (self.steps_left < 0 and self.is_kill):
                raise KeyboardInterrupt

    def stop(self, step, is_kill, work, *arguments):
        """Return whether the work was stopped, which it is not if it has fewer steps."""
        self.steps_left, self.is_kill = step, is_kill
        with contextlib.suppress(KeyboardInterrupt):
            work(*arguments)
        was_stopped, self.steps_left = self.steps_left < 0, None
        return was_stopped


def own(path):
    with owning(path):
        pass


def interrupt_every_step(root, output, is_kill):
    accidents, outcomes = Accidents(), []
    for step in itertools.count():
        out = root / str(step) / "out"
        write(output, out, "old")
        if not accidents.stop(step, is_kill, write, output, out, "new"):
            break
        texts = list(contents(out.parent).values())
        assert len(PATHS) in (texts.count("old"), texts.count("new"))
        in_place = {path: text for path, text in contents(out).items() if path in PATHS}
        assert len(set(in_place.values())) <= 1
        if not is_kill or "bin/a.bin" in in_place:
            assert in_place in (whole("old"), whole("new"))

        for later_step in itertools.count():  # the commands that tidy up are killed too
            if not accidents.stop(later_step, True, own, out):
                break
        assert contents(out) in (whole("old"), whole("new"))
        assert list(out.parent.iterdir()) == [out]
        outcomes.append(contents(out)["report.json"])
        check_ours(out)
    assert [text for text, _ in itertools.groupby(outcomes)] == ["old", "new"]


@either_kind
@pytest.mark.parametrize("is_kill", [True, False], ids=["kill", "Ctrl-C"])
def test_an_accident_at_any_step_of_a_swap_leaves_the_old_or_the_new_whole(tmp_path, output, is_kill):
    assert in_fork(lambda: interrupt_every_step(tmp_path, output, is_kill)) == 0


def kill_with_nothing_in_place(output, out):
    def watch(event, _):
        if event in CHANGES and not (out / "bin").exists():
            os.kill(os.getpid(), signal.SIGKILL)

    def write_watched():
        sys.addaudithook(watch)
        write(output, out, "new")

    write(output, out, "old")
    assert in_fork(write_watched) == -signal.SIGKILL


@either_kind
def test_a_reader_or_a_failing_writer_gets_the_old_outputs_back(tmp_path, output):
    out = tmp_path / "out"
    kill_with_nothing_in_place(output, out)
    restore_after_kill(out if output is output_folder else out / "bin")
    assert contents(out) == whole("old")
    kill_with_nothing_in_place(output, out)
    with pytest.raises(ZeroDivisionError), output(out):
        raise ZeroDivisionError
    assert contents(out) == whole("old")


@either_kind
def test_a_file_put_in_the_way_of_an_interrupted_swap_loses_nothing(tmp_path, output):
    out = tmp_path / "out"
    kill_with_nothing_in_place(output, out)
    (out / "bin").mkdir(parents=True)
    (out / "bin/mine").write_text("mine")
    assert "An interrupted command left" in refused(output(out))
    texts = list(contents(tmp_path).values())
    assert (texts.count("old"), texts.count("mine")) == (len(PATHS), 1)


def test_users_files_with_names_like_scratch_files_stay(tmp_path):
    mine = [".out.partial/a", ".out.old/a", "entries/.partial/a", ".file.partial", "file.lock", ".other.mnzh-swap/a"]
    for path in mine:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("mine")
    write(output_folder, tmp_path / "out", "new")
    write(as_entries, tmp_path / "entries", "new")
    with output_file(tmp_path / "file") as target:
        target.write_text("new")
    assert "is not ours" in refused(output_folder(tmp_path / "other"))
    assert {path for path, text in contents(tmp_path).items() if text == "mine"} == set(mine)


@pytest.mark.parametrize("name", ["private", "文" * 85])
def test_a_private_file_is_private_throughout_and_a_link_to_it_stays(tmp_path, name):
    (tmp_path / name).touch(0o600)
    (tmp_path / "link").symlink_to(name)
    with output_file(tmp_path / "link") as target:
        target.write_text("secret")
        assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / name).read_text(), stat.S_IMODE((tmp_path / name).stat().st_mode)) == ("secret", 0o600)
