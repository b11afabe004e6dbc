"""mnzh encode and mnzh decode, against mnzh normalize."""

import pytest

from running import refusal, run
from untidy import script


@pytest.mark.parametrize(
    ("language", "lines"),
    [("mn", [script("öhey nom^u¹n ger yin ᠃"), "", "хvч\u2028 1\u202f000"]), ("zh", ["今天 天氣 很好, New York ▁"])],
)
def test_decoding_what_was_encoded_gives_the_normalised_text(untidy, language, lines):
    text, options = "\r\n".join(lines), ["--data", untidy.bin, "--lang", language]
    encoded = run("mnzh", "encode", *options, stdin=text).stdout
    normalized = run("mnzh", "normalize", "--lang", language, stdin=text)
    assert run("mnzh", "decode", *options, stdin=encoded).stdout == normalized.stdout != text
    assert normalized.stdout.count("\n") == len(lines)
    assert "lines repaired" in normalized.stderr


def test_look_alikes_reach_the_encoder_as_one_and_the_decoder_as_typed(untidy):
    text = script("öhey nom^u¹n\nügei nom un\n")
    command = ["mnzh", "encode", "--data", untidy.bin, "--lang", "mn"]
    for output, distinct in [(run(*command, "--source", stdin=text), 1), (run(*command, stdin=text), 2)]:
        assert len(set(output.stdout.splitlines())) == distinct
    assert len(set(run("mnzh", "normalize", "--lang", "mn", "--key", stdin=text).stdout.splitlines())) == 1
    source, target = ((untidy.root / f"text/pairs-1/train.mn{view}").read_text() for view in (".source", ""))
    assert [script("öhey") in view.replace(" ", "") for view in (source, target)] == [False, True]


def test_a_piece_that_is_not_in_the_vocabulary_is_named(untidy):
    message = refusal("mnzh", "decode", "--data", untidy.bin, "--lang", "zh", stdin="山\nnonsense")
    assert "line 2: 'nonsense' is not a subword" in message
