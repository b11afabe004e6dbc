"""Fixtures that several commands' tests share."""

from types import SimpleNamespace

import pytest

import toy
from running import run
from untidy import script


@pytest.fixture(scope="session")
def untidy(tmp_path_factory):
    """A GB18030 CSV file with a title, a header, Chinese first, documents, labels and bad rows."""
    root = tmp_path_factory.mktemp("untidy files")
    rows = [(mongolian.replace("\u202f", "\u180e"), chinese) for mongolian, chinese, _ in toy.sentences(60, seed=3)]
    rows += [
        rows[0],
        ("", "空"),
        ("OK", "OK"),
        (script("ügei nom^un"), "今天天气很好"),
        (script("ügei \ue004"), "我们"),
    ]
    rows += [(script("öhey ger"), "公園 學校")]
    lines = [f"{zh},d{number // 10},{mn},label{number}" for number, (mn, zh) in enumerate(rows)]
    (root / "a.csv").write_bytes("\r\n".join(["语料库", "中文,docid,蒙古文,label", *lines]).encode("gb18030"))
    test = toy.write_pairs(root / "test.tsv", [rows[5], (script("nom ︖"), "書, 嗎"), ("сайн", "")])
    toy.write_lines(root / "words.txt", ["天氣很 100000 n", "", "们公"])

    stems = [first + second for first in toy.WORDS_MN for second in toy.WORDS_MN]
    toy.write_lines(root / "raw.txt", [f"{stem} {stem}{toy.PLURAL_MN}" for stem in stems])
    trained = run("mnzh", "train-segmenter", "--lang", "mn", "--raw", root / "raw.txt", "--out", root / "a model")
    options = ["--segmenter", f"zh=jieba:{root / 'words.txt'}", f"mn=kytea:{root / 'a model'}"]
    options += ["--train", root / "a.csv", "--valid", test, "--test", test, "--out", root]
    output = run("mnzh", "prepare", "--langs", "mn,zh", *options).stdout
    for name in ("a model", "words.txt"):  # they are saved with the data
        (root / name).unlink()
    return SimpleNamespace(root=root, bin=root / "bin", rows=rows, output=output, trained=trained.stdout)
