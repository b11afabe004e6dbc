"""The sequences of stages that mnzh train runs, one for each kind of start.

To add one, write a function here that calls the stages of `Run`, give it a plan in planning/plans.py, and choose it in
cli/train.py. The functions that measure and plan run in a child process, and only they import torch.
"""

import json
from functools import partial
from pathlib import Path

from ..errors import UserError
from ..storage.locations import RUN_DATA, RUN_MODEL, open_text_files, packaged_name
from ..storage.prepared_folder import TEXT, PreparedFolder
from .adaptation import Baseline, locate_start, write_comparison
from .held_out import show_results
from .planning.plan import Argv, Plan
from .run_folder import owning_run_folder
from .runner import Run

_BASELINE = "plan/baseline.json"


def train_from_scratch(run: Run) -> None:
    """Train a translator on pairs, after pretraining with TLM if there is time.

    With corpora of several kinds, general/ trains on them all, and mt/ then mostly on the validation set's kind.
    """
    if "--vocabulary" not in run.data_options:
        _segment_chinese(run, "auto")  # the corpus chooses between characters and words
    with owning_run_folder(run.out, ["data", "plan", "tlm", "general", "mt", "tuned", "test", RUN_MODEL]):
        run.prepare()
        plan = run.plan(_plan_from_scratch)
        start: Argv = []
        after = ["plan"]
        if "tlm" in plan:
            run.pretrain("tlm", "xlm_tlm", plan["tlm"], after)
            plan |= {name: [*plan[name], "--share-embeddings", "yes"] for name in ("general", "mt") if name in plan}
            start, after = ["--init-encoder", run.out / "tlm/checkpoint_best.pt"], ["plan", "tlm"]
        if "general" in plan:
            run.train_translator("general", "xlm_translation", start + plan["general"], after)
            start, after = run.going_on_from("general"), ["general"]
        run.train_translator("mt", "xlm_translation", start + plan["mt"], after)
        run.finish_translator(try_average=True)
        _test_and_export(run, needs_training_pairs=True)


def train_on_aligned_encoder(run: Run, encoder: str) -> None:
    """Train a translator that reads through a frozen public encoder, and learns to write from monolingual text.

    If there is time, first/ trains a translator with which back/ back-translates that text for mt/.
    """
    _segment_chinese(run, "jieba")  # the decoder is to write whole words, since the encoder's states stand for those
    with owning_run_folder(run.out, ["data", "plan", "states", "first", "back", "mt", "tuned", "test", RUN_MODEL]):
        run.prepare()
        plan = run.plan(partial(_plan_on_aligned_encoder, encoder), "--encoder", encoder)
        storing = ["--encoder", encoder, *plan["states"]]
        run.store_states(storing)
        start: Argv = ["--aligned-states", run.states]
        after = ["states"]
        if "first" in plan:
            run.train_translator("first", "xlm_unmt", start + plan["first"], after)
            _, share = plan["back"]
            start += run.back_translate("back", "first", run.languages, float(str(share)), storing)
            # With the same seed, the second stage would read the very batches of the first.
            start, after = [*start, *run.going_on_from("first"), "--seed", run.seed + 1], ["back"]
        run.train_translator("mt", "xlm_unmt", start + plan["mt"], after)
        run.finish_translator()
        _test_and_export(run, needs_training_pairs=False)


