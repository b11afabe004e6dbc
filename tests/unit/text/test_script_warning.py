"""The warning for input in a script that the model never saw."""

import toy
from fairseq_xlm_mnzh.text.direction import Direction


def test_input_in_another_script_is_warned_of(pipeline, caplog):
    direction = Direction(pipeline, "mn", "zh")
    for text in (toy.WORDS_MN[0], "12:30", "OK"):
        direction.check_script(text, "line 1")
    assert not caplog.text
    direction.check_script("сайн байна уу", "line 2")
    assert "line 2 is in Cyrillic script, but the model was trained on mn in traditional Mongolian" in caplog.text
