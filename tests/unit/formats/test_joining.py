"""Pairs from a file for each language."""

import gzip

import pytest

import toy
from corpus_files import (
    PAIRS,
    po,
    read,
    segs,
    write,
    xliff_1,
)
from exchange_files import versions_in
from fairseq_xlm_mnzh.errors import UserError


def test_a_ccmt_test_set_is_joined_and_gives_all_its_references(tmp_path):
    mongolian, chinese = zip(*PAIRS, strict=True)  # with a bare & and <, as in SGML
    write(tmp_path / "src.xml", f'<srcset srclang="mn">\n<DOC docid="news"><p>\n{segs(mongolian)}</p></DOC></srcset>')
    documents = [
        f'<DOC docid="news" site="{site}">{segs(lines)}</DOC>' for site, lines in enumerate([chinese, "一二三四五"])
    ]
    write(tmp_path / "ref.xml", f'<?xml version="1.0"?><refset trglang="zh">{"".join(documents)}</refset>')
    source, entries = read(f"zh={tmp_path / 'ref.xml'},mn={tmp_path / 'src.xml'}")
    assert [(entry.document, entry.texts) for entry in entries] == [("news", pair) for pair in PAIRS]
    assert source.notes == {"references after the first, not read": 1}
    assert versions_in(str(tmp_path / "ref.xml")) == [list(chinese), list("一二三四五")]


@pytest.mark.parametrize("convert", [po, xliff_1])
def test_two_catalogues_are_joined_by_message(tmp_path, convert):
    write(tmp_path / "a", convert([("Нээх", "Open"), ("Ганц", "Alone"), ("Хаах", "Close it")]))
    write(tmp_path / "b", convert([("关闭", "Close it"), ("打开", "Open")]))
    source, entries = read(f"mn={tmp_path / 'a'},zh={tmp_path / 'b'}")
    assert [entry.texts for entry in entries] == [["Нээх", "打开"], ["Хаах", "关闭"]]
    assert source.notes["messages that are repeated or not in every file, not read"] == 1


def test_line_aligned_files_must_match_but_for_blank_lines_at_the_end(tmp_path):
    toy.write_lines(tmp_path / "c.mn", ["а\tб", "", "в"])
    write(tmp_path / "c.en.gz", gzip.compress(b"c\n\nd\n\n\n"))
    source, entries = read(tmp_path / "c", ["mn", "zh", "en"])
    assert (source.languages, [entry.texts for entry in entries]) == (("mn", "en"), [["а\tб", "c"], ["в", "d"]])
    toy.write_lines(tmp_path / "c.en", "cdefg")
    with pytest.raises(UserError, match=r"c\.mn has 3 lines but .*c\.en has 5 lines"):
        read(tmp_path / "c", ["mn", "en"])
