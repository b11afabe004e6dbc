"""fairseq-interactive on lines that are huge, blank or full of control characters."""

import pytest

from running import interactive, output_lines


@pytest.mark.parametrize("through", ["pipe", "file"])
def test_a_huge_line_or_control_characters_disturb_no_other_line(corpus, translator, through, tmp_path):
    (first, first_zh, _), (last, last_zh, _) = corpus.train[:2]
    lines = [first, "x " * 1_200_000, "\0\0a\0\x1b[0m\x0c\x1c\x85", " \t", "\u202f", last]
    (tmp_path / "in").write_text("".join(f"{line}\n" for line in lines), newline="")
    flags = ["-s", "mn", "-t", "zh", "--buffer-size", 9, *(["--input", tmp_path / "in"] if through == "file" else [])]
    result = interactive(corpus.bin, translator.best, lines if through == "pipe" else [], *flags)
    translations = output_lines(result.stdout)
    assert (len(translations), translations[0], translations[3], translations[-1]) == (6, first_zh, "", last_zh)
    assert "line 2: only the first 1,000,000 characters are read" in result.stderr
