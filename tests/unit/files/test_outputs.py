"""The rule for outputs: locks, what counts as ours, and swaps that are interrupted."""

import contextlib
import errno
import itertools
import os
import shutil
import signal
import stat
import sys
import traceback
from pathlib import Path

import pytest

from fairseq_xlm_mnzh import files
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.files import RECORD, output_entries, output_file, output_folder, owning

NAMES = ["text", "report.json", "bin"]
PATHS = ["text/train.txt", "report.json", "bin/a.bin", "bin/pairs/b.bin"]
CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir"}  # audit events, which come just before the call


def as_entries(folder, **options):
    return output_entries(folder, NAMES, **options)


either_kind = pytest.mark.parametrize("output", [output_folder, as_entries])


def fill(folder, text):
    for path in PATHS:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def write(output, folder, text, **options):
    with output(folder, **options) as scratch:
        fill(scratch, text)


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


def whole(text):
    return dict.fromkeys(PATHS, text)


def refused(block):
    """The message of a block that must refuse before its work."""
    with pytest.raises(UserError) as refusal, block:
        pytest.fail("the work began")
    return str(refusal.value)


def in_fork(work):
    """Do the work in another process, and return its exit status."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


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
        files.check_ours(out)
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
    files.restore_after_kill(out if output is output_folder else out / "bin")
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


@either_kind
@pytest.mark.parametrize(
    ("path", "fault"), [("bin/pairs/notes.txt", "is not a file that we wrote"), ("bin/a.bin", "has been changed")]
)
def test_an_added_or_edited_file_is_refused_before_the_work(tmp_path, output, path, fault):
    write(output, tmp_path / "out", "old")
    file = tmp_path / "out" / path
    times = (tmp_path / "out/bin/a.bin").stat()
    file.write_text("own")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))  # neither its size nor its time gives it away
    assert refused(output(tmp_path / "out", recognise=lambda _: [*PATHS, path])).startswith(f"{file} {fault}")
    assert contents(tmp_path / "out") == whole("old") | {path: "own"}


@either_kind
def test_a_file_added_during_the_work_is_safe_and_so_is_the_work(tmp_path, output):
    write(output, tmp_path / "out", "old")
    with pytest.raises(UserError, match="is not a file that we wrote") as refusal, output(tmp_path / "out") as scratch:
        fill(scratch, "new")
        (tmp_path / "out/text/mine").write_text("mine")
    kept = Path(str(refusal.value).partition("The finished new output is in ")[2].removesuffix("."))
    assert contents(kept) == whole("new")
    shutil.rmtree(kept)
    assert contents(tmp_path / "out") == whole("old") | {"text/mine": "mine"}


@either_kind
def test_a_copy_with_litter_and_a_missing_file_is_ours_and_keeps_its_modes(tmp_path, output):
    write(output, tmp_path / "first", "old")
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copyfile)
    (copy / "bin/.DS_Store").write_text("icons")
    (copy / "text/train.txt").unlink()
    modes = {copy: 0o750, copy / "bin": 0o700, copy / "bin/a.bin": 0o600}
    for path, mode in modes.items():
        path.chmod(mode)
    (tmp_path / "link").symlink_to(copy)
    write(output, tmp_path / "link", "new")
    assert contents(copy) == whole("new")
    assert {path: stat.S_IMODE(path.stat().st_mode) for path in modes} == modes


@either_kind
def test_outputs_with_no_record_need_the_callers_word(tmp_path, output):
    out = tmp_path / "out"
    fill(out, "old")
    assert "is not a file that we wrote" in refused(output(out))
    assert refused(output(out, recognise=lambda _: PATHS[1:])).startswith(f"{out / PATHS[0]} is not")
    write(output, out, "new", recognise=lambda _: PATHS)
    assert contents(out) == whole("new")


@either_kind
def test_a_damaged_record_vouches_for_nothing(tmp_path, output):
    write(output, tmp_path, "old")
    for damage in ("", "[]", '{"files": 1, "whole": true}'):
        (tmp_path / RECORD).write_text(damage)
        assert "is not a file that we wrote" in refused(output(tmp_path))


def test_a_link_in_an_entrys_place_is_the_users(tmp_path):
    write(as_entries, tmp_path / "out", "old")
    (tmp_path / "out/bin").rename(tmp_path / "big disk")
    (tmp_path / "out/bin").symlink_to(tmp_path / "big disk")
    assert refused(as_entries(tmp_path / "out")).startswith(f"{tmp_path / 'out/bin'} is not a file that we wrote")


def test_other_entries_stay_and_stay_ours(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    for text in ("old", "new"):
        write(as_entries, tmp_path, text)
        with output_entries(tmp_path, ["vectors"]) as scratch:
            (scratch / "vectors").write_text(text)
    assert contents(tmp_path) == whole("new") | {"mine.txt": "mine", "vectors": "new"}


def test_a_change_of_our_own_can_be_recorded(tmp_path):
    write(output_folder, tmp_path / "out", "old")
    (tmp_path / "out/finished").write_text("yes")
    files.record_as_ours(tmp_path / "out", ["finished"])
    write(output_folder, tmp_path / "out", "new")
    assert contents(tmp_path / "out") == whole("new")


@either_kind
def test_neither_an_input_nor_the_working_directory_is_replaced(tmp_path, output, monkeypatch):
    write(output, tmp_path / "out", "old")
    (tmp_path / "link").symlink_to("out/text/train.txt")
    assert "with this command's input" in refused(output(tmp_path / "out", inputs=[None, "-", tmp_path / "link"]))
    monkeypatch.chdir(tmp_path / "out/bin")
    assert "works from within it" in refused(output(Path("..")))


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


def test_an_output_has_one_owner_by_any_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("link").symlink_to("run")
    Path("here").symlink_to(".")
    with owning(Path("run")):
        for name in ("link", "here/run", f"../{tmp_path.name}/run", tmp_path / "run"):
            for block in (owning, output_file, output_folder, as_entries):
                assert "already in use" in refused(block(Path(name)))
        write(output_folder, Path("run/model"), "new")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["here", "link", "run"]


def test_a_fork_that_ends_keeps_the_lock_and_a_killed_holder_frees_it(tmp_path):
    out, block = tmp_path / "out", owning(tmp_path / "out")
    block.__enter__()
    assert in_fork(lambda: block.__exit__(None, None, None)) == 0
    assert "already in use" in refused(owning(out))
    block.__exit__(None, None, None)

    def die_writing():
        with output_file(out) as target:
            target.write_text("half")
            os.kill(os.getpid(), signal.SIGKILL)

    assert in_fork(die_writing) == -signal.SIGKILL
    with output_file(out) as target:
        target.write_text("new")
    assert contents(tmp_path) == {"out": "new"}


def test_a_drive_without_locks_gets_a_warning(tmp_path, monkeypatch, capsys):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    with output_file(tmp_path / "out") as target:
        target.write_text("new")
    assert contents(tmp_path) == {"out": "new"}
    assert "has no locks" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["private", "文" * 85])
def test_a_private_file_is_private_throughout_and_a_link_to_it_stays(tmp_path, name):
    (tmp_path / name).touch(0o600)
    (tmp_path / "link").symlink_to(name)
    with output_file(tmp_path / "link") as target:
        target.write_text("secret")
        assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / name).read_text(), stat.S_IMODE((tmp_path / name).stat().st_mode)) == ("secret", 0o600)


def test_an_output_that_is_an_input_by_another_name_is_refused(tmp_path):
    fill(tmp_path, "input")
    (tmp_path / "soft").symlink_to("bin/a.bin")
    (tmp_path / "hard").hardlink_to(tmp_path / "bin/a.bin")
    for out, given in itertools.product(["soft", "hard", "bin/a.bin"], ["soft", "hard", "bin"]):
        assert "would overwrite an input" in refused(output_file(tmp_path / out, [tmp_path / given]))


def test_a_path_that_cannot_be_written_is_refused_and_nothing_is_left(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    for block, message in [
        (output_file(tmp_path), "is a folder"),
        (output_file(tmp_path / "none/out"), "there is no folder"),
        (output_file(tmp_path / "loop"), "cannot be written"),
        (output_file(tmp_path / ("x" * 300)), "cannot be written"),
        (output_folder(tmp_path / "file"), "is not a folder"),
        (as_entries(tmp_path / "file/out"), "cannot be written"),
        (owning(tmp_path / "file/out"), "a part of its path is a file"),
    ]:
        assert message in refused(block)
    with pytest.raises(KeyboardInterrupt), as_entries(tmp_path / "a/b/c"):
        raise KeyboardInterrupt
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "loop"]
