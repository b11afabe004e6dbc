"""The model card: what a model folder holds, what it was trained on, its scores and its limits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from tabulate import tabulate
from torch import nn

from ...inference.loading import Model
from ...storage.prepared_folder import SLOTS, PreparedFolder
from ...storage.training_history import PUBLIC_MODEL, SLOT_EXAMPLES, WORD_VECTORS, Stage, public_name, short_name

Facts = Mapping[str, Any]
_MARKUP = str.maketrans({character: f"\\{character}" for character in "\\`*_[]<>|&#~$"})
_LIST_MARKER = re.compile(r"^(\d+(?=[.)])|(?=[-+]))")
_STARTS = (PUBLIC_MODEL, WORD_VECTORS)


def data_facts(data: PreparedFolder) -> list[dict[str, Any]]:
    """List the training files that a data folder holds, whether or not a model read them."""
    return [
        {
            "origin": short_name(corpus.origin) + corpus.remark,
            "languages": corpus.languages,
            "rows": corpus.sizes["train"],
        }
        for corpus in data.manifest.corpora
        if "train" in corpus.sizes and corpus.kind != SLOTS
    ]


def training_facts(stages: Sequence[Stage], data: PreparedFolder) -> dict[str, Any]:
    """Return what model.json says of training: each stage, and each file that any of them is known to have read."""
    files = {
        (reading.origin, tuple(reading.languages), reading.rows): None
        for stage in stages
        for reading in stage.read or []
        if reading.use not in (*_STARTS, SLOT_EXAMPLES)
    }
    facts = {
        "history": [{key: own for key, own in asdict(stage).items() if key != "fingerprint"} for stage in stages],
        "data": [{"origin": origin, "languages": list(own), "rows": rows} for origin, own, rows in files],
    }
    if stages and stages[-1].read is None:
        facts["data_folder"] = data_facts(data)
    return facts


def model_card(model: Model, facts: Facts, notes: str) -> str:
    """Return the card in Markdown. Only the `notes` are Markdown already: all other text of the user's is escaped."""
    directions = ", ".join(f"{source} → {target}" for source, target in model.record.directions)
    sections = [
        f"# Translator: {_plain(directions)}",
        _LIST_MARKER.sub(r"\1\\", _plain(model.summary)),
        "```sh\nmnzh translate --model THIS_FOLDER text.txt\nmnzh serve --model THIS_FOLDER\n```",
        f"## The model\n\n{_table(['Part', 'Description'], _description(model, facts))}",
        *_stages(facts.get("history", [])),
        "## Training data",
        *_training_data(model, facts),
        *_scores(facts["scores"]),
        "## Limits\n\n" + "\n".join(f"- {limit}" for limit in _limits(model)),
        notes.strip(),
        *_inherited_notes(facts.get("history", []), notes),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _inherited_notes(stages: Sequence[Facts], own_notes: str) -> list[str]:
    """Return the notes of the models that this one was trained from, newest first, since they may hold licences."""
    return [stage["notes"] for stage in reversed(stages) if stage["notes"] not in own_notes]


def _stages(stages: Sequence[Facts]) -> Iterator[str]:
    rows = []
    for number, stage in enumerate(stages, 1):
        method, updates = stage["task"], f"{stage['updates']:,}" if stage["updates"] else ""
        if method in _STARTS:
            method = f"taken from the {method} {stage['read'][0]['origin']}"
        rows.append([str(number), method, updates, ", ".join(stage["stacks"])])
    if rows:
        yield "## Training"
        yield _table(["Stage", "Task", "Updates", "Weights of"], rows)


def _training_data(model: Model, facts: Facts) -> Iterator[str]:
    stages = facts.get("history", [])
    if rows := _files_read(stages):
        yield _table(["File", "Languages", "Rows", "Read as"], rows)
        yield "The weights learned from these files. The subwords and word lists come from all prepared text."
    for number, stage in enumerate(stages, 1):
        if stage["read"] is None:
            yield (
                f"What stage {number} read is not known, nor what training came before it, "
                "since its checkpoint is from a release that kept no history."
            )
    if model.record.stacks["encoder"].shape.imported and all(stage["task"] != PUBLIC_MODEL for stage in stages):
        yield "The encoder started from a public model."
    if held := facts.get("data_folder" if stages else "data"):
        yield "The data folder of this export holds these files. The model may have read only some, and others too."
        yield _table(["File", "Languages", "Rows"], [_file_cells(file) for file in held])


def _files_read(stages: Sequence[Facts]) -> list[list[str]]:
    """Return a row for each file, with the stages that read it in each way."""
    files: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for number, stage in enumerate(stages, 1):
        for reading in stage["read"] or []:
            if reading["use"] not in _STARTS:
                files[tuple(_file_cells(reading))][reading["use"]].append(str(number))
    return [
        [*cells, "; ".join(f"{use} (stage {', '.join(dict.fromkeys(numbers))})" for use, numbers in uses.items())]
        for cells, uses in files.items()
    ]


def _file_cells(file: Facts) -> list[str]:
    name, split = file["origin"], file.get("split", "train")
    return [name if split == "train" else f"{name} ({split} rows)", ", ".join(file["languages"]), f"{file['rows']:,}"]


def _description(model: Model, facts: Facts) -> list[list[str]]:
    shapes = []
    for role, stack in model.record.stacks.items():
        shape = stack.shape
        size = f"depth {shape.layers}, width {shape.embed_dim}"
        shapes.append([role.title(), f"{size}, {shape.positions} positions, {shape.vocabulary_size:,} subwords"])
    # The two stacks may share their table of subwords, which counts once.
    parameters = sum(weight.numel() for weight in nn.ModuleList(model.stacks).parameters())
    penalties = ", ".join(f"{own:g} for {direction}" for direction, own in model.record.length_penalties.items())
    return [
        *_public_encoder(model),
        *shapes,
        ["Weights", f"{parameters:,}, stored in {facts['precision']}"],
        ["Document memory", f"{model.record.memory_length} subwords" if model.record.memory_length else "none"],
        ["Length penalty", f"{penalties}, tuned on validation pairs" if penalties else "1, not tuned"],
        ["Confidence", "calibrated on validation pairs" if model.calibrations else "by the default calibration"],
        ["Glossary entries", f"{sum(len(rows) for _, rows in model.glossaries):,}"],
        ["Made by", f"fairseq_xlm_mnzh {facts['made_by']}"],
    ]


def _public_encoder(model: Model) -> Iterator[list[str]]:
    if (public := model.record.aligned_encoder) is not None:
        revision = f" at revision {public.revision}" if public.revision else ""
        name = f"{public_name(public.name)}{revision}"
        yield [
            "Public encoder",
            f"{public.layers} frozen layers of {name}: {public.size / 1e6:,.0f} MB, not stored here",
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
    if model.record.aligned_encoder is None:
        yield "It knows only the kind of text that it was trained on. On other text its output is fluent and wrong."
    else:
        yield "It knows most words only by their likeness in the public encoder, so it may write a related, wrong one."
        yield "It often mistakes who does what to whom, above all in long sentences. Check whatever matters."
    for code, language in model.text.pipeline.languages.items():
        yield f"It learned {_plain(code)} only in {' and '.join(language.scripts)} script."
    yield "Names that are in neither its training text nor a glossary come out wrong."


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[_plain(cell) for cell in row] for row in rows]
    return tabulate(cells, titles, tablefmt="github", disable_numparse=True, stralign=None)


def _plain(text: str) -> str:
    return " ".join(text.split()).translate(_MARKUP)
