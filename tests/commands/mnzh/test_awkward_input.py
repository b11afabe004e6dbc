"""Mixed scripts, alternatives, shuffled ids and long runs, through the commands."""

import json

import numpy as np

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.formats.glossaries import saved_entries
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from running import run


def test_prepare_parts_the_scripts_and_a_glossarys_alternatives(tmp_path):
    rows = [(mongolian, chinese) for mongolian, chinese, _ in toy.sentences(30, seed=3)]
    rows += [(f"ном {number} байна", f"有{number}本书") for number in range(30)]
    pairs = toy.write_pairs(tmp_path / "a.tsv", rows)
    glossary = toy.write_pairs(tmp_path / "terms.tsv", [("хурал; уулзалт", "会议"), ("ᠬᠤᠷᠠᠯ", "会议")])
    out = tmp_path / "out"
    run("mnzh", "prepare", "--langs", "mn_Mong,mn_Cyrl,zh", "--train", pairs, "--glossary", glossary, "--out", out)
    traditional, cyrillic, *_ = json.loads((out / "report.json").read_text())["corpora"]
    assert (traditional["languages"], cyrillic["languages"]) == (["mn_Mong", "zh"], ["mn_Cyrl", "zh"])
    lines = np.concatenate([np.load(path) for path in (out / "bin/pairs-2").glob("*.rows.npy")])
    assert sorted(lines) == list(range(31, 61))
    folder = PreparedFolder(out / "bin")
    trained = (out / "text/glossary-2/train.mn_Cyrl").read_text().splitlines()
    assert list(map(folder.pipeline.from_pieces, trained)) == ["хурал", "уулзалт"]
    assert saved_entries(folder.glossaries(), "mn_Cyrl", "zh") == [("хурал", "会议"), ("уулзалт", "会议")]


def test_score_pairs_segments_by_id(tmp_path):
    segs = ['<seg id="1">今天天气很好</seg>', '<seg id="2">我们去公园吧</seg>']
    reference = toy.write_lines(tmp_path / "ref.xml", ["<refset>", *segs, "</refset>"])
    output = toy.write_lines(tmp_path / "hyp.xml", ["<tstset>", *segs[::-1], "</tstset>"])
    scores = json.loads(run("mnzh", "score", "--lang", "zh", "--ref", reference, "--hyp", output, "--json").stdout)
    assert scores["chrf"]["score"] == 100


def test_a_long_run_of_spaces_is_translated_in_linear_time():
    spaced, plain = Translator.load().translate(["гэрэл асаа." + " " * 300_000 + "баярлалаа", "гэрэл асаа. баярлалаа"])
    assert spaced == plain
