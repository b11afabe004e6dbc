"""Store a prepared folder, a checkpoint and model folders as this release writes them: python store.py NAME

Run it once for each new format version, and never over an old one. The text is the model-written toy language.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import toy
from running import PLUGIN, run

STORED = Path(__file__).parent.parent / "stored"
TERM = ("ᠬᠠᠷᠪᠢᠨ", "哈尔滨")
SIZES = {"layers": 1, "embed-dim": 32, "ffn-embed-dim": 64, "attention-heads": 2}
TRAINING = [
    *("--task", "xlm_translation", "--arch", "transformer_xl_tiny", "--dropout", 0, "--log-format", "json"),
    *("--lr", "8e-3", "--warmup-updates", 100, "--max-tokens", 500, "--no-epoch-checkpoints"),
    *(word for role in ("encoder", "decoder") for name, size in SIZES.items() for word in (f"--{role}-{name}", size)),
]
UPDATES = 1500


def write_corpus():
    rows = toy.sentences(840, seed=5)
    for name, own in {"train": rows[:800], "valid": rows[800:820], "test": rows[820:]}.items():
        toy.write_pairs(Path(f"{name}.tsv"), own)
        toy.write_lines(Path(f"{name}.docid"), [number // 4 for number in range(len(own))])
        toy.write_lines(Path(f"{name}.label"), [len(row[1]) % 2 for row in own])
    toy.write_pairs(Path("names.tsv"), [TERM])
    toy.write_lines(Path("sources.txt"), [row[0] for row in rows[820:]] + [f"{rows[0][0]} {TERM[0]}", rows[821][1]])


def store(out):
    write_corpus()
    files = [word for name in ("train", "valid", "test") for word in (f"--{name}", f"{name}.tsv")]
    run("mnzh", "prepare", "--langs", "mn,zh", *files, "--glossary", "names.tsv", "--slot-share", 0.5, "--out", "data")
    run("fairseq-train", "data/bin", *PLUGIN, *TRAINING, "--max-update", UPDATES, "--validate-interval", 99)
    run("mnzh", "tune", checkpoint := "checkpoints/checkpoint_last.pt", "--data", "data/bin")
    for name, flags in {"model": [], "model-int8": ["--int8"]}.items():
        run("mnzh", "export", checkpoint, "--data", "data/bin", *flags, "--out", out / name)
        run("mnzh", "translate", "sources.txt", "--model", out / name, "--json", "--out", out / f"{name}.jsonl")
    shutil.copytree("data/bin", out / "bin")
    for path in (checkpoint, "sources.txt"):
        shutil.copy(path, out)


if __name__ == "__main__":
    (folder := STORED.resolve() / sys.argv[1]).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # so that only relative paths are stored
        store(folder)
