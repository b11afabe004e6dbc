"""Write one language's labelled examples of a prepared folder as SPLIT.txt and SPLIT.label, an example a line."""

import argparse
import sys
from pathlib import Path

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.storage.prepared_folder import SPLITS, Corpus, PreparedFolder
from fairseq_xlm_mnzh.storage.token_files import TokenStore


def sentences(folder: PreparedFolder, corpus: Corpus, split: str, language: str) -> list[str]:
    """Return one language's text in a split of a corpus, decoded from its subwords."""
    store = TokenStore(folder.token_files([corpus], split, language, "target"))
    return [folder.pipeline.decode(store[row].tolist()) for row in range(corpus.sizes[split])]


def labelled_examples(folder: PreparedFolder, split: str, language: str) -> list[tuple[str, str]]:
    """Return the text and the label of each example that has a label. A tab joins an example's two sentences."""
    examples = []
    for corpora in folder.labelled(split, language):
        columns = [sentences(folder, corpus, split, language) for corpus in corpora if corpus]
        for *texts, label in zip(*columns, folder.labels(corpora[0], split), strict=True):
            if label:
                examples.append(("\t".join(texts), label))
    return examples


def main() -> None:
    """Write the two files for each split."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("language")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    folder = PreparedFolder(args.data)
    args.out.mkdir(parents=True, exist_ok=True)
    for split in SPLITS:
        examples = labelled_examples(folder, split, args.language)
        if split == "test" and not examples:
            raise UserError(f"There is no labelled test text in {args.language}. Give --labelled-test, or --labels.")
        (args.out / f"{split}.txt").write_bytes("".join(f"{text}\n" for text, _ in examples).encode())
        (args.out / f"{split}.label").write_bytes("".join(f"{label}\n" for _, label in examples).encode())


if __name__ == "__main__":
    sys.exit(exit_status(main))
