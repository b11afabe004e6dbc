"""Starting from a public encoder: real ones for their states, and a made-up small one for training."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.aligned.encoder_files import describe_encoder
from fairseq_xlm_mnzh.aligned.reader import PublicReader
from fairseq_xlm_mnzh.corpus.public_vocabulary import load_public
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.modules.tensors import padded
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, PAD
from running import QUICKLY, interactive, logged, output_lines, refusal, run, started, train, train_command

XLM_R = "hf:FacebookAI/xlm-roberta-base"
MINILM = "hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SENTENCES = [  # model-written
    ("Маргааш цаг агаар ямар байх вэ?", "明天天气怎么样？"),
    ("Өрөөний гэрлийг унтраа, дараа нь 7 цагт сэрээ.", "关掉房间的灯，然后7点叫醒我。"),
    ("Wi-Fi сүлжээнд холбогдож байна", "正在连接Wi-Fi网络"),
]


def encoded(folder, texts, language):
    return padded([torch.tensor([*folder.pipeline.encode(text, language, True), EOS]).numpy() for text in texts])


def from_hub(kind, name):
    try:
        return load_public(kind, name), load_public("AutoTokenizer", name)
    except UserError as error:
        pytest.skip(str(error))


def started_from(name, task, tmp_path):
    rows = [(f"{mongolian} {number}", f"{chinese}{number}") for mongolian, chinese in SENTENCES for number in range(30)]
    pairs = toy.write_pairs(tmp_path / "pairs.tsv", rows)
    run("mnzh", "prepare", "--langs", "mn,zh", "--train", pairs, "--vocabulary", name, "--out", tmp_path)
    return started(tmp_path / "bin", task, tmp_path / "unused", "--init-encoder", name)


@pytest.mark.parametrize("name", [MINILM, "hf:sentence-transformers/LaBSE"])
@torch.no_grad()
def test_a_bert_gives_the_states_that_transformers_gives_as_a_start_and_as_an_aligned_encoder(name, tmp_path):
    theirs, tokenizer = from_hub("AutoModel", name)
    task, model = started_from(name, "xlm_translation", tmp_path)
    for index, language in enumerate(("mn", "zh")):
        texts = [row[index] for row in SENTENCES]
        tokens = encoded(task.folder, texts, language)
        expected = theirs(**tokenizer(texts, padding=True, return_tensors="pt")).last_hidden_state
        states = model.stack("encoder")(tokens, torch.tensor([[index]])).states
        torch.testing.assert_close(states[tokens != PAD], expected[:, 1:][tokens != PAD], atol=1e-4, rtol=0)

    words = ["Өрөөний", " гэрлийг", " унтраа", "关掉", "灯"]
    inputs = tokenizer("".join(words), return_tensors="pt", return_offsets_mapping=True)
    ends = inputs.pop("offset_mapping")[0, 1:-1, 1].contiguous()
    owners = torch.bucketize(ends, torch.tensor([len(word) for word in words]).cumsum(0))
    layer = theirs(**inputs, output_hidden_states=True).hidden_states[3][0, 1:-1]
    states = PublicReader(describe_encoder(name, 3)).word_states([words], torch.device("cpu"), torch.float32)
    torch.testing.assert_close(list(states), [layer[owners == word].mean(0) for word in range(5)], atol=1e-4, rtol=0)


def test_xlm_r_gives_the_states_and_predictions_that_transformers_gives(tmp_path):
    theirs, tokenizer = from_hub("AutoModelForMaskedLM", XLM_R)
    task, model = started_from(XLM_R, "xlm_mlm", tmp_path)
    pieces, stack = task.folder.pipeline.subwords.pieces, model.stack("encoder")
    assert len(pieces) < 20_000
    unseen = ["гэрэлтэй өрөөнд байхгүй", "灯关掉"]  # words that the corpus lacks, in letters that it has
    for index, language in enumerate(("mn", "zh")):
        texts = [row[index] for row in SENTENCES] + [unseen[index]]
        tokens = encoded(task.folder, texts, language)
        with torch.no_grad():
            expected = theirs(**tokenizer(texts, padding=True, return_tensors="pt"), output_hidden_states=True)
            states = stack(tokens, torch.tensor([[index]])).states
        real = tokens != PAD
        torch.testing.assert_close(states[real], expected.hidden_states[-1][:, 1:][real], atol=1e-4, rtol=0)
        logits = stack.logits(states[real])[:, pieces.index("▁цаг")]
        column = tokenizer.convert_tokens_to_ids("▁цаг")
        torch.testing.assert_close(logits, expected.logits[:, 1:, column][real], atol=1e-3, rtol=0)


@pytest.fixture(scope="module")
def public(corpus, tmp_path_factory):
    """A folder as the hub would hold it. Like CINO, it knows traditional script and applies NFKC."""
    root = tmp_path_factory.mktemp("public")
    words = [
        *(f"▁{word}" for word in toy.WORDS_MN),
        f"▁{toy.PLURAL_MN[1:]}",
        "▁",
        *toy.WORDS_ZH,
        "们",
        "山水",
        "▁unused",
    ]
    specials = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    vocabulary = [(piece, -5.0) for piece in [*specials.values(), *words, "<mask>"]]
    backend = Tokenizer(models.Unigram(vocabulary, unk_id=3))
    backend.normalizer, backend.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **specials).save_pretrained(root / "model")
    sizes = {"hidden_size": 48, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 64}
    config = transformers.XLMRobertaConfig(vocab_size=len(vocabulary), max_position_embeddings=66, **sizes)
    torch.manual_seed(0)
    transformers.XLMRobertaForMaskedLM(config).save_pretrained(root / "model")
    run("mnzh", "prepare", "--langs", "mn,zh", *corpus.options, "--vocabulary", root / "model", "--out", root)
    return root


def test_sources_are_cut_as_the_model_cuts_them_and_lose_nothing(corpus, public):
    folder, tokenizer = PreparedFolder(public / "bin"), load_public("AutoTokenizer", str(public / "model"))
    pipeline = folder.pipeline
    assert "▁unused" not in pipeline.subwords.pieces
    for index, language in enumerate(("mn", "zh")):
        for text in [row[index] for row in corpus.test]:
            ours = pipeline.to_pieces(pipeline.encode(text, language, as_source=True))
            assert ours.replace("⁀", "▁").split() == tokenizer.tokenize(text)
        odd = normalize("x▁y ⁀ 鬼，ᠦ\u202fᠦ <s> 😀", language)
        assert pipeline.decode(pipeline.encode(odd, language, as_source=True)) == odd
        assert max(pipeline.encode(odd + "山水", language)) < pipeline.subwords.own_count


def test_a_translator_learns_on_frozen_layers_and_goes_everywhere(corpus, public):
    flags = ["--init-encoder", public / "model", "--encoder-layers", 2, "--frozen-layers", 1, "-s", "mn", *QUICKLY]
    log = train(
        public / "bin", "xlm_translation", public / "mt", *flags, "--max-update", 350, "--validate-interval", 99
    )
    assert logged(log)[-1]["bleu"] > 50
    best = public / "mt/checkpoint_best.pt"
    _, start = started(public / "bin", "xlm_translation", public / "unused", *flags)
    weights = read_checkpoint(best).weights
    kept = {key for key, value in start.state_dict().items() if torch.equal(value, weights[key])}
    assert {"encoder.stack.layers.0.expand.weight", "encoder.stack.embeddings.positions.weight"} <= kept
    assert "encoder.stack.layers.1.expand.weight" not in kept

    sources = [row[0] for row in corpus.test[:20]]
    run("mnzh", "export", best, "--data", public / "bin", "--no-scores", "--out", public / "exported")
    stock = output_lines(interactive(public / "bin", best, sources, "--stock-search").stdout)
    assert Translator.load(public / "exported").translate(sources) == stock


def test_kept_states_are_those_that_the_layers_would_give(corpus, public):
    task, model = started(public / "bin", "xlm_translation", public / "unused", "--init-encoder", public / "model")
    stack, language = model.stack("encoder"), torch.tensor([[0]])
    batches = [encoded(task.folder, [row[0] for row in corpus.test[start:9]], "mn") for start in (5, 0, 3)]
    expected = [stack(tokens, language).states for tokens in batches]
    stack.freeze(2, keeps_states=True)
    torch.testing.assert_close([stack(tokens, language).states for tokens in batches], expected)


def test_pretraining_goes_on_from_it_and_hands_its_shape_on(public):
    flags = ["--init-encoder", public / "model", "--tokens-per-sample", 32, "--max-update", 60, *QUICKLY]
    first, *_, last = logged(train(public / "bin", "xlm_tlm", public / "tlm", *flags, "--save-interval-updates", 5))
    assert last["ppl"] < first["ppl"] / 3
    start = ["--init-encoder", public / "tlm/checkpoint_best.pt"]
    _, model = started(public / "bin", "xlm_translation", public / "unused", *start)
    assert (model.stack("encoder").shape.embed_dim, model.stack("decoder").shape.embed_dim) == (48, 64)


def test_data_without_its_subwords_is_refused(corpus, public, tmp_path):
    command = train_command(corpus.bin, "xlm_translation", tmp_path, "--init-encoder", public / "model")
    assert f"Prepare it with --vocabulary {public / 'model'}" in refusal(*command)
