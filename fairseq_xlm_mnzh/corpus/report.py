"""Reports what mnzh prepare did, as data for report.json and as text for the terminal."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..storage.prepared_folder import SLOTS, TEXT, PreparedFolder
from ..storage.text_files import TextFiles
from ..text.tokenising.subwords import BYTE_PIECES, FIRST_TEXT_ID
from ..text.tokenising.word_list import Words, tokens
from . import cleaning
from .misalignment import Misalignment
from .pair_filter import score_lines
from .report_warnings import LONGEST_USUAL, warnings_for
from .staged_corpus import TRAIN, VALID, StagedCorpus

Report = dict[str, Any]
Lengths = Mapping[tuple[str, str, str], np.ndarray]  # in subwords, by corpus, split and language
_SHOWN_LINES = 5  # the text names so many lines for each doubt, and report.json has more
_RARE = 5  # a subword that occurs fewer times is hardly learned
_FEWEST_CORRELATED = 200  # with fewer pairs, the correlation of their lengths says little


def build_report(corpora: Sequence[StagedCorpus], lengths: Lengths, bin_folder: Path, base: TextFiles | None) -> Report:
    """Return the content of report.json.

    Args:
        corpora: The corpora, cleaned and split.
        lengths: The lengths of their sentences, as `FolderWriter` found them.
        bin_folder: The finished folder.
        base: The folder whose vocabulary was used again, if any.
    """
    folder = PreparedFolder(bin_folder)
    subwords = folder.pipeline.subwords
    counts = folder.counts()[:, : subwords.own_count]  # [languages, vocabulary], without a public model's pieces
    learned_counts = counts[:, FIRST_TEXT_ID + len(BYTE_PIECES) :]

    languages = {}
    for code, own_counts in zip(folder.languages, counts, strict=True):
        having = [corpus for corpus in corpora if code in corpus.languages]
        if any(map(_has_training_text, having)):
            languages[code] = _language(code, having, folder, lengths, own_counts)
    shared_subwords = {}
    for (i, first), (j, second) in itertools.combinations(enumerate(folder.languages), 2):
        shared_subwords[f"{first}-{second}"] = _shared(learned_counts[i], learned_counts[j])

    report: Report = {
        "corpora": [_corpus(corpus, folder, lengths) for corpus in corpora],
        "slot_examples": sum(corpus.sizes["train"] for corpus in folder.manifest.corpora if corpus.kind == SLOTS),
        "vocabulary_size": counts.shape[1],
        "imported_subwords": len(subwords.pieces) - counts.shape[1],
        "rare_subwords": int((learned_counts.sum(axis=0) < _RARE).sum()),
        "languages": languages,
        "shared_subwords": shared_subwords,
    }
    report["warnings"] = warnings_for(report)
    if base is not None:
        kept = len(base.pipeline.subwords.pieces)
        characters = sum(len(piece) == 1 for piece in subwords.pieces[kept:])
        added = {"added_characters": characters, "added_subwords": len(subwords.pieces) - kept - characters}
        report["borrowed_vocabulary"] = {"kept": kept, **added}
    return report


def _has_training_text(corpus: StagedCorpus) -> bool:
    return corpus.kind == TEXT and corpus.size(TRAIN) > 0


def _corpus(corpus: StagedCorpus, folder: PreparedFolder, lengths: Lengths) -> Report:
    (stored,) = (entry for entry in folder.manifest.corpora if entry.name == corpus.name)
    return {
        "name": stored.name,
        "origin": stored.origin,
        "kind": stored.kind,
        "languages": stored.languages,
        "sizes": stored.sizes,
        "documents": len(np.unique(corpus.documents[corpus.splits >= TRAIN])) if corpus.has_documents else 0,
        "dropped": corpus.dropped_counts(),
        "kept_despite": dict(corpus.kept_faults),
        "trained_on_before": corpus.trained_on_before,
        "notes": dict(corpus.source.notes),
        "length_correlation": _correlation([lengths.get((corpus.name, "train", code)) for code in corpus.languages]),
        "slips": [_misalignment(corpus, found) for found in corpus.misalignments],
        "pair_scores": corpus.pair_scores,
        "sides": {code: stats.summary() for code, stats in corpus.stats.items()},
    }


def _misalignment(corpus: StagedCorpus, found: Misalignment) -> Report:
    first, last = corpus.line_numbers[[found.start, found.end - 1]].tolist()
    return {"file": corpus.origin(found.start), "first_line": first, "last_line": last, "offset": found.offset}


def _correlation(lengths: list[np.ndarray | None]) -> float | None:
    """Return the correlation of the log lengths of a corpus's first two sides, which is low if they are misaligned."""
    if len(lengths) < 2:
        return None
    if any(side is None or len(side) < _FEWEST_CORRELATED or side.std() == 0 for side in lengths):
        return None
    return round(float(np.corrcoef(np.log1p(np.array(lengths[:2])))[0, 1]), 2)


