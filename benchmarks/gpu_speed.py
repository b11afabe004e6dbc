"""Training and translating on one GPU: our translator beside fairseq's transformer of the same size, in turn."""

import argparse
import re
import shutil
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

import stock
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from measuring import PLUGIN, Command, output_of
from prepare_scale import write_corpus
from training_speed import rate_in

GOAL = 1.5  # times the stock training rate
MOST_ROUNDS = 3
DIRECTION = ["-s", "mn", "-t", "zh"]
STOCK = "Stock transformer"
Systems = dict[str, Callable[[], float]]


def prepare(out: Path, pairs: int) -> Path:
    """Make a folder of synthetic pairs of 10 to 30 words, unless it is there, and return it."""
    data = out / "data/bin"
    if not data.exists():
        out.mkdir(parents=True, exist_ok=True)
        write_corpus(out / "pairs.tsv", pairs)
        options: Command = ["--train", out / "pairs.tsv", "--slot-share", 0, "--vocab-size", min(16_000, 4 * pairs)]
        output_of(["mnzh", "prepare", "--langs", "mn,zh", *options, "--out", out / "data"])
    return data


def training_rate(command: Command, folder: Path, updates: int) -> float:
    """Train anew, and return the target tokens a second after the first fifth of the updates."""
    shutil.rmtree(folder, ignore_errors=True)
    limits: Command = ["--max-update", updates, "--log-interval", updates // 5, "--log-format", "json"]
    saving: Command = ["--save-dir", folder, "--save-interval", 10**6, "--no-save-optimizer-state"]
    return rate_in(output_of(["fairseq-train", *command, *limits, *saving, "--disable-validation"]))


def translating_rate(command: Command) -> float:
    """Return the sentences a second. The models are barely trained, so all must write the same number of subwords."""
    lengths: Command = ["--min-len", 25, "--max-len-a", 0, "--max-len-b", 25]
    search: Command = ["--beam", 5, "--batch-size", 128, "--fp16", "--no-progress-bar"]
    log = output_of(["fairseq-generate", *command, *DIRECTION, *lengths, *search])
    return float(re.findall(r"([\d.]+) sentences/s", log)[-1])


def contests(data: Path, out: Path, architecture: str, tokens: int, updates: int) -> dict[str, Systems]:
    stock_data = stock.link_data(PreparedFolder(data), "mn", "zh", out / "stock-data")
    shared: Command = [*DIRECTION, "--max-tokens", tokens, "--dropout", "0.1", "--num-workers", 1, "--lr", "5e-4"]
    shared = [*shared, "--distributed-world-size", 1, "--fp16-init-scale", 1]
    task: Command = [data, *PLUGIN, "--task", "xlm_translation"]
    ours: Command = [*task, "--arch", architecture, *shared]
    theirs: Command = [stock_data, *stock.translator(architecture), *shared, "--fp16"]
    return {
        "Training, tokens/s": {
            STOCK: partial(training_rate, theirs, out / "stock", updates),
            "Ours": partial(training_rate, ours, out / "ours", updates),
            "Ours, with Muon": partial(training_rate, [*ours, "--optimizer", "xlm_muon"], out / "muon", updates),
        },
        "Translating, sentences/s": {
            STOCK: partial(translating_rate, [stock_data, "--path", out / "stock/checkpoint_last.pt"]),
            "Ours": partial(translating_rate, [*task, "--path", out / "ours/checkpoint_last.pt"]),
        },
    }


def print_table(rounds: list[dict[str, dict[str, float]]]) -> None:
    print("| Work | System | Rate | Ratio | Each round |\n|---|---|---|---|---|")
    for work, systems in rounds[0].items():
        for name in systems:
            rate = statistics.median(rates[work][name] for rates in rounds)
            ratios = [rates[work][name] / rates[work][STOCK] for rates in rounds]
            listed = ", ".join(f"{ratio:.2f}" for ratio in ratios)
            print(f"| {work} | {name} | {rate:,.0f} | {statistics.median(ratios):.2f} | {listed} |")
    print(f"\nThe goal for training at 6 + 6 layers of width 512 is a ratio of {GOAL}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", required=True, type=Path, help="a folder to work in")
    parser.add_argument("--pairs", type=int, default=30_000)
    parser.add_argument("--only-prepare", action="store_true", help="make the corpus, and time nothing")
    parser.add_argument("--arch", default="transformer_xl_base")
    parser.add_argument("--max-tokens", type=int, default=4096)
    parser.add_argument("--updates", type=int, default=150)
    parser.add_argument("--seconds", type=float, default=600, help="start no round that would end later than this")
    args, started = parser.parse_args(), time.monotonic()
    data = prepare(args.out, args.pairs)
    if args.only_prepare:
        return
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {args.arch}, {args.max_tokens:,} tokens a batch")
    work = contests(data, args.out, args.arch, args.max_tokens, args.updates)
    rounds: list[dict[str, dict[str, float]]] = []
    for number in range(1, MOST_ROUNDS + 1):
        print(f"round {number}", flush=True)
        rounds.append({title: {name: run() for name, run in systems.items()} for title, systems in work.items()})
        if (time.monotonic() - started) / number * (number + 1) > args.seconds:
            break
    print_table(rounds)


if __name__ == "__main__":
    main()
