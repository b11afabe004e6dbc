"""Reading ratings of pairs of words."""

import pytest

import toy
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.muse.similarity import read_ratings


@pytest.mark.parametrize("row", ["{}\t{}\t{}", "{} {}  {}", "{};{};{}", '"{}","{}","{}"'])
def test_ratings_are_read_as_any_table_is(tmp_path, row):
    rows = [row.format(*cells) for cells in [("mn", "zh", "score"), ("ном", "书", "3,5"), ("ус", "山", "0,25")]]
    for lines in (rows, rows[1:], ["Word ratings", "", *rows]):
        path = toy.write_lines(tmp_path / "ratings.txt", lines)
        assert read_ratings(path, None) == [("ном", "书", 3.5), ("ус", "山", 0.25)]
    for rating in ("N/A", "nan"):
        with pytest.raises(UserError, match="line 2: give two words and their rating"):
            read_ratings(toy.write_lines(path, [rows[0], row.format("ус", "水", rating), *rows[1:]]), None)
