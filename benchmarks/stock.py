"""fairseq's own models at the sizes of ours, on the very token files of a prepared folder."""

from pathlib import Path

from fairseq_xlm_mnzh.models.config import DEFAULT_ARCHITECTURE, SIZES
from fairseq_xlm_mnzh.storage.prepared_folder import DICTIONARY, SPLITS, PreparedFolder

_OPTIMISER = [
    *("--optimizer", "adam", "--adam-betas", "(0.9, 0.98)", "--clip-norm", "5", "--num-workers", "0"),
    *("--lr", "1.5e-3", "--lr-scheduler", "inverse_sqrt", "--warmup-updates", "400"),
]


def _stack(role: str, architecture: str = DEFAULT_ARCHITECTURE) -> list[str]:
    size = SIZES[architecture]
    return [
        f"--{role}-normalize-before",
        f"--{role}-layers={size.layers}",
        f"--{role}-embed-dim={size.embed_dim}",
        f"--{role}-ffn-embed-dim={size.ffn_embed_dim}",
        f"--{role}-attention-heads={size.attention_heads}",
    ]


def translator(architecture: str) -> list[str]:
    """Return the options of fairseq's transformer at the size of one of our architectures."""
    return [
        *("--arch", "transformer", *_stack("encoder", architecture), *_stack("decoder", architecture)),
        *("--share-all-embeddings", *_OPTIMISER, "--criterion", "label_smoothed_cross_entropy"),
        *("--label-smoothing", "0.1"),
    ]


TRANSLATOR = translator(DEFAULT_ARCHITECTURE)
# Its default of dropout on attention is turned off, since ours has none and it is slow on a CPU.
MASKED_LM = [
    *("--task", "masked_lm", "--criterion", "masked_lm", "--arch", "roberta", *_stack("encoder"), *_OPTIMISER),
    *("--attention-dropout", "0", "--sample-break-mode", "none", "--required-batch-size-multiple", "1"),
]


def link_data(folder: PreparedFolder, source: str, target: str, out: Path) -> Path:
    """A folder for fairseq's `translation` of the first corpus of pairs, and for its `masked_lm` of the source."""
    links = {name: folder.file(DICTIONARY) for name in (DICTIONARY, f"dict.{source}.txt", f"dict.{target}.txt")}
    for split in SPLITS:
        for language in (source, target):
            (tokens,) = folder.token_files(folder.parallel(split, source, target)[:1], split, language, "target")
            for name in [f"{split}.{source}-{target}.{language}", *[split] * (language == source)]:
                links |= {name + suffix: tokens.with_suffix(suffix) for suffix in (".bin", ".idx")}
    out.mkdir(parents=True, exist_ok=True)
    for name, path in links.items():
        (out / name).unlink(missing_ok=True)
        (out / name).symlink_to(path.resolve())
    return out
