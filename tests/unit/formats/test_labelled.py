"""Reading files of labelled examples."""

import pytest

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats.labelled import labelled_sources
from fairseq_xlm_mnzh.formats.sources import ReadingOptions

ROWS = [
    ("天很蓝", "天是蓝的", "yes"),
    ("他来了", "他没来", "no"),
    ("雨停了", "还在下雨", "no"),
    ("灯亮着", "有光", "yes"),
]


@pytest.mark.parametrize(
    ("name", "columns", "header", "line"),
    [
        ("a.tsv", "zh", "", "{0}\t{1}\t{2}"),
        ("a.tsv", "zh", "", "{2}\t{0}\t{1}"),
        ("a.csv", "zh", "id;premise;hypo;label\n", "7;{0};{1};{2}"),
        ("a.tsv", "_,zh,zh,_,label", "", "注\t{0}\t{1}\t注\t{2}"),
        ("a.jsonl", "zh", "", '{{"label1": "no", "gold_label": "{2}", "sentence1": "{0}", "sentence2": "{1}"}}'),
        (
            "xnli.tsv",
            "zh",
            "language\tgold_label\tsentence1\tsentence2\tsentence1_tokenized\n",
            "en\tyes\tIt is.\tIt was.\tIt is .\nzh\t{2}\t{0}\t{1}\t{0}",
        ),
    ],
)
def test_labelled_files_are_read_in_their_usual_layouts(name, columns, header, line, tmp_path):
    (tmp_path / name).write_text(header + "".join(line.format(*row) + "\n" for row in ROWS))
    sources = labelled_sources(f"{columns}={tmp_path / name}", ReadingOptions(["mn", "zh"]))
    firsts, seconds = ([entry for entry in source.entries if not entry.fault] for source in sources)
    assert [(*one.texts, *two.texts, one.label) for one, two in zip(firsts, seconds, strict=True)] == ROWS


def test_a_tab_in_a_sentence_never_makes_a_label_of_its_rest(tmp_path):
    (tmp_path / "a.tsv").write_text("text\tlabel\n天\tsky\ta\n地\tb\n人\ta\n")
    _, first, *others = labelled_sources(f"zh={tmp_path / 'a.tsv'}", ReadingOptions(["zh"]))[0].entries
    assert (first.fault, [entry.label for entry in others]) == ("too many columns", ["b", "a"])


@pytest.mark.parametrize(
    ("content", "message"), [("天\t地\n人\t马\n", "not clear which columns"), ("text\tlabel\n天\ta\n地\t\n", "line 3")]
)
def test_an_unclear_labelled_file_is_refused(content, message, tmp_path):
    (tmp_path / "a.tsv").write_text(content)
    with pytest.raises(UserError, match=message):
        list(labelled_sources(f"zh={tmp_path / 'a.tsv'}", ReadingOptions(["zh"]))[0].entries)
