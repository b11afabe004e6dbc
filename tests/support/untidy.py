"""Awkward text for property tests, and traditional script in a form that can be read."""

from hypothesis import strategies as st

import toy
from fairseq_xlm_mnzh.corpus.vocabulary import learn_vocabulary, weighted_chunks
from fairseq_xlm_mnzh.text.normalising.suffixes import spelled
from fairseq_xlm_mnzh.text.pipeline import Language, TextPipeline
from fairseq_xlm_mnzh.text.scripts import main_script

_MARKS = str.maketrans("_^¹²³⁴", "\u202f\u180e\u180b\u180c\u180d\u180f")


def script(latin):
    """Lower-case letters become Mongolian ones, _ is NNBSP, ^ is MVS, and ¹ to ⁴ are the selectors."""
    return spelled(latin).translate(_MARKS)


AWKWARD = " \t\r\0\u00a0\u202f\u2581\u2585\u2040\u2028\u3000\u0085\u001c\u180a\u180b\u180e\u180f\u200d\ufeff\ufffd"
FRAGMENTS = [
    *AWKWARD,
    *("<mask>", "</s>", "<unk>", "<ph0>", "<0xE7>", "#fairseq:overwrite"),
    *toy.WORDS_MN[:4],
    *map(script, [" ", "_", "^", "a", "un", "u", "yin", "bar", "i¹", "nom", "᠃", "︖", "ᡐ", "\u187c", "\ue315"]),
    *"山水後乾，。,.?(“”)",
    *("хүч", "v", "K", "и\u0306", "\u0306", "１２", "3", "%", "ﬁ", "\\", "]"),
]
UNTIDY_TEXT = st.one_of(st.text(), *[st.lists(st.sampled_from(FRAGMENTS), min_size=2, max_size=30).map("".join)] * 3)


def learned_pipeline(texts, size=None, alpha=0.5):
    languages = {code: Language(code, scripts=[main_script(lines[0])]) for code, lines in texts.items()}
    units = {code: map(languages[code].units, lines) for code, lines in texts.items()}
    chunks = weighted_chunks(units, {code: len(lines) for code, lines in texts.items()}, alpha)
    return TextPipeline(learn_vocabulary(chunks, size, corpus_characters=0), languages)
