"""A damaged model folder is refused by the name of its damaged file."""

import json
import shutil

import numpy as np
import pytest

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.inference.loading import SHIPPED
from store import STORED


def second_half_zeroed(content):
    return content[: len(content) // 2].ljust(len(content), b"\0")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("weights.safetensors", lambda content: content[:5000], "cut short"),
        ("model.json", lambda content: content[:50], "is damaged"),
        ("model.json", lambda content: content.replace(b'"version": 2', b'"version": 99', 1), "Upgrade"),
        ("model.json", lambda content: content.replace(b'"layers": 2', b'"layers": 3'), "does not hold the weights"),
        ("subwords.model", lambda content: content[:99], "subwords.model"),
        ("counts.npy", lambda content: content[:200], "counts.npy is cut short or damaged"),
        ("weights.safetensors", second_half_zeroed, "weights.safetensors .* fails its checksum"),
        ("weights.safetensors", lambda content: content[:-1] + bytes([content[-1] ^ 1]), "fails its checksum"),
        ("words.mn.json", lambda content: content.replace(b"1", b"2"), "words.mn.json .* fails its checksum"),
        ("model.json", lambda content: content.replace(b'"checksums"', b'"sums"'), "model.json is damaged"),
    ],
)
def test_a_damaged_folder_is_explained(model_folder, name, change, message, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(UserError, match=message):
        Translator.load(folder)


@pytest.mark.parametrize("name", ["counts.npy", "subwords.model", "words.mn.json", "weights.safetensors"])
@pytest.mark.parametrize("folder", [STORED / "version-1/model", None], ids=["version-1", "new"])
def test_another_models_file_is_refused_by_name(model_folder, folder, name, tmp_path):
    folder = shutil.copytree(folder or model_folder, tmp_path / "model")
    shutil.copyfile(SHIPPED / name, folder / name)
    with pytest.raises(UserError, match=f"{name} .*Copy"):
        Translator.load(folder)


def test_a_real_folder_of_version_1_opens_unless_it_is_zeroed_or_has_other_counts_of_the_same_size(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_bytes())
    del manifest["checksums"]
    (folder / "model.json").write_text(json.dumps(manifest | {"version": 1}))
    assert "天气" in Translator.load(folder).translate("маргааш цаг агаар ямар байх вэ")

    (folder / "weights.safetensors").write_bytes(second_half_zeroed((SHIPPED / "weights.safetensors").read_bytes()))
    with pytest.raises(UserError, match=r"weights\.safetensors is damaged"):
        Translator.load(folder)
    np.save(folder / "counts.npy", np.roll(np.load(SHIPPED / "counts.npy"), 500, axis=1))
    with pytest.raises(UserError, match=r"counts\.npy belongs to another model"):
        Translator.load(folder)
