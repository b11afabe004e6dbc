"""Reading sentences from fairseq's memory-mapped files."""

import pickle

import pytest

from batching import numbered_sentences, stored_sentences
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.token_files import TokenStore
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS


def test_a_store_joins_corpora_and_is_sent_to_workers_by_path(tmp_path):
    store = stored_sentences(tmp_path)
    sent = pickle.dumps(store)
    received = pickle.loads(sent)
    assert [received[row].tolist() for row in range(100)] == numbered_sentences(100)
    assert len(sent) < store.token_count
    assert store.span(-2, 4).tolist() == [numbered_sentences(100)[-1][-2], EOS, 100, EOS]


def test_a_cut_file_is_named(tmp_path):
    stored_sentences(tmp_path)
    (tmp_path / "c.bin").write_bytes((tmp_path / "a.bin").read_bytes()[:-2])
    (tmp_path / "c.idx").write_bytes((tmp_path / "a.idx").read_bytes())
    with pytest.raises(UserError, match=r"c\.bin .* cut short"):
        TokenStore([tmp_path / "c.bin"])
