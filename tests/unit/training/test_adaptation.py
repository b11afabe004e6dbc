"""The table of scores before and after adapting a model."""

from fairseq_xlm_mnzh.training.adaptation import comparison_rows


def scores(direction, value):
    both = {"bleu": {"score": value}, "chrf": {"score": value + 1}}
    return {"origin": "a.tsv", "direction": direction, "sentences": 1200, "scores": both}


def test_the_table_marks_what_was_not_trained_is_worse_or_is_new():
    before = [scores("mn-zh", 10), scores("zh-mn", 8)]
    after = [scores("mn-zh", 30), scores("zh-mn", 2), scores("mn-en", 5)]
    assert comparison_rows(before, after, trained=["mn-zh", "mn-en"]) == [
        ["mn-zh", "10.0 → 30.0", "11.0 → 31.0", "a.tsv", "1,200", ""],
        ["zh-mn", "8.0 → 2.0", "9.0 → 3.0", "a.tsv", "1,200", "not trained, worse than before"],
        ["mn-en", "none → 5.0", "none → 6.0", "a.tsv", "1,200", "new to the model"],
    ]
