"""The general model's time to start, its memory, and its rate beside that of its encoder's layers in transformers."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import transformers

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.aligned.encoder_files import encoder_folder
from fairseq_xlm_mnzh.allocator import keep_freed_memory
from measuring import measure, read_pairs

BATCH = 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="Mongolian, a tab and Chinese")
    parser.add_argument("--model", default="general")
    parser.add_argument("--sentences", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    texts = {language: lines[: args.sentences] for language, lines in read_pairs(args.corpus).items()}

    with tempfile.TemporaryDirectory() as folder:
        for lines in (texts["mn"][:1], texts["mn"]):
            Path(folder, "in.txt").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            seconds, peak = measure(
                ["mnzh", "translate", "--model", args.model, f"{folder}/in.txt", "--out", f"{folder}/{len(lines)}"]
            )
            print(f"the command, on {len(lines)} lines: {seconds:.1f} s, {peak:.2f} GB", flush=True)

    keep_freed_memory()
    translator = Translator.load(args.model)
    record = translator.model.record.aligned_encoder
    assert record is not None, "the model has no aligned encoder"
    files = encoder_folder(record)
    tokenizer = transformers.AutoTokenizer.from_pretrained(files)
    encoder = transformers.AutoModel.from_pretrained(files, num_hidden_layers=record.layers, add_pooling_layer=False)

    @torch.inference_mode()
    def encode(lines: list[str]) -> None:
        by_length = sorted(lines, key=lambda line: len(tokenizer.tokenize(line)))
        for start in range(0, len(lines), BATCH):
            encoder(**tokenizer(by_length[start : start + BATCH], padding=True, return_tensors="pt"))

    systems: dict[str, Callable[[list[str]], object]] = {
        "transformers": encode,
        "ours": translator.translate,
        "ours with confidence": translator.translate_in_detail,
    }
    for language, lines in texts.items():
        rates: dict[str, list[float]] = {name: [] for name in systems}
        for _ in range(args.rounds):
            for name, work in systems.items():
                start = time.monotonic()
                work(lines)
                rates[name].append(len(lines) / (time.monotonic() - start))
        for name, own in rates.items():
            ratios = sorted(rate / theirs for rate, theirs in zip(own, rates["transformers"], strict=True))
            print(
                f"from {language}, {name}: {statistics.median(own):.1f} sentences a second,"
                f" ratio {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
