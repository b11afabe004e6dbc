"""mnzh serve: the API, and the page in a browser."""

import http.client
import json
import socket
import time
import urllib.error
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from libretranslatepy import LibreTranslateAPI
from playwright.sync_api import expect

import toy
from fairseq_xlm_mnzh import Translator, convert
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
        ({"q": "山", "target": "mn-Latn"}, 400, "does not translate anything to mn-Latn"),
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
        expect(output.locator(":not(.part)")).to_have_text(["<i>包头(市"])
        given.fill("сайн байна уу")
        expect(page.locator("#converted")).to_contain_text("经过机器转换")
        expect(page.locator("#converted")).to_be_visible()
        expect(given).to_have_css("writing-mode", "horizontal-tb")
        given.fill("а" * 301)
        expect(page.locator("#message")).to_contain_text("文本太长")


def test_html_keeps_its_markup_and_text_in_the_target_language_stays(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    page = "<ul><li title='{0}'>{0}</li></ul><pre>{1}</pre>"
    _, answer = post(address, {"q": page.format(mongolian, mongolian), "format": "html", "target": "zh"})
    assert answer["translatedText"] == page.format(chinese, mongolian).replace("'", '"')
    _, answer = post(address, {"q": [chinese, mongolian], "source": "auto", "target": "zh"})
    assert (answer["translatedText"], answer["warning"]) == ([chinese, chinese], ["", ""])


def test_the_request_of_omegats_plugin_keeps_its_inline_tags(corpus, address):
    mongolian, chinese, _ = next(row for row in corpus.train if toy.PLURAL_ZH not in row[1])
    first, rest = mongolian.split(" ", 1)
    form = urllib.parse.urlencode({"q": f"<f0>{first}</f0> {rest}", "source": "mn", "target": "zh"})
    _, answer = post(address, form.encode(), **{"Content-Type": "application/x-www-form-urlencoded"})
    assert answer["translatedText"] == f"{chinese[:-1]}<f0>{chinese[-1]}</f0>"


def get(url, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=60) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def upload(address, name, text, **fields):
    parts = [f'name="{field}"\r\n\r\n{value}' for field, value in fields.items()]
    parts.append(f'name="file"; filename="{name}"\r\n\r\n{text}')
    form = "".join(f"--b\r\nContent-Disposition: form-data; {part}\r\n" for part in parts) + "--b--\r\n"
    return post(address, form.encode(), "/translate_file", **{"Content-Type": "multipart/form-data; boundary=b"})


def test_a_teams_server_has_keys_origins_expiring_files_and_a_log_without_text(corpus, model_folder, tmp_path):
    (mongolian, chinese, _), log = corpus.train[0], tmp_path / "log"
    keys = toy.write_lines(tmp_path / "keys", ["# the team", "first-secret office", "second-secret"])
    options = ["--api-keys", keys, "--log", log, "--allow-origin", "https://wiki.example", "--file-minutes", 0.05]
    with served("--model", model_folder, *options, "--max-file-megabytes", 0.01) as own:
        assert get(f"{own}/health") == (200, '{"status":"ok"}')
        settings = json.loads(get(f"{own}/frontend/settings")[1])
        assert settings["keyRequired"] and ".docx" in settings["supportedFilesFormat"]
        assert [post(own, {"q": chinese, "api_key": key})[0] for key in ("", "wrong", "second-secret")] == [
            403,
            403,
            200,
        ]
        assert post(own, {"q": chinese}, "/translate?api_key=second-secret")[0] == 200  # as OmegaT must send it
        for origin, status in (("https://wiki.example", 200), ("https://other.example", 400)):
            asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
            connection = http.client.HTTPConnection(own.removeprefix("http://"))
            connection.request("OPTIONS", "/translate", headers=asking)
            assert connection.getresponse().status == status

        assert upload(own, "a.md", mongolian)[0] == 403
        assert upload(own, "a.md", "x" * 40_000, api_key="first-secret")[0] == 413
        assert "private.pptx is a PPTX file" in upload(own, "private.pptx", "x", api_key="first-secret")[1]
        _, answer = upload(own, "../private.md", f"# {mongolian}\n", api_key="first-secret", target="zh")
        url = answer["translatedFileUrl"]
        assert answer["name"] == "private.zh.md"
        assert get(url, Authorization="Bearer first-secret") == (200, f"# {chinese}\n")
        assert [get(url)[0], get(f"{url}?api_key=second-secret")[0]] == [403, 404]
        time.sleep(3.1)
        assert get(f"{url}?api_key=first-secret")[0] == 404
    logged = log.read_text()
    assert not any(secret in logged for secret in (mongolian, chinese, "secret", "private", url[-20:]))
    last = json.loads(logged.splitlines()[-1])
    assert (last["route"], last["status"], last["user"]) == ("/download_file", 404, "office")
    assert "not a request log" in refusal("mnzh", "serve", "--model", model_folder, "--log", keys)


def test_requests_take_turns_and_an_abandoned_one_stops(corpus, model_folder, tmp_path):
    body = json.dumps({"q": "\n".join(row[1] for row in corpus.train * 10)}).encode()
    with served("--model", model_folder, "--max-characters", 10**6, "--max-queue", 1, "--log", tmp_path / "log") as own:
        place = urllib.parse.urlsplit(own)
        with socket.create_connection((place.hostname, place.port)) as leaver:
            leaver.sendall(
                b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body) + body
            )
            for mongolian, chinese, _ in corpus.train[:3]:  # they are answered while the long one is at work
                assert post(own, {"q": mongolian})[1]["translatedText"] == chinese
        assert post(own, {"q": "山"})[0] in (200, 429)
    statuses = [json.loads(line)["status"] for line in (tmp_path / "log").read_text().splitlines()]
    assert statuses[:3] == [200] * 3 and 499 in statuses


