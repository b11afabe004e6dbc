"""Time to the first update, and memory, of each task on 1.26 million pairs and 5 million lines, and on a tenth.

Training reads nothing but token files, so a small synthetic corpus is prepared and its token files are then repeated.
"""

import argparse
import dataclasses
import datetime
import re
import shutil
from pathlib import Path

import numpy as np
from fairseq.data.indexed_dataset import MMapIndexedDataset

from fairseq_xlm_mnzh.storage.prepared_folder import TEXT, PreparedFolder
from measuring import PLUGIN, Command, measure, output_of
from prepare_scale import write_corpus

PAIRS, LINES_A_LANGUAGE, SEED_ROWS = 1_260_000, 2_500_000, 30_000
TASKS = ["xlm_clm", "xlm_mlm", "xlm_tlm", "xlm_translation", "xlm_unmt"]


def prepare_seed(out: Path) -> Path:
    if not (out / "seed/bin").exists():
        write_corpus(out / "all.tsv", 2 * SEED_ROWS)
        rows = (out / "all.tsv").read_text(encoding="utf-8").splitlines()
        (out / "pairs.tsv").write_text("\n".join(rows[:SEED_ROWS]), encoding="utf-8")
        for side, language in enumerate(("mn", "zh")):
            (out / language).write_text("\n".join(row.split("\t")[side] for row in rows[SEED_ROWS:]), encoding="utf-8")
        files: Command = ["--train", out / "pairs.tsv", "--mono", f"mn={out / 'mn'}", f"zh={out / 'zh'}"]
        output_of(["mnzh", "prepare", "--langs", "mn,zh", *files, "--vocab-size", 32_000, "--out", out / "seed"])
    return out / "seed/bin"


def repeat_sentences(path: Path, rows: int) -> None:
    index = MMapIndexedDataset.Index(str(path.with_suffix(".idx")))
    dtype, sizes = index.dtype, np.resize(index.sizes, rows)
    del index
    np.resize(np.fromfile(path, dtype), sizes.sum(dtype=np.int64)).tofile(path)
    with MMapIndexedDataset.Index.writer(str(path.with_suffix(".idx")), dtype) as writer:
        writer.write(sizes.tolist())


def enlarged(seed: Path, share: float, out: Path) -> Path:
    if not out.exists():
        partial = Path(shutil.copytree(seed, out.with_suffix(".partial"), dirs_exist_ok=True))
        manifest = PreparedFolder(partial).manifest
        for number, corpus in enumerate(manifest.corpora):
            if corpus.kind == TEXT:
                rows = round(share * (PAIRS if len(corpus.languages) > 1 else LINES_A_LANGUAGE))
                for path in (partial / corpus.name).glob("train.*.bin"):
                    repeat_sentences(path, rows)
                manifest.corpora[number] = dataclasses.replace(corpus, sizes={**corpus.sizes, "train": rows})
        manifest.save(partial)
        partial.rename(out)
    return out


def train(data: Path, task: str, architecture: str, updates: int, out: Path, *flags: str) -> str:
    command: Command = ["fairseq-train", data, *PLUGIN, "--task", task, "--arch", architecture, "--max-update", updates]
    quiet: Command = ["--save-dir", out / "unused", "--no-save", "--disable-validation", "--log-format", "simple"]
    start = datetime.datetime.now()
    with (out / "train.log").open("wb") as log:
        _, memory = measure([*command, *quiet, "--log-interval", 1, *flags], log)
    stamps = re.findall(r"^(.{19}) \| INFO \| train_inner", (out / "train.log").read_text("utf-8"), re.MULTILINE)
    first, *_, last = ((datetime.datetime.fromisoformat(stamp) - start).total_seconds() + 0.5 for stamp in stamps)
    return f"{first:.0f} s | {(last - first) / (updates - 1):.1f} s | {memory:.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", required=True, type=Path, help="a folder to work in; needs about 2 GB")
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--updates", type=int, default=20)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    seed = prepare_seed(args.out)
    folders = {name: enlarged(seed, share, args.out / name) for name, share in (("tenth", 0.1), ("whole", 1.0))}
    print("| Task | Data | Size | First update | Each later one | Peak memory |\n|---|---|---|---|---|---|")
    for task in args.tasks:
        for name, data in folders.items():
            figures = train(data, task, "transformer_xl_small", args.updates, args.out)
            print(f"| `{task}` | {name} | small | {figures} |", flush=True)
        figures = train(folders["whole"], task, "transformer_xl", 2, args.out, "--max-tokens", "1024")
        print(f"| `{task}` | whole | full | {figures} |", flush=True)


if __name__ == "__main__":
    main()
