"""Sentences a second at beam 5: our searches beside the stock transformer in fairseq and in CTranslate2, in turn."""

import argparse
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import torch

import stock
from fairseq_xlm_mnzh.corpus.workers import usable_cores
from fairseq_xlm_mnzh.scoring.scorer import Scorer
from fairseq_xlm_mnzh.search.step_processors import MAX_LEN_A, MAX_LEN_B
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from measuring import PLUGIN, Command, output_of

BEAM, BATCH = 5, 64
DIRECTION = ["-s", "mn", "-t", "zh"]
STOCK_UPDATES = 1200


class Run(NamedTuple):
    speed: float  # without starting, loading and printing
    translations: list[str]


def generate(command: Command, split: str, to_text: Callable[[str], str] = str) -> Run:
    flags: Command = ["--beam", BEAM, "--batch-size", BATCH, "--max-len-a", str(MAX_LEN_A), "--max-len-b", MAX_LEN_B]
    log = output_of(["fairseq-generate", *command, *DIRECTION, *flags, "--gen-subset", split, "--no-progress-bar"])
    lines = sorted(
        (int(number), to_text(text)) for number, text in re.findall(r"^D-(\d+)\t.*?\t(.*)", log, re.MULTILINE)
    )
    return Run(float(re.findall(r"([\d.]+) sentences/s", log)[-1]), [text for _, text in lines])


def with_ctranslate2(model: Path, precision: str, folder: PreparedFolder, sources: list[str]) -> Run:
    pipeline = folder.pipeline
    translator = ctranslate2.Translator(str(model), compute_type=precision, intra_threads=usable_cores())
    pieces = [pipeline.to_pieces(pipeline.encode(source, "mn")).split() for source in sources]
    start = time.monotonic()
    results = translator.translate_batch(pieces, beam_size=BEAM, max_batch_size=BATCH)
    speed = len(sources) / (time.monotonic() - start)
    return Run(speed, [pipeline.from_pieces(" ".join(result.hypotheses[0])) for result in results])


def stock_models(data: Path, out: Path) -> tuple[Path, Path]:
    """The stock transformer's checkpoint and its conversion. They are made once."""
    checkpoint, converted = out / "stock/checkpoint_last.pt", out / "ctranslate2"
    if not checkpoint.exists():
        print("training the stock transformer, for about 15 minutes", flush=True)
        flags: Command = [
            "--dropout",
            "0.2",
            "--max-tokens",
            1500,
            "--max-update",
            STOCK_UPDATES,
            "--disable-validation",
        ]
        saving: Command = ["--save-dir", checkpoint.parent, "--save-interval", STOCK_UPDATES]
        output_of(["fairseq-train", data, *DIRECTION, *stock.TRANSLATOR, *flags, *saving])
    if not (converted / "model.bin").exists():
        with torch.serialization.safe_globals([argparse.Namespace]):
            ctranslate2.converters.FairseqConverter(str(checkpoint), str(data)).convert(str(converted), force=True)
    return checkpoint, converted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path, help="a bin folder of mn and zh")
    parser.add_argument("--model", required=True, type=Path, help="a transformer_xl_small trained on it")
    parser.add_argument("--out", required=True, type=Path, help="a folder to work in")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    folder = PreparedFolder(args.data)
    corpora = folder.parallel(args.split, "mn", "zh")
    sources, references = (folder.references(corpora, args.split, language) for language in ("mn", "zh"))
    data = stock.link_data(folder, "mn", "zh", args.out / "stock-data")
    checkpoint, converted = stock_models(data, args.out)
    ours: Command = [args.data, *PLUGIN, "--task", "xlm_translation", "--path", args.model]
    systems: dict[str, Callable[[], Run]] = {
        "Stock transformer": partial(generate, [data, "--path", checkpoint], args.split, folder.pipeline.from_pieces),
        "The same in CTranslate2, fp32": partial(with_ctranslate2, converted, "float32", folder, sources),
        "The same in CTranslate2, int8": partial(with_ctranslate2, converted, "int8", folder, sources),
        "Ours, `--stock-search`": partial(generate, [*ours, "--stock-search"], args.split),
        "Ours": partial(generate, ours, args.split),
        "Ours, `--int8`": partial(generate, [*ours, "--int8"], args.split),
    }
    rounds = [{name: run() for name, run in systems.items()} for _ in range(args.rounds)]

    print("| System | Sentences/s | Ratio | Each round | BLEU | Characters |\n|---|---|---|---|---|---|")
    for name, (_, translations) in rounds[0].items():
        ratios = [runs[name].speed / runs["Stock transformer"].speed for runs in rounds]
        print(
            f"| {name} | {statistics.median(runs[name].speed for runs in rounds):.0f}",
            f"{statistics.median(ratios):.2f}",
            ", ".join(f"{ratio:.2f}" for ratio in ratios),
            f"{Scorer('zh').score(translations, references)['bleu'].value:.2f}",
            f"{statistics.mean(map(len, translations)):.1f} |",
            sep=" | ",
        )
    fast, slow = (rounds[0][name].translations for name in ("Ours", "Ours, `--stock-search`"))
    print(f"\nOur two searches differ on {sum(map(str.__ne__, fast, slow))} of {len(fast):,} sentences.")


if __name__ == "__main__":
    main()
