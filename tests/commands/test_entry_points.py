"""Whole paragraphs come out the same through every way into a model."""

import json
import urllib.request

import pytest
from fairseq.models import BaseFairseqModel

from fairseq_xlm_mnzh import Translator
from running import interactive, output_lines, run
from serving import served
from store import STORED, TERM

RELEASE_1 = STORED / "version-1"
MODEL = RELEASE_1 / "model"
_PLAIN = (RELEASE_1 / "sources.txt").read_text(encoding="utf-8").splitlines()
SENTENCES = [f"{_PLAIN[0]}᠃", f"{_PLAIN[1]} {TERM[0]}᠃", f"{_PLAIN[2]} 25.5᠃", f"{_PLAIN[3]}᠃"]
TEXT = f"{SENTENCES[0]} {SENTENCES[1]}\n\n  {SENTENCES[2]}\t{SENTENCES[3]}"


@pytest.fixture(scope="module")
def expected():
    """The text, put together from what fairseq-interactive gives for each sentence alone."""
    result = interactive(RELEASE_1 / "bin", RELEASE_1 / "checkpoint_last.pt", SENTENCES, "-s", "mn", "-t", "zh")
    first, with_term, with_number, last = output_lines(result.stdout)
    assert TERM[1] in with_term
    assert "25.5" in with_number
    return f"{first}{with_term}\n\n  {with_number}\t{last}"


def test_the_translator_of_a_model_folder_and_of_a_checkpoint(expected):
    assert Translator.load(MODEL).translate(TEXT) == expected
    assert Translator.load(RELEASE_1 / "checkpoint_last.pt", data=RELEASE_1 / "bin").translate(TEXT) == expected


def test_mnzh_translate(expected):
    assert run("mnzh", "translate", "--model", MODEL, stdin=f"{TEXT}\n").stdout == f"{expected}\n"


def test_the_server(expected):
    body = json.dumps({"q": TEXT, "source": "auto", "target": "zh"}).encode()
    with served("--model", MODEL) as address:
        request = urllib.request.Request(f"{address}/translate", body, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request) as answer:
            assert json.load(answer)["translatedText"] == expected


def test_fairseqs_hub_interface(expected):
    assert BaseFairseqModel.from_pretrained(str(MODEL)).translate(TEXT) == expected
