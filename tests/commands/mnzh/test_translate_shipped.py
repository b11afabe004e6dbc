"""The model that comes with the package. The sentences are model-written."""

import shutil

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.inference.loading import SHIPPED
from fairseq_xlm_mnzh.storage.model_folder import CARD, WEIGHTS
from running import COLD, REPOSITORY, refusal, run

MEANINGS = {
    "маргааш цаг агаар ямар байх вэ": ["明天", "天气"],
    "гал тогооны гэрлийг унтраа": ["厨房", "灯"],
    "Нууц үгээ оруулна уу": ["输入", "密码"],
    "今天有什么新闻": ["өнөөд", "мэдээ"],
    "删除 %d 个文件": ["%d", "файл", "устга"],
}


def test_it_is_the_default_and_translates_both_ways(tmp_path):
    result = run("mnzh", "translate", stdin="\n".join([*MEANINGS, "ᠮᠣᠩᠭᠣᠯ ᠪᠢᠴᠢᠭ"]), cwd=tmp_path, env=COLD)
    *lines, _ = result.stdout.splitlines()
    assert lines == Translator.load().translate(MEANINGS)
    for line, words in zip(lines, MEANINGS.values(), strict=True):
        assert all(word in line.lower() for word in words), line
    assert "script" in result.stderr
    assert "without a checkpoint" in refusal("mnzh", "translate", "--data", tmp_path)


def test_a_broken_download_of_it_is_refused(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    with (folder / WEIGHTS).open("r+b") as weights:
        weights.seek(2_000_000)
        weights.write(bytes(512))
    assert f"{WEIGHTS} is cut short or damaged" in refusal("mnzh", "translate", "--model", folder, stdin="你好")


def test_it_is_small_and_its_card_has_its_limits_and_credits():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 15e6
    card = (SHIPPED / CARD).read_text()
    assert "not for news" in card
    assert (REPOSITORY / "packaged_models/shipped-credits.md").read_text() in card
