"""A made-up cross-lingual encoder, and a pair of languages for it: the same words, in the same order."""

import random
import re

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

CHINESE = re.findall("..", "老师医院苹果电脑飞机城市朋友音乐报纸银行森林窗户咖啡衣服历史眼睛")
MONGOLIAN = [first + last for first in ("ба", "го", "ду", "сэ") for last in ("л", "м", "н", "р")]
PAIRED = 12  # no training pair has a later word
WIDTH = 64


def write_encoder(folder):
    """Write a small BERT as the hub would hold it. A word is near its translation, apart from its language's offset."""
    torch.manual_seed(0)
    meanings, offsets = torch.randn(len(CHINESE), WIDTH), torch.randn(2, WIDTH)
    rows = {piece: torch.randn(WIDTH) for piece in ("[PAD]", "[UNK]", "[CLS]", "[SEP]", *"0123456789教员")}
    for meaning, mongolian, chinese in zip(meanings, MONGOLIAN, CHINESE, strict=True):
        for piece, offset in [(mongolian, offsets[0]), *((character, offsets[1]) for character in chinese)]:
            rows[piece] = meaning + offset + 0.3 * torch.randn(WIDTH)
    backend = Tokenizer(models.WordPiece({piece: row for row, piece in enumerate(rows)}, unk_token="[UNK]"))
    backend.normalizer, backend.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(rows), max_position_embeddings=32, **sizes))
    model.embeddings.word_embeddings.weight.data = torch.stack(list(rows.values()))
    model.save_pretrained(folder)
    backend.save(str(folder / "tokenizer.json"))
    return folder


def sentences(count, seed, words=None):
    """Distinct rows of (Mongolian, Chinese), made of the first so many `words` or else of all."""
    rng, rows = random.Random(seed), {}
    while len(rows) < count:
        chosen = rng.sample(range(words or len(CHINESE)), rng.randint(3, 5))
        rows[" ".join(MONGOLIAN[word] for word in chosen)] = "".join(CHINESE[word] for word in chosen)
    return list(rows.items())
