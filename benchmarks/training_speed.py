"""Tokens a second in fairseq-train: transformer_xl_small beside fairseq's own translator and masked LM, in turn."""

import argparse
import json
import statistics
from pathlib import Path

import stock
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from measuring import PLUGIN, Command, output_of

WARM_UP = 10  # updates, which are not timed


def tokens_a_second(command: Command, updates: int, out: Path) -> float:
    limits = ["--max-update", str(WARM_UP + updates), "--log-interval", str(WARM_UP), "--log-format", "json"]
    return rate_in(output_of([*command, *limits, "--save-dir", out / "unused", "--no-save", "--disable-validation"]))


def rate_in(log: str) -> float:
    """Return the target tokens a second in a JSON log of fairseq-train, leaving out its first interval."""
    _, *lines = (
        json.loads(line.partition("| train_inner | ")[2]) for line in log.split("\n") if "train_inner |" in line
    )
    return statistics.harmonic_mean([float(line["wps"]) for line in lines], [float(line["wpb"]) for line in lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path, help="a bin folder of mn and zh")
    parser.add_argument("--out", required=True, type=Path, help="a folder to work in")
    parser.add_argument("--updates", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    ours: Command = ["fairseq-train", args.data, *PLUGIN]
    theirs: Command = ["fairseq-train", stock.link_data(PreparedFolder(args.data), "mn", "zh", args.out / "stock-data")]
    pairs = ["-s", "mn", "-t", "zh", "--dropout", "0.2", "--max-tokens", "1500"]
    windows = ["--dropout", "0.1", "--tokens-per-sample", "256", "--batch-size", "6"]
    contests = {
        "xlm_translation": ([*theirs, *stock.TRANSLATOR, *pairs], [*ours, "--task", "xlm_translation", *pairs]),
        "xlm_mlm": ([*theirs, *stock.MASKED_LM, *windows], [*ours, "--task", "xlm_mlm", "--langs", "mn", *windows]),
    }
    print("| Task | Model | Tokens/s | Ratio | Each round |\n|---|---|---|---|---|", flush=True)
    for task, (stock_command, command) in contests.items():
        commands = {"Stock": stock_command, "Ours": command, "Ours, `--cpu-bf16`": [*command, "--cpu-bf16"]}
        rounds = [
            {name: tokens_a_second(own, args.updates, args.out) for name, own in commands.items()}
            for _ in range(args.rounds)
        ]
        for name in commands:
            speed, ratios = statistics.median(run[name] for run in rounds), [run[name] / run["Stock"] for run in rounds]
            listed = ", ".join(f"{ratio:.2f}" for ratio in ratios)
            print(f"| `{task}` | {name} | {speed:,.0f} | {statistics.median(ratios):.2f} | {listed} |", flush=True)


if __name__ == "__main__":
    main()
