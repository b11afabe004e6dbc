"""The training examples that teach a model to carry slots."""

from collections import Counter

import numpy as np

from fairseq_xlm_mnzh.corpus.slot_examples import slot_examples
from fairseq_xlm_mnzh.text.pipeline import Language
from fairseq_xlm_mnzh.text.tokenising.word_list import Words


def test_slot_examples_replace_words_that_translate_each_other():
    nouns = {"ном": "图书", "машин": "汽车", "утас": "电话", "сургууль": "学校"}
    frames = [("{}д очно", "去{}"), ("{} хаана вэ", "{}在哪"), ("шинэ {} 25", "25新的{}")]
    pairs = [(mn.format(word), zh.format(other)) for mn, zh in frames for word, other in nouns.items()]
    words = Words.from_spellings(Counter(nouns.keys()))
    examples = slot_examples(
        pairs, (Language("mn", load_words=lambda: words), Language("zh")), 99, np.random.default_rng(0)
    )
    assert [("_".join(mn.texts), "_".join(zh.texts)) for mn, zh in examples[:8]] == [("_д очно", "去_")] * 4 + [
        ("_ хаана вэ", "_在哪")
    ] * 4
    for mongolian, chinese in examples[8:]:
        assert "25" not in "".join(mongolian.texts + chinese.texts)
        assert mongolian.slots == chinese.slots[::-1]
    assert len(examples) == 12
