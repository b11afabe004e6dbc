"""Write one language's labelled examples of a prepared folder as SPLIT.txt and SPLIT.label, an example a line."""

import argparse
import sys
from pathlib import Path

from ...storage.prepared_folder import SPLITS, Corpus, PreparedFolder
from ...storage.token_files import TokenStore


def sentences(folder: PreparedFolder, corpus: Corpus, split: str, language: str) -> list[str]:
    store = TokenStore(folder.token_files([corpus], split, language, "target"))
    return [folder.pipeline.decode(store[row].tolist()) for row in range(corpus.sizes[split])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("language")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    folder = PreparedFolder(args.data)
    args.out.mkdir(parents=True, exist_ok=True)
    for split in SPLITS:
        examples: list[tuple[str, str]] = []
        for corpora in folder.labelled(split, args.language):
            columns = [sentences(folder, corpus, split, args.language) for corpus in corpora if corpus]
            texts = map("\t".join, zip(*columns, strict=True))
            examples += filter(lambda row: row[1], zip(texts, folder.labels(corpora[0], split), strict=True))
        if split == "test" and not examples:
            sys.exit(f"error: there is no labelled test text in {args.language}. Give --labelled-test, or --labels.")
        for column, extension in enumerate(("txt", "label")):
            (args.out / f"{split}.{extension}").write_bytes("".join(f"{row[column]}\n" for row in examples).encode())


if __name__ == "__main__":
    main()
