"""The fast search against fairseq's own, on untrained networks, whose choices are far closer than a real one's."""

import pytest
import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator

from fairseq_xlm_mnzh.models.generator import FastGenerator, ProcessedSearch
from fairseq_xlm_mnzh.models.networks import TranslationModel
from fairseq_xlm_mnzh.search.step_processors import LengthLimits
from fairseq_xlm_mnzh.storage.model_record import TRANSLATOR, ModelRecord, StackRecord
from fairseq_xlm_mnzh.storage.shape import DropoutRates, StackShape
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, FIRST_SLOT, FIRST_TEXT_ID, PAD

VOCABULARY = 900
DICTIONARY = Dictionary()
for number in range(len(DICTIONARY), VOCABULARY):
    DICTIONARY.add_symbol(str(number))


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def translator(eagerness_to_end=5.0, **variant):
    shapes = {
        role: StackShape(VOCABULARY, 2, 2, width, 32, 4, **variant)
        for role, width in (("encoder", 24), ("decoder", 32))
    }
    record = ModelRecord(TRANSLATOR, ["a", "b"], {role: StackRecord(shape, "") for role, shape in shapes.items()})
    model = TranslationModel(record, DICTIONARY, DropoutRates())
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.2 * torch.randn_like(parameter)
        model.decoder.stack.output_bias[EOS] += eagerness_to_end
    return model.eval()


def sample(masked=True):
    lengths = torch.randint(0, 9, (12, 1))
    tokens = torch.randint(FIRST_TEXT_ID, VOCABULARY, (12, 9))
    tokens[:3, 0], tokens[0, 1] = FIRST_SLOT, FIRST_SLOT + 1
    tokens = tokens.masked_fill(torch.arange(9) == lengths, EOS).masked_fill(torch.arange(9) > lengths, PAD)
    allowed = torch.rand(VOCABULARY) < 0.8
    allowed[:FIRST_SLOT], allowed[FIRST_SLOT:FIRST_TEXT_ID], allowed[EOS] = False, True, True
    return {
        "net_input": {
            "src_tokens": tokens,
            "src_language": 0,
            "tgt_language": 1,
            "allowed": allowed if masked else None,
        }
    }


def generate(kind, models, batch, max_len_a=2, max_len_b=3, min_len=1, **options):
    longest = min(model.max_decoder_positions() for model in models) - 1
    search = ProcessedSearch(BeamSearch(DICTIONARY), models, LengthLimits(min_len, max_len_a, max_len_b, longest))
    search.start(batch["net_input"]["src_tokens"])
    limits = {"max_len_a": max_len_a, "max_len_b": max_len_b, "min_len": min_len}
    return kind(models, DICTIONARY, search_strategy=search, **limits, **options).generate(models, batch)


def assert_same(models, batch, **options):
    fast, stock = (generate(kind, models, batch, **options) for kind in (FastGenerator, SequenceGenerator))
    for ours, theirs in zip(fast, stock, strict=True):
        assert [h["tokens"].tolist() for h in ours] == [h["tokens"].tolist() for h in theirs]
        for key in ("score", "positional_scores"):
            torch.testing.assert_close([h[key] for h in ours], [h[key] for h in theirs], atol=1e-3, rtol=1e-4)
    return [len(hypotheses[0]["tokens"]) for hypotheses in fast]


@pytest.mark.parametrize("variant", [{}, {"norm": "post"}, {"positions": "absolute", "embedding_norm": True}])
@pytest.mark.parametrize("beam", [1, 2, 5])
def test_every_hypothesis_and_score_is_fairseqs(variant, beam):
    assert len(set(assert_same([translator(**variant)], sample(), beam_size=beam))) > 2


@pytest.mark.parametrize(
    "options", [{"len_penalty": 2}, {"normalize_scores": False}, {"min_len": 3}, {"min_len": 0}, {"beam_size": 20}]
)
def test_options_act_as_in_fairseq(options):
    assert_same([translator()], sample(), **{"beam_size": 3, **options})


def test_ensembles_and_the_whole_vocabulary():
    assert_same([translator(), translator(norm="post")], sample(masked=False), beam_size=4)


def test_a_memory_acts_as_in_fairseqs_search():
    model, earlier, batch = translator(), sample()["net_input"]["src_tokens"], sample()
    without = assert_same([model], batch, beam_size=3)
    _, memory = model.stacks.forward(earlier, earlier.flip(0), (0, 1), memory_length=6)
    batch["net_input"]["memories"] = {model.encoder.stack: memory}
    assert assert_same([model], batch, beam_size=3) != without


def test_long_output_outgrows_the_cache_and_stops_at_the_last_position():
    assert max(assert_same([translator(-50, max_positions=70)], sample(), beam_size=3, max_len_a=12)) == 70


def test_an_option_that_it_lacks_falls_back_and_says_so(caplog):
    assert_same([translator()], sample(), beam_size=3, temperature=2.0)
    assert "--temperature needs fairseq's own search" in caplog.text


def test_int8_is_close_and_leaves_the_model_alone():
    models, batch = [translator()], sample()
    before, rough, after = (generate(FastGenerator, models, batch, int8=int8) for int8 in (False, True, False))
    first = [torch.stack([found[0]["positional_scores"][0] for found in results]) for results in (before, rough, after)]
    assert torch.equal(first[0], first[2])
    assert 0 < (first[0] - first[1]).abs().median() < 0.1
