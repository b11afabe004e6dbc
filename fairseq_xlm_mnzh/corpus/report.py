"""What preparing did, as data for report.json and as text."""

from pathlib import Path
from typing import Any

from ..text.subwords import BYTE_PIECES, FIRST_TEXT_ID
from .folder import PreparedFolder
from .spool import TRAIN, Spool

Report = dict[str, Any]


def build_report(spools: list[Spool], bin_folder: Path) -> Report:
    folder = PreparedFolder(bin_folder)
    languages = {}
    for language, counts in zip(folder.languages, folder.counts(), strict=True):
        sentences = sum(spool.size(TRAIN) for spool in spools if language in spool.languages)
        languages[language] = {
            "sentences": sentences,
            "subwords_per_sentence": round(counts.sum() / sentences, 2),
            "byte_share": round(counts[FIRST_TEXT_ID:][: len(BYTE_PIECES)].sum() / counts.sum(), 4),
        }
    corpora = [
        {
            "name": corpus.name,
            "origin": corpus.origin,
            "languages": corpus.languages,
            "sizes": corpus.sizes,
            "counts": dict(spool.counts),
        }
        for spool, corpus in zip(spools, folder.manifest.corpora, strict=True)
    ]
    return {"corpora": corpora, "vocabulary_size": len(folder.pipeline.subwords.pieces), "languages": languages}


def format_report(report: Report) -> str:
    lines = []
    for corpus in report["corpora"]:
        sizes = ", ".join(f"{size:,} {split}" for split, size in corpus["sizes"].items()) or "nothing left"
        lines.append(f"{corpus['origin']} ({', '.join(corpus['languages'])}): {sizes}")
        lines += [f"  {count:,} {reason}" for reason, count in corpus["counts"].items()]
    lines.append(f"vocabulary: {report['vocabulary_size']:,} pieces")
    for language, facts in report["languages"].items():
        lines.append(
            f"  {language}: {facts['sentences']:,} training sentences of {facts['subwords_per_sentence']:.1f} "
            f"subwords, {facts['byte_share']:.1%} of them single bytes"
        )
    return "\n".join(lines)
