"""Gathering the signals of collapse over the batches of a validation."""

from fairseq_xlm_mnzh.tasks.validation.collapse import CollapseSignals
from fairseq_xlm_mnzh.text.pipeline import Language
from fairseq_xlm_mnzh.text.scripts import HAN


def test_collapse_is_counted_across_batches_and_put_in_words():
    signals = CollapseSignals({"mn-zh": Language("zh", scripts=[HAN])})
    first = signals.logging_output("mn-zh", ["сайн байна уу", "ном", "ном"], ["Сайн байна уу?", "书", "书"])
    second = signals.logging_output("mn-zh", ["ус", "гал"], ["书", "мод"])
    totals = {key.partition(":")[0]: first[key] + second[key] for key in first}
    expected = {"outputs": 5, "copies": 1, "wrong_script": 2, "new_sources": 4, "new_outputs": 3}
    assert {name: totals[name] for name in expected} == expected
    healthy = {"copy_mn-zh": 2, "wrong_script_mn-zh": 1, "distinct_mn-zh": 95, "length_ratio_mn-zh": 0.9}
    assert not list(signals.warnings(healthy))
    (warning,) = signals.warnings(healthy | {"distinct_mn-zh": 4})
    assert "mn-zh has collapsed: the model says the same thing for many inputs (4% distinct)" in warning
