"""Turns raw text into subwords and back, in the same way for preparing, validating and translating."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .languages import is_chinese
from .normalising.normalize import normalize
from .normalising.rules import LATEST_RULES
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
    rules: int = LATEST_RULES  # the version by which its training text was normalised

    @cached_property
    def segmenter(self) -> Segmenter | None:
        """The segmenter that cuts this language's text into words, if it has one."""
        return self.load_segmenter()

    @cached_property
    def words(self) -> Words:
        """The words of this language's training text."""
        return self.load_words()

    def normalize(self, text: str) -> str:
        """Normalise a text as the training text was normalised."""
        return normalize(text, self.code, self.rules)

    def source_view(self, normalized: str) -> str:
        """Return the text as an encoder reads it, with one spelling for each word if the language has such a view."""
        return self.words.source_view(normalized) if self.has_source_view else normalized

    def units(self, normalized: str, starts_sentence: bool = True) -> list[str]:
        """Return the units that are split into subwords. A first word gets a space, to be cut as it is elsewhere."""
        if starts_sentence and normalized and not is_chinese(self.code):
            normalized = " " + normalized
        return self.segmenter(normalized) if self.segmenter else [normalized]


class TextPipeline:
    """Turns text into subwords and back, losing nothing but what normalising changes.

    `decode(encode(text, language)) == languages[language].normalize(text)` holds for every string.
    """

    def __init__(self, subwords: Subwords, languages: Mapping[str, Language]) -> None:
        self.subwords = subwords
        self.languages = languages

    @property
    def has_public_subwords(self) -> bool:
        """Whether sources are cut into a public model's subwords."""
        return isinstance(self.subwords, JointSubwords)

    def has_source_view(self, language: str) -> bool:
        """Tell whether encoders read other subwords of this language than decoders write."""
        return self.has_public_subwords or self.languages[language].has_source_view

    def is_in_vocabulary(self, text: str) -> bool:
        """Tell whether a text is one subword. A character that training never saw is spelled in several bytes."""
        return len(self.subwords.split(text)) == 1

    def encode(self, text: str, language: str, as_source: bool = False) -> list[int]:
        """Normalise raw text and return its ids. `as_source` gives those that an encoder reads."""
        return self.split(self.languages[language].normalize(text), language, as_source=as_source)

    def split(self, normalized: str, language: str, starts_sentence: bool = True, as_source: bool = False) -> list[int]:
        """Return the ids of text that is already normalised. Text that follows a slot does not start a sentence."""
        if as_source:
            normalized = self.languages[language].source_view(normalized)
            if isinstance(self.subwords, JointSubwords):
                if starts_sentence and normalized:
                    normalized = " " + normalized
                return self.subwords.split_source(normalized)
        return self.subwords.split_units(self.languages[language].units(normalized, starts_sentence))

    def decode(self, ids: Iterable[int]) -> str:
        """Return the text that some ids spell. Symbols, such as padding and slots, are left out."""
        return self.from_pieces(self.to_pieces(ids))

    def to_pieces(self, ids: Iterable[int]) -> str:
        """Write ids as fairseq reads and prints them."""
        return " ".join(map(self.subwords.pieces.__getitem__, ids))

    def from_pieces(self, line: str) -> str:
        """Return the text of a line that `to_pieces` has written."""
        return join_pieces(line.split()).strip(" ")