def _language(
    code: str, corpora: list[StagedCorpus], folder: PreparedFolder, lengths: Lengths, counts: np.ndarray
) -> Report:
    """Describe one language's training text, given the corpora that have it and its count of each piece."""
    sentence_lengths = np.concatenate(
        [lengths[corpus.name, "train", code] for corpus in corpora if _has_training_text(corpus)]
    )
    settings = folder.manifest.text[code]
    byte_counts = counts[FIRST_TEXT_ID : FIRST_TEXT_ID + len(BYTE_PIECES)]
    return {
        "sentences": len(sentence_lengths),
        "scripts": settings.scripts,
        "suffixes": settings.suffixes if settings.source_view else None,
        "segmenter": settings.segmenter,
        "subwords_per_sentence": round(float(sentence_lengths.mean()), 2),
        "long_share": round(float((sentence_lengths >= LONGEST_USUAL).mean()), 4),
        "byte_share": round(byte_counts.sum() / counts.sum(), 4),
        "unknown_word_share": _unknown_word_share(code, corpora, folder.pipeline.languages[code].words),
    }


def _unknown_word_share(code: str, corpora: list[StagedCorpus], words: Words) -> float | None:
    """Return the share of the validation words that training never has, or None if either has no words."""
    keys = []
    for corpus in corpora:
        for sentence in corpus.sentences(code, corpus.splits == VALID):
            keys += [token.key for token in tokens(sentence) if _is_word(token.key)]
    if not keys or len(words) == 0:
        return None
    unknown = sum(1 for key in keys if words.count(key) == 0)
    return round(unknown / len(keys), 4)


def _is_word(key: str) -> bool:
    is_mark = len(key) == 1 and not key.isalpha()
    return not is_mark and not key.isdigit()


def _shared(first: np.ndarray, second: np.ndarray) -> Report:
    """Compare two languages' counts: how many pieces both use, and what share of their text they have in common."""
    overlap = np.minimum(first / max(1, first.sum()), second / max(1, second.sum())).sum()
    return {"pieces": int(((first > 0) & (second > 0)).sum()), "share_of_text": round(float(overlap), 4)}


def format_report(report: Report) -> str:
    """Return a report as the text that mnzh prepare prints."""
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
    details = _listed(groups)
    for code, side in corpus["sides"].items():
        details += stats_lines(code, side)
    if corpus.get("pair_scores"):
        details += score_lines(corpus["pair_scores"])
    heading = f"{corpus['origin']} ({', '.join(corpus['languages'])}): {sizes}{documents}"
    return [heading, *(f"  {line}" for line in details)]


def stats_lines(language: str, summary: Report) -> list[str]:
    """Return the lines of text that describe one language's `TextStats.summary`."""
    doubts = {}
    for doubt, found in summary["left_as_found"].items():
        numbers = ", ".join(map(str, found["lines"][:_SHOWN_LINES]))
        if found["count"] > _SHOWN_LINES:
            numbers += "…"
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
    """Return a line such as "dropped: duplicate (3); one side is empty (1)" for each group that has any counts."""
    lines = []
    for title, counts in groups.items():
        if counts:
            items = [f"{cleaning.DESCRIPTIONS.get(name, name)} ({count:,})" for name, count in counts.items()]
            lines.append(f"{title}: {'; '.join(items)}")
    return lines
