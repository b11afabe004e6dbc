"""Warns, from the figures in the report of mnzh prepare, where training on the data is likely to disappoint."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..storage.prepared_folder import TEXT
from ..text.scripts import CYRILLIC, TRADITIONAL

LONGEST_USUAL = 512  # subwords, which is the default of --max-positions

# Past these there is a warning.
_FEWEST_TRAINING_PAIRS = 10_000
_FEWEST_VALIDATION_PAIRS = 200
_LEAST_SHARED_TEXT = 0.2  # of two languages that have no pairs
_MOST_DROPPED_SHARE = 0.25
_MOST_FAULTY_SHARE = 0.1  # of a validation or test set
_LEAST_LENGTH_CORRELATION = 0.2
_MOST_SLIPS_NAMED = 3
_MOST_BYTE_SHARE = 0.05
_MOST_LONG_SHARE = 0.02
_MOST_UNKNOWN_WORD_SHARE = 0.25
_MOST_RARE_SUBWORD_SHARE = 0.5


def warnings_for(report: Mapping[str, Any]) -> list[str]:
    """Return a sentence or two, with the remedy, for each risk that a report shows."""
    corpora = [corpus for corpus in report["corpora"] if corpus["kind"] == TEXT]
    parallel = [corpus for corpus in corpora if len(corpus["languages"]) > 1]
    warnings = list(_about_held_out_rows(report["corpora"]))
    warnings += _about_pairs(parallel, report)
    for corpus in corpora:
        warnings += _about_corpus(corpus, report["languages"])
    for code, facts in report["languages"].items():
        warnings += _about_language(code, facts)
    warnings += _about_vocabulary(report)
    return warnings


def _about_held_out_rows(corpora: list[Mapping[str, Any]]) -> Iterator[str]:
    for corpus in corpora:
        count = corpus.get("trained_on_before")
        if count:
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
    train = sum(corpus["sizes"].get("train", 0) for corpus in corpora)
    valid = sum(corpus["sizes"].get("valid", 0) for corpus in corpora)
    if 0 < train < _FEWEST_TRAINING_PAIRS:
        yield f"There are only {train:,} training pairs. The model will learn stock phrases, and little else."
    if train and valid < _FEWEST_VALIDATION_PAIRS:
        yield f"There are only {valid:,} validation pairs, so the choice of the best checkpoint is partly luck."
    if train and not any("test" in corpus["sizes"] for corpus in corpora):
        yield "There are no test pairs, so nothing will be scored. Give --test FILE, or add rows that are new."
    for pair, shared in report["shared_subwords"].items():
        if not train and report["languages"] and shared["share_of_text"] < _LEAST_SHARED_TEXT:
            yield f"{pair} has no pairs and few subwords in common, so nothing ties the two together. Add some pairs."


def _about_corpus(corpus: Mapping[str, Any], languages: Mapping[str, Any]) -> Iterator[str]:
    origin = corpus["origin"]
    kept = sum(corpus["sizes"].values())
    dropped = sum(corpus["dropped"].values())
    if dropped > _MOST_DROPPED_SHARE * (kept + dropped):
        yield f"{origin} lost {dropped / (kept + dropped):.0%} of its rows. See dropped.tsv."
    if sum(corpus["kept_despite"].values()) > _MOST_FAULTY_SHARE * kept:
        yield f"{origin} is scored whole, but over a tenth of its rows would not be fit to train on. Check it."
    slips = corpus.get("slips", [])
    for slip in slips[:_MOST_SLIPS_NAMED]:
        (first, second), rows = corpus["languages"][:2], abs(slip["offset"])
        yield (
            f"{slip['file']} slips at about line {slip['first_line']}: from there to about line {slip['last_line']}, "
            f"the {second} of each {first} sentence stands {rows} row{'s' * (rows > 1)} "
            f"{'later' if slip['offset'] > 0 else 'earlier'}. Mend the file there, or align it anew with mnzh pair."
        )
    if slips[_MOST_SLIPS_NAMED:]:
        yield f"{origin} has {len(slips):,} slips in all, which report.json lists."
    if (
        not slips
        and corpus["length_correlation"] is not None
        and corpus["length_correlation"] < _LEAST_LENGTH_CORRELATION
    ):
        yield f"In {origin} the lengths of the two sides are unrelated. Check that its rows are aligned."
    is_only_scored = kept > 0 and "train" not in corpus["sizes"]
    for code, side in corpus["sides"].items():
        script = next(iter(side["scripts"]))  # the commonest
        if is_only_scored and code in languages and script not in languages[code]["scripts"]:
            yield f"The {code} of {origin} is in {script}, and the training text is not. Its scores will be near zero."


def _about_language(code: str, facts: Mapping[str, Any]) -> Iterator[str]:
    if {TRADITIONAL, CYRILLIC} <= set(facts["scripts"]):
        yield f"{code} has two scripts in this vocabulary, so a model may write either. Keep to that of --vocabulary."
    if facts["byte_share"] > _MOST_BYTE_SHARE:
        yield f"{facts['byte_share']:.0%} of the {code} subwords are single bytes. Raise --vocab-size."
    if facts["long_share"] > _MOST_LONG_SHARE:
        yield f"{facts['long_share']:.0%} of the {code} lines pass {LONGEST_USUAL} subwords. Split them up."
    if (facts["unknown_word_share"] or 0) > _MOST_UNKNOWN_WORD_SHARE:
        yield f"{facts['unknown_word_share']:.0%} of the {code} validation words are new. Add text like it."


def _about_vocabulary(report: Mapping[str, Any]) -> Iterator[str]:
    if report["rare_subwords"] > _MOST_RARE_SUBWORD_SHARE * report["vocabulary_size"]:
        yield "Over half of the subwords occur too seldom to be learned. Lower --vocab-size, or add text."
