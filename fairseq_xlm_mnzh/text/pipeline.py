"""The one road between raw text and subwords, shared by preparing, validating and translating."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .languages import is_chinese
from .normalising.normalize import normalize
from .tokenising.public_subwords import JointSubwords
from .tokenising.segmenters import Segmenter
from .tokenising.subwords import Subwords, join_pieces
from .tokenising.word_list import Words


@dataclass
class Language:
    """How one language's text is handled. Segmenters and words load slowly, so they come when first needed."""

    code: str
    load_segmenter: Callable[[], Segmenter | None] = lambda: None
    load_words: Callable[[], Words] = lambda: Words({})
    has_source_view: bool = False
    scripts: list[str] = field(default_factory=list)  # those of its training text
    suffixes: str = "nnbsp"  # the convention of its training text

    @cached_property
    def segmenter(self) -> Segmenter | None:
        return self.load_segmenter()

    @cached_property
    def words(self) -> Words:
        return self.load_words()

    def source_view(self, normalized: str) -> str:
        return self.words.source_view(normalized) if self.has_source_view else normalized

    def units(self, normalized: str, starts_sentence: bool = True) -> list[str]:
        """What is split into subwords. A first word gets a space, to have the pieces that it has elsewhere."""
        if starts_sentence and normalized and not is_chinese(self.code):
            normalized = " " + normalized
        return self.segmenter(normalized) if self.segmenter else [normalized]


class TextPipeline:
    """`decode(encode(text, language)) == normalize(text, language)` for every string."""

    def __init__(self, subwords: Subwords, languages: Mapping[str, Language]) -> None:
        self.subwords = subwords
        self.languages = languages

    @property
    def has_public_subwords(self) -> bool:
        """Whether sources are cut into a public model's subwords."""
        return isinstance(self.subwords, JointSubwords)

    def has_source_view(self, language: str) -> bool:
        return self.has_public_subwords or self.languages[language].has_source_view

    def encode(self, text: str, language: str, as_source: bool = False) -> list[int]:
        return self.split(normalize(text, language), language, as_source=as_source)

    def split(self, normalized: str, language: str, starts_sentence: bool = True, as_source: bool = False) -> list[int]:
        if as_source:
            normalized = self.languages[language].source_view(normalized)
            if isinstance(self.subwords, JointSubwords):
                return self.subwords.split_source(" " * (starts_sentence and bool(normalized)) + normalized)
        return self.subwords.split_units(self.languages[language].units(normalized, starts_sentence))

    def decode(self, ids: Iterable[int]) -> str:
        return self.from_pieces(self.to_pieces(ids))

    def to_pieces(self, ids: Iterable[int]) -> str:
        """Write ids as fairseq reads and prints them."""
        return " ".join(map(self.subwords.pieces.__getitem__, ids))

    def from_pieces(self, line: str) -> str:
        return join_pieces(line.split()).strip(" ")
