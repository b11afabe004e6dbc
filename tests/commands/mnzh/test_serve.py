"""mnzh serve: the API."""

import http.client
import json
import time
import urllib.error
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from select import select

import pytest
from libretranslatepy import LibreTranslateAPI

import toy
from fairseq_xlm_mnzh import Translator, convert
from running import refusal
from serving import FORM, MULTIPART, docx_of, get, multipart, post, served, upload


@pytest.fixture(scope="module")
def address(model_folder):
    with served("--model", model_folder, "--max-characters", 300, "--max-passages", 300) as found:
        yield found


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
    _, answer = post(address, form, **MULTIPART)
    assert answer["translatedText"] == corpus.train[0][1]


def test_json_needs_its_content_type_and_a_form_no_escapes(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    assert post(address, f"q={mongolian}&target=zh".encode(), **FORM)[1]["translatedText"] == chinese
    assert "Content-Type" in post(address, {"q": mongolian}, **{"Content-Type": "text/plain"})[1]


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
        ({"q": "山", "source": ["zh"]}, 400, "must be a language code"),
        ({"q": "山", "target": "mn-Mong-/../a"}, 400, "must be a language code"),
        ({"q": "山", "source": "zh", "target": "zh"}, 400, "It knows"),
        ({"q": "山", "alternatives": -1}, 400, "whole number"),
        ({"q": "\ud800"}, 400, "surrogate"),
        ({"q": "山" * 301}, 413, "at most 300 characters"),
        ({"q": [""] * 101}, 413, "100 texts"),
        ({"q": "山", "more": "x" * 200_000}, 413, "bytes"),
        ({"q": "山", "target": "mn-Latn"}, 400, "does not translate anything to mn-Latn"),
        (b'{"q": "', 400, "not a JSON object"),
        (b'{"q": "\xff"}', 400, "not in UTF-8"),
        (b'{"q": "a", "target": "zh", "target": "mn"}', 400, "two values"),
    ],
)
def test_bad_requests_are_explained(address, content, status, message):
    found, text = post(address, content)
    assert found == status
    assert message in json.loads(text)["error"]


def test_on_loopback_only_its_own_names_are_answered(address):
    status, text = post(address, {"q": "山"}, Host="elsewhere.example")
    assert status == 400 and "--public-url" in json.loads(text)["error"]
    assert post(address, {"q": "山"}, Host="localhost")[0] == 200


def test_a_full_queue_refuses_and_recovers(corpus, model_folder):
    text = "\n".join(row[1] for row in corpus.train[:300])
    with served("--model", model_folder, "--max-queue", 1) as own, ThreadPoolExecutor(12) as clients:
        assert {status for status, _ in clients.map(lambda _: post(own, {"q": text}), range(12))} == {200, 429}
        assert post(own, {"q": "山"})[0] == 200
        taken = own.rpartition(":")[2]
        assert "Try another --port" in refusal("mnzh", "serve", "--model", model_folder, "--port", taken)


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
    _, answer = post(address, form.encode(), **FORM)
    assert answer["translatedText"] == f"{chinese[:-1]}<f0>{chinese[-1]}</f0>"


def test_a_teams_server_has_keys_origins_expiring_files_and_a_log_without_text(corpus, model_folder, tmp_path):
    (mongolian, chinese, _), log = corpus.train[0], tmp_path / "log"
    keys = toy.write_lines(tmp_path / "keys", ["# the team", "first-secret office", "second-secret"])
    options = ["--api-keys", keys, "--log", log, "--allow-origin", "https://wiki.example", "--file-minutes", 0.05]
    with served("--model", model_folder, *options, "--max-file-megabytes", 0.01) as own:
        assert get(f"{own}/health") == (200, b'{"status":"ok"}')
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
        assert get(url) == (200, f"# {chinese}\n".encode())  # LibreTranslate's clients send no key for this
        assert get(f"{url}x")[0] == 404
        time.sleep(3.1)
        assert get(url)[0] == 404
    logged = log.read_text()
    assert not any(secret in logged for secret in (mongolian, chinese, "secret", "private", url[-20:]))
    sent, *_, last = map(json.loads, logged.splitlines()[-4:])
    assert (sent["route"], sent["user"], last["route"]) == ("/translate_file", "office", "/download_file")
    assert "not a request log" in refusal("mnzh", "serve", "--model", model_folder, "--log", keys)


