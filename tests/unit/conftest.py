import random

import pytest

import toy
from untidy import FRAGMENTS, learned_pipeline


@pytest.fixture(scope="session")
def pipeline():
    rng = random.Random(0)
    mongolian, chinese, _ = zip(*toy.sentences(300, seed=0), strict=True)
    untidy = ["".join(rng.choices(FRAGMENTS, k=8)) for _ in range(300)]
    return learned_pipeline({"mn": mongolian, "zh": chinese, "en": untidy})