def test_the_page_follows_the_script_and_never_loses_typed_text(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    with browser_page(locale="en", viewport={"width": 360, "height": 640}) as page:
        sent = []
        page.on("request", lambda request: sent.append(request.post_data) if request.method == "POST" else None)
        page.goto(address)
        given, output, message = page.locator("#input"), page.locator("#output"), page.locator("#message")
        expect(page.locator("#source")).to_have_value("mn")
        expect(page.locator("#copy")).to_be_disabled()
        given.focus()
        keyboard = page.context.new_cdp_session(page)
        keyboard.send("Input.imeSetComposition", {"text": "shan shui", "selectionStart": 9, "selectionEnd": 9})
        page.wait_for_timeout(900)
        assert not sent
        keyboard.send("Input.insertText", {"text": chinese})
        expect(page.locator("#source")).to_have_value("zh")
        expect(output).to_have_text(mongolian)

        page.route("**/translate", lambda route: route.fulfill(status=500, json={"error": "out of memory"}))
        given.fill(chinese * 2)
        page.locator("#swap").click()
        expect(given).to_have_value(chinese * 2)
        expect(message).to_have_text("The server failed. out of memory")
        expect(message).to_be_in_viewport()
        page.unroute("**/translate")
        given.fill(chinese)
        page.reload()
        expect(output).to_have_text(mongolian)
        page.locator("#swap").click()
        expect(given).to_have_value(mongolian)
        page.get_by_role("button", name="Bring my text back").click()
        expect(given).to_have_value(chinese)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_page_marks_doubtful_sentences_offers_others_and_takes_a_dropped_file(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    with browser_page(locale="en") as page:
        page.goto(address)
        page.locator("#input").fill(f"{chinese}。鬼魂魄魅魍魉魈。")
        doubtful = page.locator("#output .doubtful")
        expect(doubtful).to_have_count(1)
        doubtful.click()
        expect(page.locator("#reason")).to_contain_text("never saw 鬼")
        other = page.locator("#alternatives button").first
        wanted = other.text_content()
        other.click()
        expect(doubtful).to_have_text(wanted)

        dropped = page.evaluate_handle(
            "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.html')); return data }",
            f"<p>{mongolian}</p>",
        )
        page.dispatch_event("body", "drop", {"dataTransfer": dropped})
        with page.expect_download() as download:
            page.get_by_role("link", name="Download a.zh.html").click()
        assert download.value.path().read_text() == f"<p>{chinese}</p>"


def test_the_api_and_the_page_write_the_other_scripts_and_convert(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    _, answer = post(address, {"q": chinese, "target": "mn-Cyrl"})
    assert (answer["translatedText"], answer["converted"]) == (convert(mongolian, "mn_Cyrl"), ["target"])
    assert post(address, {"q": ["ном"], "target": "mn-Mong"}, "/convert") == (200, {"convertedText": ["ᠨᠣᠮ"]})
    assert post(address, {"q": "ном"}, "/convert")[0] == 400
    with browser_page(locale="en") as page:
        page.goto(address)
        given, output, target = page.locator("#input"), page.locator("#output"), page.locator("#target")
        given.fill(chinese)
        expect(output).to_have_text(mongolian)
        expect(page.locator("#converted")).to_be_hidden()
        target.select_option(label="Mongolian (Cyrillic)")
        expect(output).to_have_text(answer["translatedText"])
        expect(output).to_have_css("writing-mode", "horizontal-tb")
        given.fill("ном")
        expect(page.locator("#source")).to_have_value("mn")
        target.select_option(label="Traditional script")
        expect(output).to_have_text("ᠨᠣᠮ")
        expect(output).to_have_css("writing-mode", "vertical-lr")
