"""The planner gives the plans in recorded_plans.txt, for fixed speeds, corpora and times.

After a deliberate change to the planner, run this file as a script to record them again, and read the difference.
"""

import itertools
from pathlib import Path

from fairseq_xlm_mnzh.storage.locations import PACKAGED
from fairseq_xlm_mnzh.storage.starting_model import read_record
from fairseq_xlm_mnzh.training.planning.corpus_sizes import EncodedSizes, ParallelSizes
from fairseq_xlm_mnzh.training.planning.machine import EncoderSpeed, Machine
from fairseq_xlm_mnzh.training.planning.plans import (
    StartingModel,
    plan_adaptation,
    plan_from_scratch,
    plan_on_aligned_encoder,
)

RECORDED = Path(__file__).with_name("recorded_plans.txt")
MACHINES = {
    "laptop": (Machine(6e10, 5e-3, 1, ["--cpu-bf16"]), EncoderSpeed(1500, 1000, 768)),
    "small GPU": (Machine(1e13, 2e-3, 1, ["--fp16"], 2 << 30), EncoderSpeed(40_000, 10_000, 384)),
    "four GPUs": (Machine(5e13, 1e-3, 4, ["--bf16"], 40 << 30), EncoderSpeed(100_000, 30_000, 768)),
}
MINUTES = (1, 45, 3000)
PAIRS = {
    "few pairs, much text": ParallelSizes(2, 4000, 30_000, 30_000, 3000, 3000, 900_000, 60, ("zh.txt",), ("en.txt",)),
    "mixed domains": ParallelSizes(2, 8000, 700_000, 300_000, 40_000, 30_000, 0, 200),
    "many pairs, one way": ParallelSizes(1, 32_000, 90_000_000, 90_000_000, 45_000, 45_000, 0, 512),
}
TEXTS = {
    "pairs and text": EncodedSizes(2, 30_000, 900_000, 1_500_000, 1, 9000, 9000, True),
    "no pairs": EncodedSizes(2, 8000, 0, 200_000, 1, 0, 0, True),
    "many pairs, one way": EncodedSizes(1, 32_000, 90_000_000, 0, 0.45, 20_000, 20_000, False),
}


def plans():
    """Yield the title and the plan of each case."""
    shipped, general = read_record(PACKAGED["shipped"]), read_record(PACKAGED["general"])
    for (place, (machine, encoder)), minutes in itertools.product(MACHINES.items(), MINUTES):
        setting, seconds = f"{place}, {minutes} minutes", 60 * minutes
        for name, sizes in PAIRS.items():
            yield f"from scratch: {name}, {setting}", plan_from_scratch(sizes, machine, seconds)
            for model, record, own_encoder in (("shipped", shipped, None), ("general", general, encoder)):
                start = StartingModel(record, 2 - sizes.directions, record is shipped, own_encoder)
                yield f"adapting {model}: {name}, {setting}", plan_adaptation(start, sizes, machine, seconds)
        for name, sizes in TEXTS.items():
            yield f"aligned encoder: {name}, {setting}", plan_on_aligned_encoder(sizes, machine, encoder, seconds)


def described(title, plan):
    """Stages and options are sorted, since their order means nothing."""
    lines = [title, plan.summary]
    for stage, options in sorted(plan.stages.items()):
        lines.append(f"{stage}: --{' --'.join(sorted(' '.join(map(str, ['', *options])).split(' --')[1:]))}")
    return "\n  ".join(lines) + "\n"


def test_every_plan_is_as_it_was_recorded():
    found = "".join(itertools.starmap(described, plans()))
    assert found.splitlines() == RECORDED.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    RECORDED.write_text("".join(itertools.starmap(described, plans())), encoding="utf-8")
