"""The model card: what a model folder holds, what it was trained on, its scores and its limits."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from ..corpus.folder import SLOTS, PreparedFolder
from .model_folder import Model

Facts = Mapping[str, Any]
_MARKUP = str.maketrans({character: f"\\{character}" for character in "\\`*_[]<>|&"})


def short_name(origin: str) -> str:
    """A folder goes to other people, who need not learn where its trainer keeps files."""
    return "/".join(PurePath(origin).parts[-2:]).lstrip("/") if "=" not in origin else PurePath(origin).name


def data_facts(data: PreparedFolder) -> list[dict[str, Any]]:
    return [
        {"origin": short_name(corpus.origin), "languages": corpus.languages, "rows": corpus.sizes["train"]}
        for corpus in data.manifest.corpora
        if "train" in corpus.sizes and corpus.kind != SLOTS
    ]


def model_card(model: Model, facts: Facts, notes: str) -> str:
    directions = ", ".join(f"{source} → {target}" for source, target in model.record.directions)
    sections = [
        f"# Translator: {_plain(directions)}",
        _plain(model.summary),
        "```sh\nmnzh translate --model THIS_FOLDER text.txt\nmnzh serve --model THIS_FOLDER\n```",
        f"## The model\n\n{_table(['', ''], _description(model, facts))}",
        "## Training data",
        _table(
            ["File", "Languages", "Rows"],
            [[c["origin"], ", ".join(c["languages"]), f"{c['rows']:,}"] for c in facts["data"]],
        ),
        *_scores(facts["scores"]),
        "## Limits\n\n" + "\n".join(f"- {limit}" for limit in _limits(model)),
        notes.strip(),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _description(model: Model, facts: Facts) -> list[list[str]]:
    shapes = [
        [
            role.title(),
            f"depth {s.layers}, width {s.embed_dim}, {s.positions} positions, {s.vocabulary_size:,} subwords",
        ]
        for role, s in ((role, stack.shape) for role, stack in model.record.stacks.items())
    ]
    parameters = sum({id(w): w.numel() for stack in model.stacks for w in stack.parameters()}.values())
    return [
        *shapes,
        ["Weights", f"{parameters:,}, stored in {facts['precision']}"],
        ["Document memory", f"{model.record.memory_length} subwords" if model.record.memory_length else "none"],
        ["Glossary entries", f"{sum(len(rows) for _, rows in model.glossaries):,}"],
        ["Made by", f"fairseq_xlm_mnzh {facts['made_by']}"],
    ]


def _scores(rows: Sequence[Facts]) -> list[str]:
    if not rows:
        return ["## Scores\n\nNone were measured."]
    cells = [
        [
            row["origin"],
            row["direction"],
            f"{row['sentences']:,}",
            *(f"{row['scores'][m]['score']:.1f}" for m in ("bleu", "chrf")),
        ]
        for row in rows
    ]
    return [
        "## Scores",
        "Those of these very weights, with this glossary, at beam 5. `model.json` has sacrebleu's signatures.",
        _table(["Test set", "Direction", "Sentences", "BLEU", "chrF"], cells),
    ]


def _limits(model: Model) -> Iterator[str]:
    yield "It knows only the kind of text that it was trained on. On other text its output is fluent and wrong."
    for code, language in model.text.pipeline.languages.items():
        yield f"It reads and writes {_plain(code)} only in {' and '.join(language.scripts)} script."
    yield "Names that are in neither its training text nor a glossary come out wrong."


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_plain, row))} |" for row in [titles, ["---"] * len(titles), *rows])


def _plain(text: str) -> str:
    return " ".join(text.split()).translate(_MARKUP)
