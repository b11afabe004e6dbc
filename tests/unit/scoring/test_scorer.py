"""Scores against sacrebleu and against slow references."""

import math
from collections import Counter

import numpy as np
import pytest
import sacrebleu

from fairseq_xlm_mnzh.scoring.scorer import Scorer
from untidy import script

REFERENCE = [script("ene nom_un saŋ_du ügei ger_bar yabun^a᠃"), script("ger_ün ejen_i üjebe uu?")]


def values(hypotheses, *references, language="mn", **options):
    return {name: round(s.value, 4) for name, s in Scorer(language, **options).score(hypotheses, *references).items()}


@pytest.mark.parametrize(("language", "tokenizer"), [("zh", "zh"), ("zh-CN", "zh"), ("mn_Cyrl", "intl"), ("en", "13a")])
def test_scores_equal_sacrebleus_and_can_be_summed_over_batches(language, tokenizer):
    references = ["今天天气很好，我们去公园。", "Сайн байна уу, найз минь«та»?", "a b c d e f"]
    hypotheses = ["今天天气不错，我们去公园。", "Сайн байна уу, найз «та»!", "a b c d x"]
    expected = {
        "bleu": sacrebleu.corpus_bleu(hypotheses, [references], tokenize=tokenizer).score,
        "chrf": sacrebleu.corpus_chrf(hypotheses, [references]).score,
    }
    scorer = Scorer(language)
    for name, score in scorer.score(hypotheses, references).items():
        parts = [scorer.statistics(name, hypotheses[part], references[part]) for part in (slice(1), slice(1, 3))]
        assert score.value == expected[name] == scorer.from_statistics(name, np.sum(parts, axis=0).tolist())


def test_the_convention_costs_nothing_but_connector_accuracy_sees_a_space():
    by_mvs = [script("ene nom^u¹n saŋ^d¹u ügei ger^bar yabun^a ᠃"), script("ger^ü¹n ejen^i¹ üjebe uu︖")]
    perfect = {"bleu": 100, "chrf": 100, "bleu_spelling_blind": 100, "connector_accuracy": 100}
    assert values(by_mvs, REFERENCE) == values(REFERENCE, by_mvs) == perfect
    by_space = [REFERENCE[0].replace("\u202f", " "), REFERENCE[1]]
    assert values(by_space, REFERENCE) == perfect | {"connector_accuracy": 40}


def test_only_the_blind_score_forgives_look_alike_letters():
    scores = values([line.replace(script("ügei"), script("öhey")) for line in REFERENCE], REFERENCE)
    assert scores["bleu"] < 80
    assert scores["bleu_spelling_blind"] == 100
    assert (
        values([line.replace(script("ügei"), script("mori")) for line in REFERENCE], REFERENCE)["bleu_spelling_blind"]
        < 80
    )


def test_ccmts_bleu_equals_its_formula_and_a_long_sentence_cannot_pay_for_a_short_one():
    hypotheses = ["今天天气很好我们一起去公园玩吧好不好啊", "明天早上八点"]
    references = [
        ["今天天气很好我们去公园", "明天早上八点在学校见面"],
        ["今天的天气很好我们一起去公园", "我们明天早上八点见"],
    ]

    def grams(text, n):
        return Counter(text[i : i + n] for i in range(len(text) - n + 1))

    rows = list(zip(hypotheses, *references, strict=True))
    precisions = [
        sum((grams(h, n) & (grams(a, n) | grams(b, n))).total() for h, a, b in rows)
        / sum(len(h) - n + 1 for h in hypotheses)
        for n in range(1, 6)
    ]
    closest = [14, 9]
    penalty = math.exp(1 - sum(closest) / sum(map(min, closest, map(len, hypotheses))))
    scores = values(hypotheses, *references, language="zh", ccmt=True)
    assert scores["bleu5_sbp"] == pytest.approx(100 * penalty * math.prod(precisions) ** 0.2, abs=1e-3)
    assert penalty < 0.9 < sacrebleu.corpus_bleu(hypotheses, references, tokenize="zh").bp
    assert scores["bleu"] == round(sacrebleu.corpus_bleu(hypotheses, references, tokenize="zh").score, 4)


def test_the_bootstrap_tells_a_real_gain_from_none():
    references = [f"第{number}个句子写在这里了" for number in range(100)]
    worse = [line[:-3] + "别处" if number % 2 else line for number, line in enumerate(references)]
    as_bad = [worse[1].replace("1", "0"), references[1], *worse[2:-1], references[-1][:-1]]
    scorer = Scorer("zh", ccmt=True)
    assert all(found.p_value < 0.01 for found in scorer.compare(references, worse, references).values())
    assert all(found.p_value > 0.05 for found in scorer.compare(as_bad, worse, references).values())
    assert scorer.compare(worse, worse, references)["bleu"].p_value == 1
