"""How mnzh serve bears a queue full of the costliest requests, and how soon it is idle once their clients go."""

import argparse
import http.client
import io
import json
import random
import subprocess
import threading
import time
import urllib.request
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from select import select

import docx
import psutil

from fairseq_xlm_mnzh.server.options import ServerOptions

LIMITS = ServerOptions()
CLIENTS = LIMITS.max_queue + 10
IDLE_BELOW = 0.05  # of a core
MOST_SECONDS_TO_IDLE = 30

Request = tuple[str, bytes]  # a route and a body


def upload(name: str, content: bytes, route: str = "/translate_file?target=zh") -> Request:
    head = f'--b\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    return route, head.encode() + content + b"\r\n--b--\r\n"


def docx_with(body: str, padding: int = 0) -> bytes:
    """Return a docx with some XML in its body, and a part of `padding` bytes that does not pack, as a picture."""
    empty, packed = io.BytesIO(), io.BytesIO()
    docx.Document().save(empty)
    with zipfile.ZipFile(empty) as source, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as package:
        for name in source.namelist():
            package.writestr(name, source.read(name).replace(b"<w:body>", f"<w:body>{body}".encode()))
        package.writestr("word/media/picture.jpeg", random.randbytes(padding))
    return packed.getvalue()


def words(characters: int) -> str:
    """Return made-up words, which no cache can help with."""
    syllables = [consonant + vowel for consonant in "бгдзлмнрстх" for vowel in "аоуэи"]
    return " ".join("".join(random.choices(syllables, k=3)) for _ in range(characters // 7))


def paragraphs(count: int, text: Callable[[], str]) -> str:
    return "".join(f"<w:p><w:r><w:t>{text()}</w:t></w:r></w:p>" for _ in range(count))


def largest_docx(padding: int) -> bytes:
    return docx_with(paragraphs(LIMITS.max_passages, lambda: words(100)), padding)


def texts(route: str, text: str) -> Request:
    return route, json.dumps({"q": text}).encode()


CASES: dict[str, Callable[[], Request]] = {
    "largest-docx": lambda: upload("a.docx", largest_docx(LIMITS.file_bytes - 1_500_000)),
    "many-docx": lambda: upload("a.docx", largest_docx(0)),
    "converted-docx": lambda: upload("a.docx", largest_docx(0), "/convert_file?target=mn-Mong"),
    "too-many-paragraphs": lambda: upload("a.docx", docx_with(paragraphs(1, lambda: "ном") * 250_000)),
    "empty-paragraphs": lambda: upload("a.docx", docx_with("<w:p/>" * 15_000_000)),
    "markdown": lambda: upload("a.md", b"**a** " * (LIMITS.file_bytes // 6)),
    "comments": lambda: upload("a.txt", b"<!-- a -->\n" * (LIMITS.file_bytes // 11)),
    "texts": lambda: texts("/translate?target=zh", words(LIMITS.max_characters)),
    "short-lines": lambda: texts("/translate?target=zh", "1\n" * (LIMITS.max_characters // 2)),
    "conversions": lambda: texts("/convert?target=mn-Mong", words(LIMITS.max_characters)),
}


class Watcher(threading.Thread):
    """Asks for /health over and over, and keeps the longest wait and the peak memory of the server's processes."""

    def __init__(self, address: str, server: psutil.Process) -> None:
        super().__init__(daemon=True)
        self._address, self._server = address, server
        self.longest_wait, self.peak, self.is_done = 0.0, 0, False

    def total(self, measure: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in [self._server, *self._server.children(recursive=True)]:
            with suppress(psutil.Error):
                total += measure(process)
        return total

    def run(self) -> None:
        while not self.is_done:
            start = time.monotonic()
            urllib.request.urlopen(f"{self._address}/health").close()
            self.longest_wait = max(self.longest_wait, time.monotonic() - start)
            self.peak = max(self.peak, round(self.total(lambda process: process.memory_info().rss)))
            time.sleep(0.02)

    def seconds_until_idle(self) -> float:
        start = time.monotonic()
        while (waited := time.monotonic() - start) < MOST_SECONDS_TO_IDLE:
            before = self.total(lambda process: sum(process.cpu_times()[:4]))
            time.sleep(0.5)
            if self.total(lambda process: sum(process.cpu_times()[:4])) - before < 0.5 * IDLE_BELOW:
                break
        return waited


def load(address: str, server: psutil.Process, case: Callable[[], Request], seconds: float) -> str:
    watcher, clients = Watcher(address, server), []
    at_start = watcher.total(lambda process: process.memory_info().rss)
    first = case()
    # Texts differ, so that no cache helps with them. A file is slow to make.
    requests = [first if "file" in first[0] else case() for _ in range(CLIENTS)]
    watcher.start()
    for route, body in requests:
        headers = {"Content-Type": "multipart/form-data; boundary=b" if "file" in route else "application/json"}
        clients.append(http.client.HTTPConnection(address.removeprefix("http://")))
        clients[-1].request("POST", route, body, headers)
    time.sleep(seconds)
    statuses = Counter(own.getresponse().status if select([own.sock], [], [], 0)[0] else "left" for own in clients)
    for client in clients:
        client.close()
    time.sleep(0.2)
    watcher.is_done = True  # Answering it would count as work.
    watcher.join()
    idle = 0.2 + watcher.seconds_until_idle()
    return (
        f"{len(body) / 1e6:.2f} MB each, {dict(statuses)}; /health within {watcher.longest_wait:.2f} s; "
        f"{at_start / 1e9:.2f} GB at the start and {watcher.peak / 1e9:.2f} GB at most; idle after {idle:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="(default: all)")
    parser.add_argument("--model", type=Path, help="a model folder (default: the package's own)")
    parser.add_argument("--port", default="0")
    parser.add_argument("--seconds", type=float, default=15, help="for which the clients stay (default: 15)")
    args = parser.parse_args()
    random.seed(0)
    command = ["mnzh", "serve", "--port", args.port, *(["--model", str(args.model)] if args.model else [])]
    for name in args.case or CASES:
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                address = server.stdout.readline().split()[-1]
                print(f"{name}: {load(address, psutil.Process(server.pid), CASES[name], args.seconds)}", flush=True)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
