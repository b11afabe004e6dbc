"""Downloading an encoder, from a mock of the model hub that stalls, drops connections and sends wrong bytes."""

import hashlib
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import toy
from running import COLD, refusal, run

REVISION, WEIGHTS = "a" * 40, "model.safetensors"
DROPPED_AT = 11 * 2**20  # the client writes blocks of 10 MiB
FILES = {"config.json": b"{}", "tokenizer.json": b"[]", WEIGHTS: bytes(range(256)) * 48_000}
CHECKSUMS = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
FETCH = f"""
from fairseq_xlm_mnzh.aligned.encoder_files import encoder_folder
from fairseq_xlm_mnzh.storage.model_record import EncoderRecord
from fairseq_xlm_mnzh.exits import exit_status
record = EncoderRecord("hf:a/b", "{REVISION}", {CHECKSUMS}, 12e6, 1, 1)
raise SystemExit(exit_status(lambda: print(encoder_folder(record))))
"""
COMMAND = [sys.executable, "-c", FETCH]


class Hub(BaseHTTPRequestHandler):
    """Serves FILES with the server's `fault`. All faults but `silent` and `absent` strike only the weights."""

    def do_HEAD(self):
        self.answer(with_body=False)

    def do_GET(self):
        self.answer(with_body=True)

    def answer(self, with_body):
        hub, name = self.server, self.path.rpartition("/")[2]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        hub.requests.append((self.command, name, start))
        if hub.fault == "silent":
            hub.closing.wait()
            return
        if hub.fault == "absent" or name not in FILES:
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()
            return
        body = FILES[name][start:]
        self.send_response(206 if start else 200)
        headers = {"X-Repo-Commit": REVISION, "ETag": CHECKSUMS[name], "Content-Length": len(body)}
        for header, value in headers.items():
            self.send_header(header, value)
        self.end_headers()
        fault = hub.fault if name == WEIGHTS and not start else ""
        if with_body:
            self.wfile.write({"wrong": body[::-1], "": body}.get(fault, body[:DROPPED_AT]))
            if fault == "stalled":
                hub.stalled.set()
                hub.closing.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path):
    """The mock, with the `env` of a command that uses it and an empty `cache`."""
    for port in range(5300, 5400):
        with suppress(OSError):
            server = ThreadingHTTPServer(("127.0.0.1", port), Hub)
            break
    server.fault, server.requests, server.cache = "", [], tmp_path / "home/hub"
    server.stalled, server.closing = threading.Event(), threading.Event()
    server.env = {name: value for name, value in COLD.items() if not name.startswith(("HF_", "MNZH_ENCODER"))}
    server.env |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    server.env |= {"HF_HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "notes")}
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


def large_files(hub):
    files = (path for path in hub.cache.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if path.stat().st_size > 10_000]


def has_only_good_weights(hub):
    return [path.read_bytes() for path in large_files(hub)] == [FILES[WEIGHTS]]


def test_a_download_is_announced_and_then_needs_no_hub(hub):
    first = run(*COMMAND, env=hub.env)
    assert f"Downloading 12 MB, once, from {hub.env['HF_ENDPOINT']}" in first.stderr
    hub.requests.clear()
    again = run(*COMMAND, env=hub.env)
    assert (again.stdout, again.stderr, hub.requests) == (first.stdout, "", [])


def test_a_silent_hub_is_given_up_within_20_seconds(hub):
    hub.fault = "silent"
    with subprocess.Popen(COMMAND, env=hub.env, stderr=subprocess.PIPE, text=True) as command:
        assert "Downloading" in command.stderr.readline()
        announced = time.monotonic()
        message = command.stderr.read()
    assert 5 < time.monotonic() - announced < 15
    assert command.returncode == 1 and message.startswith("error: ") and message.count("\n") == 1
    assert "set HF_ENDPOINT to the address of a mirror" in message


@pytest.mark.parametrize("command", ["pair", "prepare"])
def test_other_commands_name_remedies_that_they_take(hub, tmp_path, command):
    hub.fault, hub.env["HF_HUB_ETAG_TIMEOUT"] = "silent", "1"
    pairs = toy.write_pairs(tmp_path / "a.tsv", [("Өчигдөр бороо орсон.", "昨天下雨了。")])
    words, remedy = {
        "pair": ([f"mn={pairs}", f"zh={pairs}"], "set MNZH_ENCODER to a folder"),
        "prepare": (["--langs", "mn,zh", "--train", pairs, "--vocabulary", "hf:a/b"], "in place of hf:a/b"),
    }[command]
    message = refusal("mnzh", command, *words, "--out", tmp_path / "out", env=hub.env)
    assert "HF_ENDPOINT" in message and remedy in message and "--encoder" not in message


def test_a_dropped_connection_goes_on_where_it_broke(hub):
    hub.fault = "dropped"
    run(*COMMAND, env=hub.env)
    assert [start for method, name, start in hub.requests if (method, name) == ("GET", WEIGHTS)] == [0, 10 * 2**20]
    assert has_only_good_weights(hub)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_download_leaves_no_part(hub, number):
    hub.fault = "stalled"
    with subprocess.Popen(COMMAND, env=hub.env) as command:
        assert hub.stalled.wait(60)
        while not large_files(hub):
            time.sleep(0.02)
        command.send_signal(number)
    assert command.returncode == -number
    assert bool(large_files(hub)) == (number == signal.SIGKILL)  # which no program can answer
    hub.fault = ""
    run(*COMMAND, env=hub.env)
    assert has_only_good_weights(hub)


def test_a_wrong_file_from_the_hub_is_not_kept(hub):
    hub.fault = "wrong"
    assert f"The {WEIGHTS} that the hub sent fails the checksum" in refusal(*COMMAND, env=hub.env)
    assert not large_files(hub)
    hub.fault = ""
    run(*COMMAND, env=hub.env)
    assert has_only_good_weights(hub)


def test_a_file_that_is_damaged_in_the_cache_is_downloaded_again(hub):
    run(*COMMAND, env=hub.env)
    large_files(hub)[0].write_bytes(b"damaged")
    hub.requests.clear()
    assert "is damaged. Downloading it again" in run(*COMMAND, env=hub.env).stderr
    assert has_only_good_weights(hub) and {name for _, name, _ in hub.requests} & set(FILES) == {WEIGHTS}


def test_a_full_disk_and_a_wrong_name_are_not_blamed_on_the_network(hub):
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (10**6, 10**6))"
    message = refusal(sys.executable, "-c", limit + FETCH, env=hub.env)
    assert f"Free some space for {hub.cache}" in message and "network" not in message
    assert not large_files(hub)
    hub.fault = "absent"
    assert "Check the name" in refusal(*COMMAND, env=hub.env)
    misspelt = "from fairseq_xlm_mnzh.aligned.encoder_files import *; describe_encoder('hf:a/b/c d', None)"
    assert "Check the name" in run(sys.executable, "-c", misspelt, env=hub.env, check=False).stderr
