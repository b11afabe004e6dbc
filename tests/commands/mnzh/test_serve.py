"""mnzh serve: the API, and the page in a browser."""

import json
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from libretranslatepy import LibreTranslateAPI
from playwright.sync_api import expect

import toy
from fairseq_xlm_mnzh import Translator
from running import refusal
from serving import browser_page, served

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def address(model_folder, tmp_path_factory):
    names = [("ᠬᠥᠬᠡᠬᠣᠲᠠ", "呼和浩特"), ("ᠪᠤᠭᠤᠲᠤ", "<i>包头(市")]
    glossary = toy.write_pairs(tmp_path_factory.mktemp("serving") / "names.tsv", names)
    with served("--model", model_folder, "--glossary", glossary, "--max-characters", 300) as found:
        yield found


def post(address, content, path="/translate", **headers):
    body = content if isinstance(content, bytes) else json.dumps(content).encode()
    request = urllib.request.Request(address + path, body, {"Content-Type": "application/json", **headers})
    try:
        with urllib.request.urlopen(request, timeout=120) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def test_a_libretranslate_client_works(corpus, address):
    client, (mongolian, chinese, _) = LibreTranslateAPI(address), corpus.train[0]
    assert address.startswith("http://127.0.0.1:")
    assert client.translate(mongolian, "mn", "zh-Hans") == client.translate(mongolian, "auto", "zh") == chinese
    assert client.detect(chinese) == [{"language": "zh", "confidence": 100}]
    assert [(one["code"], one["targets"]) for one in client.languages()] == [("mn", ["zh"]), ("zh", ["mn"])]


def test_lists_alternatives_and_multipart_forms(corpus, address):
    status, answer = post(address, {"q": [row[0] for row in corpus.train[:2]], "target": "zh", "alternatives": 2})
    assert (status, answer["translatedText"]) == (200, [row[1] for row in corpus.train[:2]])
    assert [one["language"] for one in answer["detectedLanguage"]] == ["mn", "mn"]
    assert list(map(len, answer["alternatives"])) == [2, 2]
    form = f'--b\r\nContent-Disposition: form-data; name="q"\r\n\r\n{corpus.train[0][0]}\r\n--b--\r\n'.encode()
    _, answer = post(address, form, **{"Content-Type": "multipart/form-data; boundary=b"})
    assert answer["translatedText"] == corpus.train[0][1]


def test_json_needs_no_content_type_and_a_form_no_escapes(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    as_form = {"Content-Type": "application/x-www-form-urlencoded"}
    for content in ({"q": mongolian}, f"q={mongolian}&target=zh".encode()):
        assert post(address, content, **as_form)[1]["translatedText"] == chinese
    assert post(address, {"q": mongolian}, **{"Content-Type": "text/plain"})[1]["translatedText"] == chinese


def test_32_clients_at_once_each_get_their_own_answer(corpus, model_folder, address):
    texts = [f"{row[number % 2]} {number}" for number, row in enumerate(corpus.train[:192])]
    with ThreadPoolExecutor(32) as clients:
        answers = [answer["translatedText"] for _, answer in clients.map(lambda q: post(address, {"q": q}), texts)]
    assert answers == Translator.load(model_folder).translate(texts)


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        ({"target": "zh"}, 400, "Give the text as q"),
        ({"q": ["山", 1]}, 400, "Give the text as q"),
        ({"q": "山", "target": "fr"}, 400, "one of mn, zh"),
        ({"q": "山", "source": ["zh"]}, 400, "one of mn, zh"),
        ({"q": "山", "source": "zh", "target": "zh"}, 400, "It knows"),
        ({"q": "山", "alternatives": -1}, 400, "whole number"),
        ({"q": "\ud800"}, 400, "surrogate"),
        ({"q": "山" * 301}, 413, "at most 300 characters"),
        ({"q": [""] * 101}, 413, "100 texts"),
        ({"q": "山", "more": "x" * 30_000}, 413, "bytes"),
        (b'{"q": "\xff', 400, "not a JSON object"),
    ],
)
def test_bad_requests_are_explained(address, content, status, message):
    found, text = post(address, content)
    assert found == status
    assert message in json.loads(text)["error"]


def test_on_loopback_only_its_own_names_are_answered(address):
    assert post(address, {"q": "山"}, Host="elsewhere.example")[0] == 400
    assert post(address, {"q": "山"}, Host="localhost")[0] == 200


def test_a_full_queue_refuses_and_recovers(corpus, model_folder):
    text = "\n".join(row[1] for row in corpus.train[:300])
    with served("--model", model_folder, "--max-queue", 1) as own, ThreadPoolExecutor(12) as clients:
        assert {status for status, _ in clients.map(lambda _: post(own, {"q": text}), range(12))} == {200, 429}
        assert post(own, {"q": "山"})[0] == 200
        taken = own.rpartition(":")[2]
        assert "Try another --port" in refusal("mnzh", "serve", "--model", model_folder, "--port", taken)


def test_the_page_sets_traditional_script_vertically_swaps_and_marks_terms(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    with browser_page(locale="en") as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(address)
        given, output = page.locator("#input"), page.locator("#output")
        expect(page.locator("#summary")).to_have_text("A <b>toy</b>.")
        given.fill(mongolian)
        expect(output).to_have_text(chinese)
        expect(given).to_have_css("writing-mode", "vertical-lr")
        expect(output).to_have_css("writing-mode", "horizontal-tb")
        page.get_by_label("Swap the languages").click()
        expect(given).to_have_value(chinese)
        expect(output).to_contain_text(mongolian[:3])
        expect(given).to_have_css("writing-mode", "horizontal-tb")
        expect(output).to_have_css("writing-mode", "vertical-lr")
        assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]

        page.get_by_role("button", name="中文").click()
        given.fill(f"呼和浩特{chinese}")
        page.get_by_role("button", name="翻译").click()
        expect(output.locator("mark")).to_have_text("ᠬᠥᠬᠡᠬᠣᠲᠠ")
        assert all(url.startswith(address) for url in asked)


def test_the_page_keeps_markup_as_text_and_says_what_is_wrong(corpus, address):
    with browser_page(locale="zh-CN") as page:
        page.goto(address)
        given, output = page.locator("#input"), page.locator("#output")
        expect(page.locator("#count")).to_have_text("0 / 300")
        given.fill(f"ᠪᠤᠭᠤᠲᠤ {corpus.train[0][0]} {MARKUP}")
        expect(output).to_contain_text(MARKUP)
        expect(output.locator("*")).to_have_text(["<i>包头(市"])
        given.fill("сайн байна уу")
        expect(page.locator("#message")).to_contain_text("没有用这种文字训练过")
        expect(given).to_have_css("writing-mode", "horizontal-tb")
        given.fill("а" * 301)
        expect(page.locator("#message")).to_contain_text("文本太长")
