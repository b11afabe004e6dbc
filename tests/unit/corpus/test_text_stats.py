"""What the report says of the text as it was read."""

from fairseq_xlm_mnzh.corpus.text_stats import TextStats
from untidy import script


def test_what_is_in_doubt_is_reported_by_line():
    stats = TextStats("mn")
    for number, line in enumerate(["nom_un", "nom \ue004", "nom \u187c", "nom bar", "nom^un ger yin"], 1):
        stats.normalized(script(line), number)
    summary = stats.summary()
    assert [found["lines"] for found in summary["left_as_found"].values()] == [[2], [3], [4]]
    assert summary["conventions"] == {"space": 2, "nnbsp": 1, "mvs": 1}
    assert summary["repairs"] == {"suffixes after a plain space": 1, "suffixes attached by MVS": 1}
