"""fairseq's from_pretrained gives what Translator gives."""

from argparse import Namespace

import pytest
from fairseq import hub_utils, utils
from fairseq.models.transformer import TransformerModel

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.inference.loading import SHIPPED


@pytest.fixture(scope="module")
def hub(corpus, translator):
    return TransformerModel.from_pretrained(str(translator.folder), "checkpoint_best.pt", str(corpus.bin))


def test_a_model_folder_translates_as_translator_does(tmp_path):
    (tmp_path / "names.tsv").write_text("mn\tzh\nЗавхан\t扎布汗\n")
    texts = ["хөгжим тоглуул", "", "гэрлээ унтраа. 07:30 цагт сэрээ.", "Завханд цаг агаар ямар байна", "打开灯"]
    hub = TransformerModel.from_pretrained(str(SHIPPED), glossary=tmp_path / "names.tsv")
    own = Translator.load(glossary=tmp_path / "names.tsv")
    found = hub.translate(texts)
    assert found == own.translate(texts)
    assert "音乐" in found[0] and "07:30" in found[2] and "扎布汗" in found[3]
    assert hub.translate(texts[3], beam=2, lenpen=0) == own.translate(texts[3], beam=2, length_penalty=0)
    assert hub.sample(texts[0]) == own.translate(texts[0], beam=1)
    with pytest.raises(UserError, match="load a checkpoint"):
        hub.sample(texts[0], sampling=True)


def test_a_checkpoint_translates_in_both_directions(corpus, translator, hub):
    texts = [text for row in corpus.train[:4] for text in row[:2]]
    assert hub.translate(texts) == Translator.load(translator.best, data=corpus.bin).translate(texts)
    assert hub.translate(texts[0]) == texts[1]


def test_fairseqs_own_search_and_ensembles_read_raw_text(corpus, translator, hub):
    source, reference, _ = corpus.train[0]
    assert hub.sample(source, sampling=True, sampling_topk=1) == reference
    hypotheses = hub.generate(hub.encode(reference), beam=3)
    assert (len(hypotheses), hub.decode(hypotheses[0]["tokens"])) == (3, source)
    both = TransformerModel.from_pretrained(str(translator.folder), "checkpoint_best.pt:checkpoint_last.pt", "../bin")
    assert both.translate([source, reference]) == [reference, source]


def test_an_interface_that_is_built_by_hand_translates_too(corpus, translator):
    utils.import_user_module(Namespace(user_dir="fairseq_xlm_mnzh"))
    parts = hub_utils.from_pretrained(str(translator.folder), "checkpoint_best.pt", str(corpus.bin))
    hub = hub_utils.GeneratorHubInterface(parts["args"], parts["task"], parts["models"])
    assert hub.translate(corpus.train[0][0]) == corpus.train[0][1]


def test_it_scores_pairs_as_translator_does(corpus, hub):
    (source, reference, _), (_, wrong, _) = corpus.train[:2]
    found = hub.score([source, source], [reference, wrong])
    expected = hub.translator.score([source, source], [reference, wrong])
    assert [one["score"].item() for one in found] == pytest.approx([one.score for one in expected])
    assert found[0]["score"] > found[1]["score"] == pytest.approx(found[1]["positional_scores"].mean().item())
    assert hub.decode(hub.score(source, wrong)["tokens"]) == wrong
    with pytest.raises(UserError, match="The option beam has no use in scoring"):
        hub.score(source, reference, beam=2)


def test_what_it_cannot_do_gets_a_message(corpus, hub, tlm):
    with pytest.raises(UserError, match="--score-reference"):
        hub.score("a")
    with pytest.raises(UserError, match="The option beams"):
        hub.translate("a", beams=2)
    with pytest.raises(UserError, match="is a masked LM"):
        TransformerModel.from_pretrained(str(tlm.folder), data_name_or_path=str(corpus.bin)).translate("a")


@pytest.mark.parametrize("penalty", [1000, float("nan"), float("-inf"), "1"])
def test_an_absurd_length_penalty_is_refused(hub, penalty):
    with pytest.raises(UserError, match="from -10 to 10"):
        hub.translator.translate("a", length_penalty=penalty)
