"""Input that would take minutes to translate in quadratic time."""

from fairseq_xlm_mnzh import Translator


def test_a_long_run_of_spaces_is_translated_in_linear_time():
    spaced, plain = Translator.load().translate(["гэрэл асаа." + " " * 300_000 + "баярлалаа", "гэрэл асаа. баярлалаа"])
    assert spaced == plain
