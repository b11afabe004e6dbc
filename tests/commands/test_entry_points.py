"""Every way into a model gives the same translations, and gets them from the same code."""

import asyncio
import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from fairseq.models import BaseFairseqModel

import marked_path
import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.server.api import Api
from fairseq_xlm_mnzh.server.app import build_app
from fairseq_xlm_mnzh.server.options import ServerOptions
from running import PLUGIN, interactive, logged, output_lines, run, translate_command
from serving import served
from store import TERM
from variants import BIN, CHECKPOINT, MODEL, SOURCES, variant

MN_ZH = ["-s", "mn", "-t", "zh"]
SENTENCES = [f"{SOURCES[0]}᠃", f"{SOURCES[1]} {TERM[0]}᠃", f"{SOURCES[2]} 25.5᠃", f"{SOURCES[3]}᠃"]
TEXT = f"{SENTENCES[0]} {SENTENCES[1]}\n\n  {SENTENCES[2]}\t{SENTENCES[3]}"


@pytest.fixture(scope="module")
def expected():
    """The text, put together from what fairseq-interactive gives for each sentence alone."""
    result = interactive(BIN, CHECKPOINT, SENTENCES, *MN_ZH)
    first, with_term, with_number, last = output_lines(result.stdout)
    assert TERM[1] in with_term
    assert "25.5" in with_number
    return f"{first}{with_term}\n\n  {with_number}\t{last}"


def test_the_translator_of_a_model_folder_and_of_a_checkpoint(expected):
    assert Translator.load(MODEL).translate(TEXT) == expected
    assert Translator.load(CHECKPOINT, data=BIN).translate(TEXT) == expected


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


def test_a_line_without_words_is_its_own_translation_everywhere():
    # The first two have the same tokens, which are all that fairseq-interactive hands on.
    lines = ["１２", "12", SOURCES[0], "https://a.mn/b 3.5", ""]
    flags = [*MN_ZH, "--buffer-size", 5, "--batch-size", 3, "--nbest", 2]
    found = output_lines(interactive(BIN, CHECKPOINT, lines, *flags).stdout)[::2]
    assert found == Translator.load(MODEL).translate(lines, "mn", "zh")
    assert [text == line for text, line in zip(found, lines, strict=True)] == [True, True, False, True, True]


# The same code: with one step of the pipeline changed, every entry point gives the same changed translations.

DOCUMENTS = [
    [SOURCES[0], f"{SOURCES[1]} {TERM[0]}", f"{SOURCES[2]} {marked_path.RAW_NUMBER}", SOURCES[3]],
    [f"{SOURCES[4]} 3.5", SOURCES[5], f"{TERM[0]} {SOURCES[6]}"],
]
LINES = [*DOCUMENTS[0], "", *DOCUMENTS[1]]


@pytest.fixture
def marked(monkeypatch):
    marked_path.mark(monkeypatch.setattr)


@pytest.fixture(scope="module")
def remembering(tmp_path_factory):
    """A model with memory, and a data folder whose validation references are its translations of the documents."""
    root = tmp_path_factory.mktemp("one path")
    checkpoint = variant(root / "model.pt", memory_length=16)
    translator = Translator.load(checkpoint, data=BIN)
    with pytest.MonkeyPatch.context() as patch:
        marked_path.mark(patch.setattr)
        lines = [found.text for found in translator.translate_lines(LINES, beam=1)]
        forgetful = [found.text for found in translator.translate_lines(LINES, beam=1, memory=False)]
    sentences = list(filter(None, lines))
    assert all(text.endswith(marked_path.CLOSING_MARK) for text in sentences)
    assert TERM[1] in lines[1] and marked_path.MARKED_NUMBER in lines[2] and "3.5" in lines[5]
    assert lines != forgetful and (lines[0], lines[5]) == (forgetful[0], forgetful[5])

    references = iter(sentences)
    rows = [(source, next(references), f"d{number}") for number, own in enumerate(DOCUMENTS) for source in own]
    files = ["--train", toy.write_pairs(root / "train.tsv", toy.sentences(40, seed=9))]
    files += ["--valid", f"mn,zh,doc={toy.write_pairs(root / 'valid.tsv', rows, 3)}"]
    files += ["--glossary", toy.write_pairs(root / "names.tsv", [TERM])]
    run("mnzh", "prepare", "--langs", "mn,zh", *files, "--vocabulary", BIN, "--out", root / "data")
    return SimpleNamespace(checkpoint=checkpoint, bin=root / "data/bin", lines=lines, sentences=sentences)


def run_marked(command, remembering, *flags, stdin=""):
    arguments = translate_command(command, remembering.bin, remembering.checkpoint, *MN_ZH, "--beam", 1, *flags)
    return output_lines(run("python", marked_path.__file__, *arguments, stdin=stdin).stdout)


@pytest.mark.parametrize("search", [[], ["--stock-search"]], ids=["fast", "stock"])
def test_fairseq_generate_takes_the_path(remembering, search):
    assert run_marked("generate", remembering, "--gen-subset", "valid", *search) == remembering.sentences


def test_fairseq_interactive_takes_the_path(remembering):
    assert run_marked("interactive", remembering, "--buffer-size", 3, stdin="\n".join(LINES)) == remembering.lines


def test_validation_takes_the_path(remembering):
    flags = [*PLUGIN, "--task", "xlm_translation", "--path", remembering.checkpoint, "--log-format", "json"]
    log = run("python", marked_path.__file__, "validate", remembering.bin, *flags).stdout
    assert logged(log)[-1]["chrf_mn-zh"] == 100


def test_the_hub_interface_takes_the_path(remembering, marked):
    hub = BaseFairseqModel.from_pretrained(str(remembering.checkpoint), data_name_or_path=str(remembering.bin))
    assert hub.translate("\n".join(LINES), beam=1) == "\n".join(remembering.lines)
    # With fairseq's own search too, and with no memory of the call before.
    drawn = [hub.sample(LINES[line], sampling=True, sampling_topk=1) for line in (2, 0)]
    assert marked_path.MARKED_NUMBER in drawn[0]
    assert drawn[1] == remembering.lines[0]


def test_the_server_takes_the_path(remembering, marked):
    body = json.dumps({"q": "\n".join(LINES), "source": "mn", "target": "zh"}).encode()
    headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
    request = {"type": "http", "method": "POST", "path": "/translate", "query_string": b"", "headers": headers}
    sent = []

    async def receive():
        return {"type": "http.request", "body": body}

    async def send(message):
        sent.append(message)

    async def ask(thread):
        api = Api(Translator.load(remembering.checkpoint, data=remembering.bin), thread, ServerOptions(beam=1))
        worker = asyncio.create_task(api.batcher.run())
        await build_app(api, ["localhost"])(request, receive, send)
        worker.cancel()

    with ThreadPoolExecutor(1) as thread:
        asyncio.run(ask(thread))
    assert json.loads(sent[-1]["body"])["translatedText"] == "\n".join(remembering.lines)
