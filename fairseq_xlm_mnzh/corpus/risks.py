"""Warnings, from the figures of the report, that a run on this data is likely to disappoint."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..storage.prepared_folder import TEXT
from ..text.scripts import CYRILLIC, TRADITIONAL

LONGEST_USUAL = 512  # subwords: the default of --max-positions


def warnings_for(report: Mapping[str, Any]) -> list[str]:
    corpora = [corpus for corpus in report["corpora"] if corpus["kind"] == TEXT]
    return [
        *_about_held_out_rows(report["corpora"]),
        *_about_pairs([corpus for corpus in corpora if len(corpus["languages"]) > 1], report),
        *(warning for corpus in corpora for warning in _about_corpus(corpus, report["languages"])),
        *(warning for code, facts in report["languages"].items() for warning in _about_language(code, facts)),
        *_about_vocabulary(report),
    ]


def _about_held_out_rows(corpora: list[Mapping[str, Any]]) -> Iterator[str]:
    for corpus in corpora:
        if count := corpus.get("trained_on_before"):
            yield (
                f"{count:,} of the {sum(corpus['sizes'].values()):,} rows of {corpus['origin']} share a sentence with "
                "the training text of --vocabulary's folder. A model that goes on from one of that folder's will "
                "score too well on them."
            )
    monolingual = [corpus for corpus in corpora if corpus["kind"] == TEXT and len(corpus["languages"]) == 1]
    validated = {corpus["languages"][0] for corpus in monolingual if "valid" in corpus["sizes"]}
    for code in sorted({corpus["languages"][0] for corpus in monolingual} - validated):
        yield f"No monolingual {code} is held out, since pairs or earlier models train on it. Add new text."


def _about_pairs(corpora: list[Mapping[str, Any]], report: Mapping[str, Any]) -> Iterator[str]:
    train, valid = (sum(corpus["sizes"].get(split, 0) for corpus in corpora) for split in ("train", "valid"))
    if 0 < train < 10_000:
        yield f"There are only {train:,} training pairs. The model will learn stock phrases, and little else."
    if train and valid < 200:
        yield f"There are only {valid:,} validation pairs, so the choice of the best checkpoint is partly luck."
    for pair, shared in report["shared_subwords"].items():
        if not train and report["languages"] and shared["share_of_text"] < 0.2:
            yield f"{pair} has no pairs and few subwords in common, so nothing ties the two together. Add some pairs."


def _about_corpus(corpus: Mapping[str, Any], languages: Mapping[str, Any]) -> Iterator[str]:
    origin, kept, dropped = corpus["origin"], sum(corpus["sizes"].values()), sum(corpus["dropped"].values())
    if dropped > 0.25 * (kept + dropped):
        yield f"{origin} lost {dropped / (kept + dropped):.0%} of its rows. See dropped.tsv."
    if sum(corpus["kept_despite"].values()) > 0.1 * kept:
        yield f"{origin} is scored whole, but over a tenth of its rows would not be fit to train on. Check it."
    if corpus["length_correlation"] is not None and corpus["length_correlation"] < 0.2:
        yield f"In {origin} the lengths of the two sides are unrelated. Check that its rows are aligned."
    for code, side in corpus["sides"].items():
        script = next(iter(side["scripts"]))
        if "train" not in corpus["sizes"] and kept and code in languages and script not in languages[code]["scripts"]:
            yield f"The {code} of {origin} is in {script}, and the training text is not. Its scores will be near zero."


def _about_language(code: str, facts: Mapping[str, Any]) -> Iterator[str]:
    if {TRADITIONAL, CYRILLIC} <= set(facts["scripts"]):
        yield f"{code} mixes two scripts, so nothing chooses the output's. Use --langs with mn_Mong and mn_Cyrl."
    if facts["byte_share"] > 0.05:
        yield f"{facts['byte_share']:.0%} of the {code} subwords are single bytes. Raise --vocab-size."
    if facts["long_share"] > 0.02:
        yield f"{facts['long_share']:.0%} of the {code} lines pass {LONGEST_USUAL} subwords. Split them up."
    if (facts["unknown_word_share"] or 0) > 0.25:
        yield f"{facts['unknown_word_share']:.0%} of the {code} validation words are new. Add text like it."


def _about_vocabulary(report: Mapping[str, Any]) -> Iterator[str]:
    if report["rare_subwords"] > 0.5 * report["vocabulary_size"]:
        yield "Over half of the subwords occur too seldom to be learned. Lower --vocab-size, or add text."
