"""Folders of another format, and files of another model, are explained."""

import json
import shutil

import numpy as np
import pytest

import toy
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.inference.loading import SHIPPED
from fairseq_xlm_mnzh.storage.prepared_folder import FORMAT_VERSION, PreparedFolder
from running import refusal
from store import STORED

ROWS = [row[:2] for row in toy.sentences(60, seed=0)]


def test_a_folder_of_a_later_format_or_the_wrong_level_is_explained(corpus, tmp_path):
    with pytest.raises(UserError, match="one level too high"):
        PreparedFolder(corpus.root)
    manifest = json.loads((corpus.bin / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps({**manifest, "version": FORMAT_VERSION + 1}))
    with pytest.raises(UserError, match="Upgrade fairseq_xlm_mnzh"):
        PreparedFolder(tmp_path)


@pytest.mark.parametrize("name", ["counts.npy", "words.mn.json"])
def test_another_models_file_in_a_model_folder_gets_one_message(tmp_path, name):
    shutil.copytree(STORED / "version-1/model", model := tmp_path / "model")
    shutil.copy(SHIPPED / name, model)
    assert refusal("mnzh", "translate", "--model", model, stdin=ROWS[0][0]).startswith(str(model / name))


def test_files_that_fit_by_their_shape_are_still_refused_in_a_prepared_folder(three_languages, tmp_path):
    folder = shutil.copytree(three_languages, tmp_path / "bin")
    np.save(folder / "counts.npy", np.load(folder / "counts.npy") + 1)
    with pytest.raises(UserError, match=r"counts.npy is not the one"):
        PreparedFolder(folder).counts()
    for content in ((STORED / "version-1/bin/words.mn.json").read_bytes(), b"[]"):
        (folder / "words.mn_Mong.json").write_bytes(content)
        with pytest.raises(UserError, match=r"words.mn_Mong.json (is not the one|cannot be read)"):
            PreparedFolder(folder).pipeline.encode(ROWS[0][0], "mn_Mong", as_source=True)
