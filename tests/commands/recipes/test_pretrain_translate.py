"""The shell recipes, and the demo's corpus."""

import pickle
import sys
from zipfile import ZipFile

import polib

import toy
from running import MICRO, REPOSITORY, refusal, run
from serving import browser_page

RECIPE = REPOSITORY / "recipes/pretrain_translate.sh"


def test_the_recipe_runs_skips_what_is_finished_and_resumes_the_rest(corpus, tmp_path):
    out = tmp_path / "a run; $HOME"
    narrow = " ".join(MICRO[2:]) + " --dropout 0 --lr 4e-3 --warmup-updates 50 --max-tokens 600"
    command = [RECIPE, "--langs", "mn,zh", *corpus.options, "--vocab-size", 385, "--out", out, "--from", "mn"]
    command += [*MICRO[:2], "--lm-updates", 20, "--lm-args", f"{narrow} --tokens-per-sample 32"]
    command += ["--mt-updates", 400, "--mt-args", narrow]

    first = run(*command)
    assert [line.split()[1] for line in first.stderr.split("\n") if line.startswith("+ fairseq-")] == [
        *("fairseq-preprocess", "fairseq-train", "fairseq-train"),
        *("fairseq-validate", "fairseq-validate", "fairseq-generate"),
    ]
    results = out / "test/mn-zh"
    assert (results / "reference.txt").read_text().splitlines() == [row[1] for row in corpus.test]
    score = (results / "score.txt").read_text()
    assert float(score.split(" = ")[1].split()[0]) > 70
    assert score in first.stdout

    assert "\n+ " not in "\n" + run(*command).stderr
    assert "was made from other options or inputs" in refusal(*command, "--seed", 2)

    (out / "mt/finished").unlink()  # as a kill would have left it
    assert "mt was started with other options" in refusal(*command, "--mt-args", "--lr 1")
    (out / "mt/model.pt").write_text("stale")
    (results / "finished").unlink()
    resumed = run(*command)
    assert (results / "score.txt").read_text() == score
    assert "+ fairseq-generate" in resumed.stderr
    assert "tlm is finished: skipped" in resumed.stderr
    assert "is not read, since training goes on from" in resumed.stdout

    (results / "translation.txt").write_text("<script>alert(1)</script>\n" * 100)
    run("mnzh", "report", out)
    with browser_page() as page:
        page.goto((out / "report.html").as_uri())
        text = page.locator("body").inner_text()
        assert page.locator("img, svg").count() > 3
    assert all(part in text for part in ("3,000 train", score.splitlines()[0], "<script>alert(1)", corpus.test[0][1]))


def test_the_recipe_trains_on_several_devices(corpus, tmp_path):
    command = [RECIPE, "--langs", "mn,zh", "--out", tmp_path / "run", "--to", "zh", "--devices", 2]
    command += ["--train", toy.write_pairs(tmp_path / "pairs.tsv", corpus.train[:200])]
    run(*command, "--encoder", "none", "--decoder", "none", "--mt-updates", 2, "--mt-args", " ".join(MICRO))
    assert "training on 2 devices" in (tmp_path / "run/mt/train.log").read_text()


def test_the_recipe_explains_bad_options(corpus, tmp_path):
    command = [RECIPE, "--langs", "mn,zh", "--out", tmp_path]
    assert "take tlm, mlm, clm or none" in refusal(*command, *corpus.options, "--encoder", "bert")
    assert "absent.tsv: there is no such file" in refusal(*command, "--train", "absent.tsv")


class Planted:
    def __reduce__(self):
        return print, ("code in the wheel ran",)


def catalogue(messages):
    entries = polib.POFile()
    entries.extend(polib.POEntry(msgid=key, msgstr=text) for key, text in messages.items())
    return str(entries)


def test_the_demo_corpus_joins_catalogues_and_names_and_runs_none_of_their_code(tmp_path):
    with ZipFile(tmp_path / "a.whl", "w") as wheel:
        mongolian = {"Save": "Хадгал", "Open\nfile": "Файл\nнээх", "OK": "OK", "Alone": "Ганц"}
        wheel.writestr("app/locale/mn/LC_MESSAGES/app.po", catalogue(mongolian))
        chinese = {"Open\nfile": "打开文件", "Save": "保存", "OK": "确定"}
        wheel.writestr("app/locale/zh_Hans/LC_MESSAGES/app.po", catalogue(chinese))
        for code, name in (("mn", "Япон"), ("zh", "日本")):
            names = {"territories": {"JP": name}, "languages": {}, "scripts": {}, "currency_names": {}}
            wheel.writestr(f"babel/locale-data/{code}.dat", pickle.dumps({**names, "rule": Planted()}))
    output = run(sys.executable, REPOSITORY / "recipes/steps/demo_corpus.py", tmp_path, tmp_path).stdout
    assert (tmp_path / "messages.tsv").read_text() == "Хадгал\t保存\nФайл нээх\t打开文件\n"
    assert (tmp_path / "names.tsv").read_text() == "Япон\t日本\n"
    assert "1 untranslated" in output
    assert "code in the wheel ran" not in output
