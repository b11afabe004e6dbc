"""Chinese with spaces between its words."""

import random

WORDS = ["今天", "天气", "很好", "我们", "公园", "学校"]


def segmented_chinese(count):
    rng = random.Random(0)
    return [" ".join(rng.choices(WORDS, k=5)) for _ in range(count)]
