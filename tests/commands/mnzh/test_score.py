"""mnzh score."""

import json
import sys

import lxml.html
import pytest

import toy
from running import refusal, run
from segmented_text import segmented_chinese

UNTIDY = [
    "ᠨᠣᠮ\u202fᠤᠨ ᠬᠠᠷ\u180eᠠ ᠥ\u180bᠭᠡ\u180f",
    "ᠨᠣᠮ 1\u202f000 c\u2581d",
    "ᠨᠣᠮ <unk> </s> #fairseq:",
]


def test_score_prints_what_sacrebleu_prints(tmp_path):
    references = toy.write_lines(tmp_path / "ref", ["今天天气很好，我们去公园。", "明天见"])
    hypotheses = toy.write_lines(tmp_path / "hyp", ["今天天气不错，我们去公园。", "明天再见"])
    ours = run("mnzh", "score", "--lang", "zh", "--ref", references, "--hyp", hypotheses).stdout
    theirs = run("sacrebleu", references, "-i", hypotheses, "-tok", "zh", "-m", "bleu", "chrf", "-w", 2, "-f", "text")
    assert ours.split() == theirs.stdout.split()
    assert "has 1 lines but" in refusal("mnzh", "score", "--lang", "zh", "--ref", references, stdin="明天见\n")


@pytest.mark.parametrize(
    ("language", "line", "fitting"),
    [("cn", "明天见", "zh"), ("mn", "明天见", "zh"), ("zh", "маргааш уулзъя", "mn"), ("mo", UNTIDY[0], "mn")],
)
def test_a_language_that_does_not_fit_the_references_is_not_scored(tmp_path, language, line, fitting):
    references = toy.write_lines(tmp_path / "ref", [line, "OK", line])
    message = refusal("mnzh", "score", "--lang", language, "--ref", references, "--hyp", references)
    assert message.endswith(f"Give --lang {fitting}.\n")


def test_a_doubtful_language_or_a_translation_in_another_script_gets_a_warning(tmp_path):
    references = toy.write_lines(tmp_path / "ref", ["өнөөдөр цаг агаар сайхан байна"])
    command = ["mnzh", "score", "--ref", references, "--lang"]
    assert "looks like Mongolian" in run(*command, "mon", "--hyp", references).stderr
    assert "the script of standard input is Han" in run(*command, "mn", stdin="今天天气很好\n").stderr
    assert run(*command, "mn_Cyrl", "--hyp", references).stderr == ""
    assert "Only one of" in refusal("mnzh", "score", "--lang", "mn", "--ref", "-", stdin="сайн\n")


def test_scoring_starts_without_torch(tmp_path):
    references = toy.write_lines(tmp_path / "ref", ["a b c d"])
    script = "import sys; from fairseq_xlm_mnzh.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    modules = run(sys.executable, "-c", script, "score", "--lang", "en", "--ref", references, stdin="a b c d\n")
    assert "sacrebleu" in modules.stdout.split()
    assert "torch" not in modules.stdout.split()


def test_score_takes_several_references_and_compares_two_systems(tmp_path):
    lines = [line.replace(" ", "") for line in segmented_chinese(60)]
    cut = [line[: -2 - number % 5] for number, line in enumerate(lines)]  # unevenly, or every sample scores alike
    names = {"first": lines[::-1], "second": lines, "baseline": cut, "short": lines[1:]}
    for name, content in names.items():
        toy.write_lines(tmp_path / name, content)
    command = ["mnzh", "score", "--lang", "zh", "--ref", "first", "second", "--hyp", "second", "--ccmt", "--baseline"]
    scores = json.loads(run(*command, "baseline", "--json", cwd=tmp_path).stdout)
    for name in ("bleu", "chrf", "bleu5_sbp"):
        assert scores[name]["baseline"] < 90 < 99.9 < scores[name]["score"]
        assert scores[name]["p_value"] < 0.01
        assert "nrefs:2" in scores[name]["signature"]
    weaker = json.loads(run(*command[:-1], "--hyp", "baseline", "--intervals", "--json", cwd=tmp_path).stdout)["bleu"]
    assert 0 < weaker["interval"] == scores["bleu"]["baseline_interval"] < 10
    assert "short has 59 lines but first has 60" in refusal(*command, "short", cwd=tmp_path)


def test_score_pairs_segments_by_id(tmp_path):
    segs = ['<seg id="1">今天天气很好</seg>', '<seg id="2">我们去公园吧</seg>']
    reference = toy.write_lines(tmp_path / "ref.xml", ["<refset>", *segs, "</refset>"])
    output = toy.write_lines(tmp_path / "hyp.xml", ["<tstset>", *segs[::-1], "</tstset>"])
    scores = json.loads(run("mnzh", "score", "--lang", "zh", "--ref", reference, "--hyp", output, "--json").stdout)
    assert scores["chrf"]["score"] == 100


def test_a_page_sets_two_systems_side_by_side_with_the_largest_differences_first(tmp_path):
    files = {
        "--ref": ["今天天气很好", "明天见", "谢谢你", "再见"],
        "--hyp": ["今天天气不好", "明天见", "<script>a</script>", "再见"],
        "--baseline": ["今天天气很好", "明天再见", "谢谢你", "再见"],
        "--src": ["нэг", "хоёр", "гурав", "дөрөв"],
    }
    options = [word for flag, lines in files.items() for word in (flag, toy.write_lines(tmp_path / flag[2:], lines))]
    run("mnzh", "score", "--lang", "zh", *options, "--page", tmp_path / "page.html")
    page = lxml.html.fromstring((tmp_path / "page.html").read_bytes())
    rows = [[cell.text_content() for cell in row] for row in page.xpath("//tbody/tr")]
    assert [(row[0], row[2]) for row in rows] == [("3", "гурав"), ("1", "нэг"), ("2", "хоёр")]
    assert float(rows[0][1]) < float(rows[1][1]) < -float(rows[2][1]) < 0
    assert rows[0][1] == "-100.0" and "<script>" in rows[0][4] and not page.xpath("//script")
    assert page.xpath("//tbody/tr[2]//mark/text()") == ["不", "很"]
    assert "input" in refusal("mnzh", "score", "--lang", "zh", *options, "--page", tmp_path / "src")
    assert "--baseline" in refusal("mnzh", "score", "--lang", "zh", *options[:4], "--page", tmp_path / "other.html")