@contextmanager
def sending(address, path, body, length=None):
    """A connection with a request on it, whose client leaves at the end without an answer."""
    connection = http.client.HTTPConnection(address.removeprefix("http://"))
    headers = (MULTIPART if "file" in path else {"Content-Type": "application/json"}) | {
        "Content-Length": length or len(body)
    }
    connection.request("POST", path, body, headers)
    with closing(connection):
        yield connection


def eventually(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_long_work_takes_turns_holds_its_place_and_stops_when_its_client_leaves(corpus, model_folder, tmp_path):
    log, text = tmp_path / "log", "\n".join(row[1] for row in corpus.train * 10)
    long_work = {
        "/translate": json.dumps({"q": text}).encode(),
        "/convert": json.dumps(
            {"q": ["\n".join(row[0] for row in corpus.train[:300])] * 100, "target": "mn-Cyrl"}
        ).encode(),
        "/translate_file": multipart("a.md", "**山** " * 2_000_000),
    }
    with served("--model", model_folder, "--max-characters", 10**6, "--max-queue", 1, "--log", log) as own:
        for path, body in long_work.items():
            with sending(own, path, body):
                for mongolian, chinese, _ in corpus.train[:2]:  # they are answered while the long one is at work
                    assert post(own, {"q": mongolian})[1]["translatedText"] == chinese
                with sending(own, path, body) as second, sending(own, path, body) as third:
                    (answered,), _, _ = select([second.sock, third.sock], [], [], 60)
                    assert answered.recv(12) == b"HTTP/1.1 429"
                    assert upload(own, "a.docx", "damaged")[0] == 429  # so it was never opened
                    assert get(f"{own}/health")[0] == 200
            eventually(lambda path=path: log.read_text().count(f'"{path}", "status": 499') == 2)
        assert upload(own, "a.txt", "山")[0] == 200


def test_bodies_are_limited_together_but_a_silent_client_holds_nothing(model_folder):
    with served("--model", model_folder, "--max-queue", 1, "--max-file-megabytes", 0.1) as own, ExitStack() as clients:
        for _ in range(12):
            clients.enter_context(sending(own, "/translate_file", b"", length=110_000))
        assert upload(own, "a.pdf", "x" * 100_000)[0] == 400
        for _ in range(11):
            clients.enter_context(sending(own, "/translate_file", multipart("a.txt", "x" * 100_000)[:-9], 110_000))
        eventually(lambda: upload(own, "a.pdf", "x" * 100_000)[0] == 429)
        assert post(own, {"q": "山"})[0] == 200


def test_a_huge_header_is_refused_and_a_whole_text_fits_in_the_query(address):
    with suppress(ConnectionError, urllib.error.URLError):  # the server may hang up before all of it is sent
        assert get(f"{address}/health", Padding="x" * 2_000_000)[0] == 400
    assert post(address, b"", "/detect?" + urllib.parse.urlencode({"q": "𠀀" * 300}))[0] == 200


@pytest.mark.parametrize(
    ("content", "path", "headers"),
    [
        ("q=天气".encode("gbk"), "/translate", FORM),
        (urllib.parse.urlencode({"q": "天气"}, encoding="gbk").encode(), "/translate", FORM),
        (b"", "/translate?" + urllib.parse.urlencode({"q": "天气"}, encoding="gbk"), FORM),
        (
            '--b\r\nContent-Disposition: form-data; name="q"\r\n\r\n天气\r\n--b--\r\n'.encode("gbk"),
            "/convert",
            MULTIPART,
        ),
        ("q=医院".encode("gbk"), "/translate", FORM),  # which is valid UTF-8 too
        ("q=医院".encode("gbk"), "/translate", {"Content-Type": "application/x-www-form-urlencoded; charset=GBK"}),
    ],
)
def test_text_that_is_not_utf_8_is_refused(address, content, path, headers):
    status, text = post(address, content, path, **headers)
    assert status == 400 and "UTF-8" in text


def test_short_text_that_could_be_gbk_too_is_taken(address):
    assert post(address, "q=кг".encode(), **FORM)[0] == 200
    assert post(address, "q=é".encode(), **{"Content-Type": f"{FORM['Content-Type']};charset=utf-8"})[0] == 200


def test_no_repeated_field_is_dropped(corpus, address):
    (first, first_chinese, _), (second, second_chinese, _) = corpus.train[:2]
    in_query = "/translate?" + urllib.parse.urlencode({"q": first})
    for content, path in ((f"q={first}&q={second}".encode(), "/translate"), (f"q={second}".encode(), in_query)):
        assert post(address, content, path, **FORM)[1]["translatedText"] == [first_chinese, second_chinese]
    assert post(address, "q=山&target=zh&target=mn".encode(), **FORM)[0] == 400


def test_libretranslates_code_for_traditional_chinese_and_its_limit_for_each_text(address):
    assert post(address, {"q": "马", "target": "zt"})[1]["translatedText"] == "馬"
    assert post(address, {"q": "马", "target": "zt"}, "/convert")[1]["convertedText"] == "馬"
    assert post(address, {"q": "馬", "source": "zt", "target": "mn"})[0] == 200
    assert post(address, {"q": ["1" * 300] * 3})[1]["translatedText"] == ["1" * 300] * 3


@pytest.mark.parametrize("flags", [("--host", "0.0.0.0"), ("--host", ""), ("--public-url", "https://mt.example")])
def test_a_server_that_others_can_reach_needs_keys(flags):
    assert "Give --api-keys FILE, or --no-keys" in refusal("mnzh", "serve", "--port", 0, *flags)


def test_behind_a_proxy_files_have_the_public_address(model_folder):
    with served("--model", model_folder, "--public-url", "https://MT.example/mn/", "--no-keys") as own:
        for host in ("mt.example", "127.0.0.1"):  # as a proxy passes it on, or rewrites it
            _, answer = post(own, multipart("a.txt", "山"), "/translate_file", Host=host, **MULTIPART)
            assert get(answer["translatedFileUrl"].replace("https://MT.example/mn", own), Host=host)[0] == 200
        assert get(f"{own}/health", Host="elsewhere.example")[0] == 400


def test_the_last_good_memory_holds(corpus, model_folder, tmp_path):
    def write(translation, end="</body></tmx>"):
        sides = (("mn", corpus.train[0][0]), ("zh", translation))
        unit = "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in sides)
        memory.write_text(f'<tmx version="1.4"><header/><body><tu>{unit}</tu>{end}', encoding="utf-8")

    def answer(target="zh"):
        return post(own, {"q": corpus.train[0][0], "target": target})[1]["translatedText"]

    memory = tmp_path / "memory.tmx"
    write("旧马")
    with served("--model", model_folder, "--tm", memory) as own:
        for damage in (lambda: write("新马", end="<t"), lambda: memory.write_text(""), memory.unlink):
            damage()
            assert answer() == "旧马"
        assert answer("zh-Hant") == "舊馬"  # a direction that opens only now has it too
        write("新马")
        assert answer() == "新马"


@pytest.mark.parametrize(
    ("name", "content", "fields", "status", "code"),
    [
        ("a.pdf", "%PDF-", {}, 400, "format"),
        ("a.docx", "damaged", {}, 400, "unreadable"),
        ("a.txt", b"\xff\xff\xff\x81", {}, 400, "unreadable"),
        ("a.docx", docx_of(*"山" * 301), {}, 413, "too_large"),
        ("a.txt", ("山" * 1000 + "\n") * 31, {}, 413, "too_large"),
        ("a.txt", "山" * 20_001, {}, 413, "too_large"),
        ("a.txt", "山", {"vertical": "true"}, 400, "not_vertical"),
        ("a.docx", docx_of("ном"), {"vertical": "true", "target": "zh"}, 400, "target"),
        ("a.txt", "山", {"source": "mn", "target": "zh"}, 400, "nothing"),
    ],
    ids=range(9),
)
def test_a_refused_file_gets_a_code_and_no_advice_about_options(address, name, content, fields, status, code):
    found, text = upload(address, name, content, **fields)
    answer = json.loads(text)
    assert (found, answer["code"]) == (status, code)
    assert "--" not in answer["error"] and "upload" not in answer["error"]


def test_conversion(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    _, answer = post(address, {"q": chinese, "target": "mn-Cyrl"})
    assert (answer["translatedText"], answer["converted"]) == (convert(mongolian, "mn_Cyrl"), ["target"])
    assert post(address, {"q": ["ном"], "target": "mn-Mong"}, "/convert") == (200, {"convertedText": ["ᠨᠣᠮ"]})
    assert post(address, {"q": "ном"}, "/convert")[0] == 400
    for path in ("/convert_file", "/translate_file"):
        _, answer = upload(address, "a.md", "ном `ном`\n", path, target="mn-Mong")
        assert get(answer["translatedFileUrl"])[1].decode() == "ᠨᠣᠮ `ном`\n"
