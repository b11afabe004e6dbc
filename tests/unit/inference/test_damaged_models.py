"""A damaged model folder is refused by the name of its damaged file."""

import shutil

import pytest

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.inference.loading import SHIPPED
from store import STORED, TERM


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
        Translator.load(folder).translate(TERM[0])
