"""Store a model with an aligned encoder as this release makes it: python store_aligned.py NAME

Its weights depend on how the encoder is read and on how Chinese is cut into words, which no version number covers.
The encoder and the text are made up. Never run this over an old sample.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import toy
import toy_encoder
from running import run
from store import STORED

TRAINING = (
    "--encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 64 --decoder-embed-dim 64 --encoder-ffn-embed-dim 64 "
    "--decoder-ffn-embed-dim 64 --max-tokens 300 --warmup-updates 10 --dropout 0 --word-swap 0.1 --word-shuffle 0 "
    "--reorder 0 --word-drop 0 --lr 1e-2 --stop-time-hours 0 --save-interval-updates 0"
)


def store(out):
    toy_encoder.write_encoder(Path("encoder"))
    sizes = {"train": 300, "valid": 20, "test": 20}
    rows = {name: toy_encoder.sentences(size, seed) for seed, (name, size) in enumerate(sizes.items())}
    files = [word for name in rows for word in (f"--{name}", toy.write_pairs(Path(f"{name}.tsv"), rows[name]))]
    files += ["--mono", f"zh={toy.write_lines(Path('zh.txt'), [row[1] for row in toy_encoder.sentences(300, 9)])}"]
    plan = ["--minutes", 600, "--mt-updates", 200, "--mt-args", TRAINING]
    run("mnzh", "train", "--aligned-encoder", "encoder", "--langs", "mn,zh", *files, *plan, "--out", "run")
    sources = [side for row in rows["test"] for side in row] + [f"{rows['test'][0][0]} 2,750", "教员和老师在医院"]
    toy.write_lines(Path("sources.txt"), sources)
    run("mnzh", "translate", "sources.txt", "--model", "run/model", "--json", "--out", "model.jsonl")
    for folder in ("encoder", "run/model", "run/data/bin", "run/states/store"):
        shutil.copytree(folder, out / Path(folder).name)
    for file in ("run/mt/checkpoint_last.pt", "sources.txt", "model.jsonl"):
        shutil.copy(file, out)


if __name__ == "__main__":
    (folder := STORED.resolve() / sys.argv[1]).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        store(folder)
