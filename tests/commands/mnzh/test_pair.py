"""mnzh pair, and what mnzh prepare does about false pairs, with a made-up encoder or a dictionary."""

import json
import random

import docx
import pytest

import toy
import toy_encoder
from fairseq_xlm_mnzh import convert
from gpu import any_gpu
from running import REPOSITORY, refusal, run
from serving import browser_page
from toy_encoder import CHINESE, MONGOLIAN

WRITTEN = [
    line.split("\t")
    for line in (REPOSITORY / "packaged_models/model-written/everyday/errands.tsv").read_text().splitlines()
]
ROWS = [(f"{mongolian.capitalize()}.", f"{chinese}。") for mongolian, chinese in toy_encoder.sentences(400, seed=0)]


@pytest.fixture(scope="module")
def by_dictionary(tmp_path_factory):
    words = toy.write_pairs(tmp_path_factory.mktemp("words") / "words.tsv", zip(MONGOLIAN, CHINESE, strict=True))
    return ["--scorer", "none", "--dictionary", words]


@pytest.fixture(scope="module")
def by_encoder(tmp_path_factory):
    return ["--scorer", toy_encoder.write_encoder(tmp_path_factory.mktemp("encoder"))]


def paired(folder, mongolian, chinese, *options, **settings):
    result = run("mnzh", "pair", f"zh={chinese}", f"mn={mongolian}", "--out", folder / "p.tsv", *options, **settings)
    header, *rows = (line.split("\t") for line in (folder / "p.tsv").read_text().splitlines())
    assert header[:4] == ["mn", "zh", "score", "document"]
    return rows, result.stdout + result.stderr


def test_two_documents_of_different_formats_give_pairs_with_gaps_and_joins(tmp_path, by_dictionary):
    mongolian, chinese = map(list, zip(*ROWS[:30], strict=True))
    chinese[10:12] = [chinese[10].replace("。", "，") + chinese[11]]
    document = docx.Document()
    for start in range(0, 30, 5):
        document.add_paragraph(" ".join(own for own in mongolian[start : start + 5] if own != ROWS[20][0]))
    document.save(tmp_path / "a.docx")
    (tmp_path / "a.html").write_text(f"<h1>Annual report</h1><p>{''.join(chinese[:3] + chinese[4:])}<p>")
    rows, output = paired(tmp_path, tmp_path / "a.docx", tmp_path / "a.html", *by_dictionary)
    joined = (f"{ROWS[10][0]} {ROWS[11][0]}", chinese[10])
    assert [tuple(row[:2]) for row in rows] == [*ROWS[:3], *ROWS[4:10], joined, *ROWS[12:20], *ROWS[21:30]]
    assert {row[3] for row in rows} == {"a.docx"} and min(float(row[2]) for row in rows) > 0.5
    assert "mn sentences in pairs: 28 of 29" in output and "sentences with no zh, left out: 1" in output


@pytest.mark.real_gpu
def test_folders_are_matched_by_content_and_prepare_reads_the_result(tmp_path, by_encoder):
    for column, (folder, names) in enumerate({"mn": "абвгд", "zh": "戊丁丙乙"}.items()):
        (tmp_path / folder).mkdir()
        for number, name in enumerate(names):
            toy.write_lines(tmp_path / folder / f"{name}.txt", [row[column] for row in ROWS[number::5]])
    (tmp_path / "mn/scan.pdf").write_bytes(b"%PDF-")
    rows, output = paired(tmp_path, tmp_path / "mn", tmp_path / "zh", *by_encoder, "--device", "cuda", env=any_gpu())
    assert len({tuple(row[:2]) for row in rows} & set(ROWS)) > 0.97 * max(320, len(rows))
    assert "mn documents with no partner: 1 of 5 (д.txt)" in output and "*.pdf" in output
    run("mnzh", "prepare", "--langs", "mn,zh", "--train", tmp_path / "p.tsv", "--out", tmp_path / "data")
    assert json.loads((tmp_path / "data/report.json").read_text())["corpora"][0]["documents"] == 4


def test_traditional_script_is_paired_by_the_shipped_model_and_stays_as_it_was(tmp_path):
    rows = [("Маргааш цаг агаар ямар байх вэ?", "明天天气怎么样？"), ("Хөгжим тоглуул.", "播放音樂。")]
    rows += [("Гэрлийг унтраа.", "关灯。"), ("Өглөө долоон цагт сэрүүлэг тавь.", "设置早上七点的闹钟。")]
    traditional = [convert(row[0], "mn_Mong") for row in rows]
    sides = (
        toy.write_lines(tmp_path / "mn", traditional),
        toy.write_lines(tmp_path / "zh", [row[1] for row in rows[1:]]),
    )
    found, _ = paired(tmp_path, *sides, "--scorer", "shipped")
    assert [row[:2] for row in found] == [[own, row[1]] for own, row in zip(traditional, rows, strict=True)][1:]


