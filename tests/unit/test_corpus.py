"""Reading users' files, and splitting them."""

import numpy as np
import pytest

import toy
from fairseq_xlm_mnzh.corpus.sources import monolingual_source, parallel_source
from fairseq_xlm_mnzh.corpus.splitting import assign_splits
from fairseq_xlm_mnzh.corpus.spool import TEST, TRAIN, VALID, Spool
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.files import read_lines, replacing_entries, replacing_file

LANGUAGES = ["mn", "zh"]


def spool(tmp_path, name, lines, split=TRAIN, language=None):
    path = toy.write_lines(tmp_path / name, lines)
    source = monolingual_source(f"{language}={path}", LANGUAGES) if language else parallel_source(str(path), LANGUAGES)
    return Spool(f"spooled-{name}", source, split, tmp_path)


def texts(spooled, split, language="mn"):
    return [text for _, text in spooled.sentences(language, spooled.splits == split)]


@pytest.mark.parametrize("content", ["a\nb\n", "a\nb", "\ufeffa\r\nb\r\n", "a\rb\r", "a\n\ufeffb\n"])
def test_line_ends_and_byte_order_marks(tmp_path, content):
    (tmp_path / "f").write_bytes(content.encode())
    assert list(read_lines(tmp_path / "f")) == ["a", "b"]


def test_nothing_else_ends_a_line(tmp_path):
    line = "a\u2028b\x85c\x0bd\re\x1c"
    assert list(read_lines(toy.write_lines(tmp_path / "f", [line, line]))) == [line, line]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tb\n中\t文\n".encode("gb18030"), "line 2: byte 1 is not UTF-8"),
        ("a\tb\n".encode("utf-16"), "line 1: this is UTF-16"),
        ("a\tb\n".encode("utf-16-le"), "line 1: this is UTF-16"),
        (b"a\tb\nc,d\n", "line 2: expected 2 tab-separated columns .* found 1"),
        (b"a\tb\nc\td\te\n", "line 2: expected 2 .* found 3"),
        (b"\n \n", "has no complete row"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, content, message):
    (tmp_path / "bad.tsv").write_bytes(content)
    with pytest.raises(UserError, match=rf"bad\.tsv.*{message}"):
        Spool("s", parallel_source(str(tmp_path / "bad.tsv"), LANGUAGES), TRAIN, tmp_path)


def test_line_aligned_files_are_found_by_prefix_and_must_match(tmp_path):
    toy.write_lines(tmp_path / "c.mn", ["a\tx", "b"])
    toy.write_lines(tmp_path / "c.en", ["c", "d"])
    source = parallel_source(str(tmp_path / "c"), ["mn", "zh", "en"])
    assert (source.languages, list(source.rows())) == (("mn", "en"), [["a\tx", "c"], ["b", "d"]])
    toy.write_lines(tmp_path / "c.en", ["c", "d", "e"])
    with pytest.raises(UserError, match=r"c\.mn has 2 lines but .*c\.en has 3 lines"):
        list(source.rows())


def test_a_label_names_the_columns(tmp_path):
    path = toy.write_lines(tmp_path / "c.tsv", ["山\tа"])
    assert parallel_source(f"zh,mn={path}", LANGUAGES).languages == ("zh", "mn")
    with pytest.raises(UserError, match="en is not in --langs"):
        parallel_source(f"zh,en={path}", LANGUAGES)


def test_what_is_dropped_or_trimmed_is_counted_and_a_test_set_keeps_its_rows(tmp_path):
    lines = [" a\t1", "b\t", "", "c\t3\t"]
    training, test = spool(tmp_path, "a", lines), spool(tmp_path, "b", lines, TEST)
    assert (texts(training, TRAIN), texts(test, TEST)) == (["a", "c"], ["a", "b", "c"])
    assert (training.line_numbers.tolist(), training.documents.tolist()) == ([1, 4], [0, 1])
    assert sorted(training.counts.values()) == [1, 1, 1]


def test_held_out_sentences_never_stay_in_training_text(tmp_path):
    pairs = spool(tmp_path, "p", [f"m{index % 150}\tz{index}" for index in range(200)])
    valid = spool(tmp_path, "v", ["other\tz7"], VALID)
    mono = spool(tmp_path, "m", [f"m{index % 300}" for index in range(600)], language="mn")
    assign_splits([pairs, valid, mono], seed=1)

    assert (pairs.size(VALID), pairs.size(TEST)) == (0, 10)
    assert mono.size(VALID) + mono.size(TEST) > 0
    held_out = {*texts(pairs, TEST), *texts(mono, VALID), *texts(mono, TEST)}
    assert not held_out & {*texts(pairs, TRAIN), *texts(mono, TRAIN)}
    assert "z7" not in texts(pairs, TRAIN, "zh")
    assert pairs.counts["dropped: also in validation or test"] == 200 - 10 - pairs.size(TRAIN) > 0


def test_monolingual_text_is_held_out_in_runs(tmp_path):
    mono = spool(tmp_path, "m", [f"m{index}" for index in range(4000)], language="mn")
    assign_splits([mono], seed=1)
    assert (mono.size(VALID), mono.size(TEST)) == (200, 200)
    assert (np.diff(np.flatnonzero(mono.splits == VALID)) > 1).sum() < 8


def test_training_on_the_test_set_alone_is_refused(tmp_path):
    spools = [spool(tmp_path, name, ["a\t1", "b\t2"], split) for name, split in (("a", TRAIN), ("b", TEST))]
    with pytest.raises(UserError, match="nothing is left to train on"):
        assign_splits(spools, seed=1)


def test_a_failed_write_leaves_the_old_file_or_folder(tmp_path):
    good = toy.write_lines(tmp_path / "good", ["old"])
    with pytest.raises(KeyboardInterrupt), replacing_file(good) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), replacing_entries(tmp_path, ["good"]) as scratch:
        (scratch / "good").write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("good", "old\n")]
