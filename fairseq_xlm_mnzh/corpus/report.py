"""What preparing did, as data for report.json and as text."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..storage.prepared_folder import SLOTS, TEXT, PreparedFolder
from ..text.tokenising.subwords import BYTE_PIECES, FIRST_TEXT_ID
from ..text.tokenising.word_list import tokens
from . import cleaning
from .risks import LONGEST_USUAL, warnings_for
from .spool import TRAIN, VALID, Spool

Report = dict[str, Any]
Lengths = Mapping[tuple[str, str, str], np.ndarray]  # in subwords, by corpus, split and language
_SHOWN_LINES = 5
_RARE = 5


def build_report(spools: Sequence[Spool], lengths: Lengths, bin_folder: Path) -> Report:
    folder = PreparedFolder(bin_folder)
    counts = folder.counts()[:, : folder.pipeline.subwords.own_count]
    used = counts[:, FIRST_TEXT_ID + len(BYTE_PIECES) :]
    report = {
        "corpora": [_corpus(spool, folder, lengths) for spool in spools],
        "slot_examples": sum(corpus.sizes["train"] for corpus in folder.manifest.corpora if corpus.kind == SLOTS),
        "vocabulary_size": counts.shape[1],
        "imported_subwords": len(folder.pipeline.subwords.pieces) - counts.shape[1],
        "rare_subwords": int((used.sum(axis=0) < _RARE).sum()),
        "languages": {
            code: _language(code, [spool for spool in spools if code in spool.languages], folder, lengths, its_counts)
            for code, its_counts in zip(folder.languages, counts, strict=True)
            if any(code in spool.languages and spool.kind == TEXT and spool.size(TRAIN) for spool in spools)
        },
        "shared_subwords": {
            f"{folder.languages[i]}-{folder.languages[j]}": _shared(used[i], used[j])
            for i, j in itertools.combinations(range(len(used)), 2)
        },
    }
    return {**report, "warnings": warnings_for(report)}


def _corpus(spool: Spool, folder: PreparedFolder, lengths: Lengths) -> Report:
    (corpus,) = (corpus for corpus in folder.manifest.corpora if corpus.name == spool.name)
    return {
        "name": corpus.name,
        "origin": corpus.origin,
        "kind": corpus.kind,
        "languages": corpus.languages,
        "sizes": corpus.sizes,
        "documents": len(np.unique(spool.documents[spool.splits >= TRAIN])) if spool.has_documents else 0,
        "dropped": spool.dropped_counts(),
        "kept_despite": dict(spool.kept_faults),
        "trained_on_before": spool.trained_on_before,
        "notes": dict(spool.source.notes),
        "length_correlation": _correlation([lengths.get((spool.name, "train", code)) for code in spool.languages]),
        "sides": {code: survey.summary() for code, survey in spool.surveys.items()},
    }


def _correlation(lengths: list[np.ndarray | None]) -> float | None:
    if len(lengths) < 2 or any(side is None or len(side) < 200 or side.std() == 0 for side in lengths):
        return None
    return round(float(np.corrcoef(np.log1p(np.array(lengths[:2])))[0, 1]), 2)


def _language(code: str, spools: list[Spool], folder: PreparedFolder, lengths: Lengths, counts: np.ndarray) -> Report:
    own = np.concatenate([lengths[s.name, "train", code] for s in spools if s.kind == TEXT and s.size(TRAIN)])
    settings = folder.manifest.text[code]
    words = folder.pipeline.languages[code].words
    valid = [text for spool in spools for text in spool.sentences(code, spool.splits == VALID)]
    keys = [token.key for text in valid for token in tokens(text) if token.key[-1].isalpha() or len(token.key) > 1]
    is_known = Counter(words.count(key) > 0 for key in keys if not key.isdigit())
    return {
        "sentences": len(own),
        "scripts": settings.scripts,
        "suffixes": settings.suffixes if settings.source_view else None,
        "segmenter": settings.segmenter,
        "subwords_per_sentence": round(float(own.mean()), 2),
        "long_share": round(float((own >= LONGEST_USUAL).mean()), 4),
        "byte_share": round(counts[FIRST_TEXT_ID:][: len(BYTE_PIECES)].sum() / counts.sum(), 4),
        "unknown_word_share": round(is_known[False] / is_known.total(), 4) if len(words) and is_known else None,
    }


def _shared(first: np.ndarray, second: np.ndarray) -> Report:
    """The pieces that both languages use, and the share of their text that the two have in common."""
    overlap = np.minimum(first / max(1, first.sum()), second / max(1, second.sum())).sum()
    return {"pieces": int(((first > 0) & (second > 0)).sum()), "share_of_text": round(float(overlap), 4)}


def format_report(report: Report) -> str:
    lines = [line for corpus in report["corpora"] for line in _corpus_lines(corpus)]
    lines.append(f"vocabulary: {report['vocabulary_size']:,} pieces; {report['slot_examples']:,} examples of slots")
    if report["imported_subwords"]:
        lines.append(f"  and {report['imported_subwords']:,} more of the public model's, for the encoder alone")
    for code, facts in report["languages"].items():
        convention = f", suffixes mostly after {facts['suffixes']}" if facts["suffixes"] else ""
        lines.append(
            f"  {code} ({' and '.join(facts['scripts'])}{convention}): {facts['sentences']:,} training sentences of "
            f"{facts['subwords_per_sentence']:.1f} subwords, {facts['byte_share']:.1%} of them single bytes"
        )
    for pair, shared in report["shared_subwords"].items():
        lines.append(f"  {pair}: {shared['pieces']:,} pieces in common, {shared['share_of_text']:.1%} of the text")
    return "\n".join(lines + [f"warning: {warning}" for warning in report["warnings"]])


def _corpus_lines(corpus: Report) -> list[str]:
    sizes = ", ".join(f"{size:,} {split}" for split, size in corpus["sizes"].items()) or "nothing left"
    documents = f", in {corpus['documents']:,} documents" if corpus["documents"] else ""
    groups = {"dropped": corpus["dropped"], "kept, though": corpus["kept_despite"], "noted": corpus["notes"]}
    lines = _listed(groups) + [line for code, side in corpus["sides"].items() for line in survey_lines(code, side)]
    return [f"{corpus['origin']} ({', '.join(corpus['languages'])}): {sizes}{documents}"] + [
        f"  {line}" for line in lines
    ]


def survey_lines(language: str, summary: Report) -> list[str]:
    doubts = {}
    for doubt, found in summary["left_as_found"].items():
        numbers = ", ".join(map(str, found["lines"][:_SHOWN_LINES])) + "…" * (found["count"] > _SHOWN_LINES)
        doubts[f"{doubt}, at line {numbers}"] = found["count"]
    return _listed(
        {
            f"{language} lines in": summary["scripts"] if len(summary["scripts"]) > 1 else {},
            f"{language} suffixes after": summary["conventions"],
            f"{language} lines repaired": summary["repairs"],
            f"{language} lines left as found": doubts,
        }
    )


def _listed(groups: Mapping[str, Mapping[str, int]]) -> list[str]:
    return [
        f"{title}: "
        + "; ".join(f"{cleaning.DESCRIPTIONS.get(name, name)} ({count:,})" for name, count in counts.items())
        for title, counts in groups.items()
        if counts
    ]
