"""Each packaged model keeps a floor of chrF on model-written validation pairs, a point below what it scores."""

import pytest
import sacrebleu

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from running import REPOSITORY

PAIRS = REPOSITORY / "packaged_models/model-written/everyday/held-out/valid.tsv"
FLOORS = {"shipped": {"zh": 31, "mn": 45}, "general": {"zh": 38, "mn": 53.7}}


@pytest.mark.parametrize("model", FLOORS)
def test_chrf_does_not_fall(model):
    try:
        translator = Translator.load(model)
    except UserError as error:
        pytest.skip(str(error))
    mongolian, chinese = zip(*(line.split("\t") for line in PAIRS.read_text().splitlines()[::3]), strict=True)
    scores = {
        target: sacrebleu.corpus_chrf(translator.translate(sources, target=target), [references]).score
        for target, sources, references in (("zh", mongolian, chinese), ("mn", chinese, mongolian))
    }
    assert all(scores[target] >= floor for target, floor in FLOORS[model].items()), scores
