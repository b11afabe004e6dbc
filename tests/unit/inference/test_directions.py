"""The warning for input in a script that the model never saw."""

from fairseq_xlm_mnzh import Translator
from variants import MODEL, SOURCES


def test_input_in_another_script_is_warned_of():
    pipeline = Translator.load(MODEL).pipeline("mn")
    direction = pipeline.router.first_direction(pipeline.choice)
    assert not any(map(direction.script_fault, (SOURCES[0], "12:30", "OK")))
    fault = direction.script_fault("сайн байна уу")
    assert fault.startswith("in Cyrillic script, but the model was trained on mn in traditional Mongolian")
