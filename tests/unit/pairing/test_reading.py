"""The sentences that mnzh pair reads from a document. The examples are model-written."""

from collections import Counter

from fairseq_xlm_mnzh.pairing.reading import SentenceReader


def test_headings_stay_apart_and_numbers_keep_their_values(tmp_path):
    page = "<h1>Цаг агаар</h1><h2>Хөгжим</h2><p>Энэ 10<sup>6</sup> тонн <del>500</del>400 төгрөг.<pre>ном</pre>"
    (path := tmp_path / "a.html").write_text(page)
    notes = Counter()
    (sentences,) = SentenceReader(None, None, notes).documents(path, [path], "mn")
    assert [one.text.split() for one in sentences] == [
        ["Цаг", "агаар"],
        ["Хөгжим"],
        ["Энэ", "10⁶", "тонн", "400", "төгрөг."],
    ]
    assert notes.total() == 2