def adapt(run: Run, start_from: str) -> None:
    """Fine-tune a trained model on new pairs, and compare its test scores before and after."""
    start, text = locate_start(start_from, run.out), open_text_files(start_from)
    if run.languages != list(text.languages):
        raise UserError(f"{start_from} has the languages {','.join(text.languages)}, in that order. Leave out --langs.")
    # The records name a packaged model by its word, and so do not depend on where it is installed.
    model = packaged_name(start) or start
    run.data_options += ["--vocabulary", packaged_name(text.path) or text.path]
    if not text.pipeline.has_public_subwords:
        run.data_options.append("--extend-vocabulary")
    with owning_run_folder(run.out, ["data", "plan", "states", "mt", "tuned", RUN_MODEL, "results.md"]):
        run.prepare()
        plan = run.plan(partial(_score_and_plan_adaptation, start), "--model", model)
        options: Argv = ["--finetune-from-model", model]
        if "states" in plan:
            run.store_states(["--model", model, *plan["states"]])
            options += ["--aligned-states", run.states]
        run.train_translator("mt", "xlm_translation", options + plan["mt"], ["plan"])
        run.finish_translator()
        baseline = Baseline(**json.loads((run.out / _BASELINE).read_bytes()))
        run.summary = baseline.card_summary(run.summary)
        run.export()  # this scores the test set for the card
        write_comparison(baseline, run.out / RUN_MODEL, run.out / "results.md")
        run.show_usage()


def _segment_chinese(run: Run, segmenter: str) -> None:
    """Set the default segmenter of Chinese. It comes first, so that a --segmenter of the user's overrides it."""
    for language in run.languages:
        if language.partition("_")[0] == "zh":
            run.data_options[:0] = ["--segmenter", f"{language}={segmenter}"]


def _test_and_export(run: Run, needs_training_pairs: bool) -> None:
    results = run.test(needs_training_pairs)
    run.export()
    for folder in results:
        show_results(folder)
    run.show_usage()


def _plan_from_scratch(run: Run) -> Plan:
    from .planning import corpus_sizes, machine, plans

    sizes = corpus_sizes.measure_parallel(PreparedFolder(run.data), run.directions)
    return plans.plan_from_scratch(sizes, machine.measure_machine(run.devices), run.seconds_left())


def _plan_on_aligned_encoder(encoder: str, run: Run) -> Plan:
    from ..aligned.encoder_files import describe_encoder
    from .planning import corpus_sizes, machine, plans

    data = PreparedFolder(run.data)
    sizes = corpus_sizes.measure_encoded(data, run.directions)
    speed = machine.measure_encoder(describe_encoder(encoder, None), data)
    return plans.plan_on_aligned_encoder(sizes, machine.measure_machine(run.devices), speed, run.seconds_left())


def _score_and_plan_adaptation(start: Path, run: Run) -> Plan:
    from ..inference.loading import load_checkpoint, load_folder
    from ..storage.starting_model import model_name
    from ..storage.training_history import short_name
    from .export.evaluation import scores_on_test
    from .planning import corpus_sizes, machine, plans

    data = PreparedFolder(run.data)
    directions = corpus_sizes.with_pairs(data, run.directions)
    sizes, hardware = corpus_sizes.measure_parallel(data, run.directions), machine.measure_machine(run.devices)
    model = (
        load_folder(start) if start.is_dir() else load_checkpoint(start, PreparedFolder(start.parents[1] / RUN_DATA))
    )
    record = model.record
    encoder = machine.measure_encoder(record.aligned_encoder, data) if record.aligned_encoder else None
    scores = scores_on_test(model, data, "cpu" if hardware.free_bytes is None else "cuda")

    corpora = [corpus for direction in directions for corpus in data.parallel("train", *direction)]
    baseline = Baseline(
        name=model_name(start),
        scores=[{**row, "origin": short_name(row["origin"])} for row in scores],
        files=list(dict.fromkeys(short_name(corpus.origin) for corpus in corpora if corpus.kind == TEXT)),
        trained=["-".join(direction) for direction in directions],
        untrained=[direction for direction in record.directions if tuple(direction) not in directions],
    )
    (run.out / _BASELINE).write_text(json.dumps(baseline._asdict(), indent=1) + "\n")
    loses_memory = bool(record.memory_length) and not any(corpus.has_documents for corpus in corpora)
    starting = plans.StartingModel(record, len(baseline.untrained), loses_memory, encoder)
    return plans.plan_adaptation(starting, sizes, hardware, run.seconds_left())
