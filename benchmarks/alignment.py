"""How often each method with no dictionary finds a map that exists: between two halves of one language's text."""

import argparse
import tempfile
from pathlib import Path

from gensim.models import Word2Vec

from fairseq_xlm_mnzh.muse.align import ADVERSARIAL, SELF_LEARNING, AlignOptions, align
from fairseq_xlm_mnzh.muse.vectors import Vectors

WIDTH, LEAST_COUNT, TESTED = 64, 5, 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="Chinese, whose characters serve as words")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--discriminator-width", type=int, default=256)
    args = parser.parse_args()
    lines = [[c for c in line if c.isalpha()] for line in args.text.read_text(encoding="utf-8").splitlines()]
    halves = {"a": lines[: len(lines) // 2], "b": lines[len(lines) // 2 :]}
    for seed in range(1, args.seeds + 1):
        with tempfile.TemporaryDirectory() as scratch:
            folder, words = Path(scratch), {}
            for offset, (name, half) in enumerate(halves.items()):
                trained = Word2Vec(
                    half, vector_size=WIDTH, sg=1, min_count=LEAST_COUNT, workers=1, seed=2 * seed + offset
                )
                words[name] = trained.wv.index_to_key
                # The prefix leaves the halves no identical word.
                Vectors([name + word for word in words[name]], trained.wv.vectors).write(folder / f"{name}.vec")
            shared = [word for word in words["a"][:TESTED] if word in words["b"]]
            (folder / "same.txt").write_text("".join(f"a{word} b{word}\n" for word in shared), encoding="utf-8")
            for method in (SELF_LEARNING, ADVERSARIAL):
                options = AlignOptions(
                    folder / method,
                    source=folder / "a.vec",
                    target=folder / "b.vec",
                    method=method,
                    evaluate=str(folder / "same.txt"),
                    discriminator_width=args.discriminator_width,
                    seed=seed,
                )
                print(f"seed {seed}, {method}: P@1 {align(options)['evaluation']['precision_at_1']}", flush=True)


if __name__ == "__main__":
    main()
