"""mnzh serve's throughput with 32 clients, beside one batch's, and a short request's wait behind a long one."""

import argparse
import json
import statistics
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from fairseq_xlm_mnzh.formats.plain_text import read_lines
from fairseq_xlm_mnzh.inference.translator import Translator

CLIENTS = 32
LONG_REQUEST = 5000  # characters


def ask(address: str, text: str) -> str:
    body = json.dumps({"q": text}).encode()
    request = urllib.request.Request(f"{address}/translate", body, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as response:
        return json.load(response)["translatedText"]


def waits_behind(address: str, long_text: str, short_text: str, clients: ThreadPoolExecutor) -> list[float]:
    """Return the seconds that each short request took while the long one was at work."""
    long_answer, waits = clients.submit(ask, address, long_text), []
    time.sleep(0.05)
    while not long_answer.done():
        start = time.monotonic()
        ask(address, short_text)
        waits.append(time.monotonic() - start)
    long_answer.result()
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a sentence a line; what follows a tab is left out")
    parser.add_argument("--model", type=Path, help="a model folder (default: the package's own)")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    texts = [line.partition("\t")[0] for line in read_lines(args.file)]
    translator, ratios = Translator.load(args.model), []
    command = ["mnzh", "serve", "--port", "0", *(["--model", str(args.model)] if args.model else [])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, ThreadPoolExecutor(CLIENTS) as clients:
        try:
            assert server.stdout is not None
            address = server.stdout.readline().split()[-1]
            for _ in range(args.rounds):
                start = time.monotonic()
                expected = [one.text for one in translator.translate_in_detail(texts)]  # with confidence, as served
                middle = time.monotonic()
                answers = list(clients.map(partial(ask, address), texts))
                batch, served = len(texts) / (middle - start), len(texts) / (time.monotonic() - middle)
                ratios.append(served / batch)
                print(f"batch {batch:.0f}/s, served {served:.0f}/s, {sum(map(str.__ne__, expected, answers))} differ")
            for name, gap in (("sentences", ". "), ("words with no stop", " ")):
                waits = waits_behind(address, gap.join(texts)[:LONG_REQUEST], texts[0], clients)
                median, most = statistics.median(waits), max(waits)
                print(f"Behind {LONG_REQUEST:,} characters of {name}: {median:.2f} s, and at most {most:.2f} s.")
        finally:
            server.terminate()
    print(f"The server has {statistics.median(ratios):.2f} of the batch's throughput.")


if __name__ == "__main__":
    main()