def test_mining_finds_pairs_in_any_order(tmp_path):
    rng, letters = random.Random(0), "бвгджзлмн"
    words = {f"{a}а{b}": chr(0x5200 + 9 * i + j) for i, a in enumerate(letters) for j, b in enumerate(letters)}
    sentences = [rng.sample(sorted(words), 9) for _ in range(100)]
    rows = [(" ".join(own), "".join(map(words.get, own))) for own in sentences]
    mongolian = toy.write_lines(tmp_path / "mn.txt", [row[0] for row in rows[:60] * 2])
    chinese = toy.write_lines(tmp_path / "zh.txt", sorted(row[1] for row in rows[40:]))
    options = ["--mine", "--scorer", "none", "--dictionary", toy.write_pairs(tmp_path / "words.tsv", words.items())]
    found, output = paired(tmp_path, mongolian, chinese, *options)
    assert [tuple(row[:2]) for row in found] == rows[40:60] and "repeated sentences, read once: 60" in output


def test_the_page_saves_a_review_and_text_stays_text(tmp_path):
    rows = [("=1+1 </script><b>гэж</b> бичив", "他写了=1+1"), ('"Сайн" гэв', "他说好"), ("Баяртай", "再见")]
    sides = (toy.write_lines(tmp_path / name, own) for name, own in zip("ab", zip(*rows, strict=True), strict=True))
    found, _ = paired(tmp_path, *sides, "--scorer", "none", "--format", "text")
    assert [row[0] for row in found] == [f" {rows[0][0]}", f" {rows[1][0]}", rows[2][0]]
    with browser_page() as page:
        page.goto((tmp_path / "p.review.html").as_uri())
        assert rows[0][0] in page.inner_text("table")
        page.get_by_label("keep").nth(1).uncheck()
        page.locator("tbody div").last.fill("+再会")
        with page.expect_download() as download:
            page.click("#save")
        saved = [line.split("\t") for line in download.value.path().read_text().splitlines()[1:]]
    assert saved == [found[0], [found[2][0], " +再会", *found[2][2:]]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mn=mn.txt mn=zh.txt", "one Mongolian side and one Chinese"),
        ("mn=zh.txt zh=mn.txt", "zh.txt has no sentence in mn"),
        ("mn=mn.txt zh=absent", "neither a file nor a folder"),
        ("mn=mn.txt zh=zh.txt --out mn.txt", "mn.txt"),
        ("mn=mn.txt zh=zh.txt --out p.xlsx", "extension .tsv"),
        ("mn=mn.txt zh=zh.txt --dictionary mn.txt", "no use for --dictionary"),
        ("mn=mn.txt zh=zh.txt --scorer absent", "no such folder"),
        ("mn=mn.txt zh=zh.txt --scorer none --mine", "cannot mine"),
        ("mn=mn.txt zh=zh.txt --scorer none --least-score nan", "from 0 up to 1"),
        ("mn=mn.txt zh=zh.txt --scorer none --least-score 0.99", "Nothing in mn.txt"),
    ],
)
def test_bad_input_is_explained_and_an_earlier_table_stays(tmp_path, arguments, message):
    for name, text in {"mn.txt": ROWS[0][0], "zh.txt": ROWS[0][1], "p.tsv": "earlier"}.items():
        (tmp_path / name).write_text(text)
    assert message in refusal("mnzh", "pair", "--out", "p.tsv", *arguments.split(), cwd=tmp_path)
    assert (tmp_path / "p.tsv").read_text() == "earlier" and (tmp_path / "mn.txt").read_text() == ROWS[0][0]


def test_prepare_drops_and_counts_the_unlike(tmp_path, by_encoder):
    rows = [(own[0], ROWS[number - 5][1] if number % 5 == 0 else own[1]) for number, own in enumerate(ROWS)]
    command = ["mnzh", "prepare", "--langs", "mn,zh", "--train", toy.write_pairs(tmp_path / "a.tsv", rows)]
    output = run(*command, *by_encoder, "--out", tmp_path / "data").stdout
    dropped = [line.split("\t") for line in (tmp_path / "data/dropped.tsv").read_text().splitlines()]
    is_false = [int(row[1].lstrip("'")) % 5 == 1 for row in dropped if row[2] == "unlike"]
    assert is_false.count(True) >= 0.9 * 80 and is_false.count(False) <= 0.05 * 320
    assert f"the sides are unlike ({len(is_false)})" in output and "barely kept, line" in output
    scores = json.loads((tmp_path / "data/report.json").read_text())["corpora"][0]["pair_scores"]
    assert sum(scores["counts_by_tenths"]) == 400 and sum(scores["counts_by_tenths"][:4]) == len(is_false)
    assert "Give --scorer" in refusal(*command, "--least-score", 0.5, "--out", tmp_path / "data")


def test_prepare_names_a_slip_with_no_model(tmp_path):
    mongolian, chinese = zip(*WRITTEN, strict=True)
    file = toy.write_pairs(tmp_path / "a.tsv", zip(mongolian, chinese[:300] + chinese[301:], strict=False))
    output = run("mnzh", "prepare", "--langs", "mn,zh", "--train", file, "--out", tmp_path / "data").stdout
    (slip,) = json.loads((tmp_path / "data/report.json").read_text())["corpora"][0]["slips"]
    assert abs(slip["first_line"] - 301) <= 20
    assert f"a.tsv slips at about line {slip['first_line']}" in output and "1 row earlier" in output
