"""Judges pairs by how well a cross-lingual encoder can match each side's words with the other's."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from fairseq_xlm_mnzh.aligned.encoder_files import describe_encoder
from fairseq_xlm_mnzh.aligned.reader import PublicReader
from fairseq_xlm_mnzh.modules.kernels.precision import fastest_dtype
from fairseq_xlm_mnzh.progress import shown
from fairseq_xlm_mnzh.text.tokenising.segmenters import shared_jieba

Pair = tuple[str, str]  # Mongolian and Chinese

# A Chinese noun is a stray if no Mongolian word is this like it. One city is fairly like another, so a name needs more.
_LEAST_OF_NOUNS, _LEAST_OF_NAMES = 0.38, 0.55
_NAME_TAGS = ("nr", "ns", "nt", "nz")
_BLOCK_SENTENCES = 1024


class Match(NamedTuple):
    """How well a pair's words match."""

    likeness: float  # the mean, over both sides' words, of the cosine to the likest word of the other side
    has_stray_noun: bool


class WordMatcher:
    """Matches words by the states of the public `encoder`, which is hf:NAME or a folder."""

    def __init__(self, encoder: str) -> None:
        self._reader = PublicReader(describe_encoder(encoder, None))
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._dtype = fastest_dtype(self._device)

    def match(self, pairs: Sequence[Pair]) -> list[Match]:
        """Match each pair. Each language's mean is taken from these pairs, so give a whole corpus."""
        tagged = [shared_jieba().tagged(chinese) for _, chinese in pairs]
        mongolian = self._centred([[f" {word}" for word in sentence.split()] for sentence, _ in pairs])
        chinese = self._centred([[word for word, _ in words] for words in tagged])
        matches = []
        for own, other, words in zip(chinese, mongolian, tagged, strict=True):
            cosines = own @ other.T
            best = cosines.amax(dim=1)
            has_stray = any(cosine < _least(tag) for cosine, (_, tag) in zip(best.tolist(), words, strict=True))
            matches.append(Match(float(best.mean() + cosines.amax(dim=0).mean()) / 2, has_stray))
        return matches

    def _centred(self, sentences: list[list[str]]) -> Sequence[Tensor]:
        blocks = [
            self._reader.word_states(sentences[start : start + _BLOCK_SENTENCES], self._device, self._dtype)
            for start in shown(range(0, len(sentences), _BLOCK_SENTENCES), "matching words", unit="blocks")
        ]
        states = torch.cat(blocks).cpu()
        return functional.normalize(states - states.mean(dim=0), dim=1).split(list(map(len, sentences)))


def _least(tag: str) -> float:
    if tag.startswith(_NAME_TAGS):
        return _LEAST_OF_NAMES
    return _LEAST_OF_NOUNS if tag.startswith("n") else -1.0
