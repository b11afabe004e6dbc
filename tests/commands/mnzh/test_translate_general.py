"""The general model, which comes with the package and reads through LaBSE. The sentences are model-written."""

import json

import pytest

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.locations import PACKAGED
from running import COLD, REPOSITORY, refusal, run

MEANINGS = {
    "Эмнэлэг хаана байдаг вэ?": ["医院", "哪"],
    "Эрдэмтэд 2019 онд шинэ гараг нээжээ.": ["科学家", "2019", "行星"],  # it gets the verb wrong, as its card says
    "Засгийн газар татварыг бууруулахаар шийдсэн.": ["政府", "税", "决定"],
    "我的哥哥在大学工作。": ["ах", "их сургуул", "ажил"],
}


@pytest.fixture(scope="module")
def general():
    try:
        return Translator.load("general")
    except UserError as error:
        pytest.skip(str(error))


def test_it_translates_ordinary_sentences_both_ways_with_confidence(general):
    *found, nonsense = general.translate_in_detail([*MEANINGS, "Жфщ цукен гшщз фыва пролд ячсм."])
    for translation, words in zip(found, MEANINGS.values(), strict=True):
        assert all(word in translation.text.lower() for word in words), translation.text
        assert translation.confidence > nonsense.confidence
    assert nonsense.warning and "--model general" not in nonsense.warning


def test_the_command_reads_traditional_script_and_a_glossary(general, tmp_path):
    glossary = toy.write_pairs(tmp_path / "names.tsv", [("Тэмүүлэн", "特木伦")])
    text = "ᠪᠢ ᠨᠣᠮ ᠤᠩᠰᠢᠵᠤ ᠪᠠᠶᠢᠨ᠎ᠠ᠃\nТэмүүлэнгийн ээж эмч.\n"
    result = run("mnzh", "translate", "--model", "general", "--glossary", glossary, "--json", stdin=text)
    book, mother = (json.loads(line)["text"] for line in result.stdout.splitlines())
    assert "书" in book and "特木伦" in mother and "医生" in mother


def test_its_encoder_scores_pairs_by_default(general, tmp_path):
    rows = [("Өчигдөр бороо орсон.", "昨天下雨了。"), ("Миний ээж эмч.", "我妈妈是医生。")]
    mongolian = toy.write_lines(tmp_path / "mn.txt", ["Галт тэрэг хоцорлоо.", *(row[0] for row in rows)])
    chinese = toy.write_lines(tmp_path / "zh.txt", [*(row[1] for row in rows), "请把窗户关上。"])
    run("mnzh", "pair", f"mn={mongolian}", f"zh={chinese}", "--out", tmp_path / "p.tsv")
    assert [tuple(line.split("\t")[:2]) for line in (tmp_path / "p.tsv").read_text().splitlines()[1:]] == rows


def test_with_no_network_and_no_encoder_one_message_says_what_to_do(tmp_path):
    offline = {**COLD, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "MNZH_ENCODER": ""}
    message = refusal("mnzh", "translate", "--model", "general", stdin="你好", env=offline)
    assert "Unset HF_HUB_OFFLINE" in message and "set MNZH_ENCODER to a folder" in message


def test_the_small_model_names_it_when_in_doubt():
    (doubtful,) = Translator.load().translate_in_detail("Палеонтологичид Цэрдийн галавын чулуужсан араг яс илрүүлжээ.")
    assert "--model general" in doubtful.warning


def test_it_is_small_and_its_card_has_its_credits():
    assert sum(path.stat().st_size for path in PACKAGED["general"].iterdir()) < 25e6
    assert (REPOSITORY / "packaged_models/general-credits.md").read_text() in (
        PACKAGED["general"] / "README.md"
    ).read_text()
