"""Translates a document with a stand-in for a model, whose translations can be foreseen."""

import re

from fairseq_xlm_mnzh.formats.documents.choosing import format_of, open_document
from fairseq_xlm_mnzh.formats.documents.document import Target
from fairseq_xlm_mnzh.formats.documents.tagging import Tagged

CHINESE = Target("zh")
WORDS = {"нэг": "一", "хоёр": "二", "гурав": "三", "дөрөв": "四", "тэнцүү": "=1+1", "од": "*<&"}


def word_for_word(line):
    return re.sub("[а-яөүё]+", lambda word: WORDS.get(word[0], word[0]), line)


def reversed_words(line):
    """Translate word for word into the opposite order. An outermost pair of tags moves as one word."""
    words = re.finditer(r"<g(\d+)>.*?</g\1>|<[^>]+>|[^\s<]+", line)
    return "".join(reversed([word_for_word(word[0]) for word in words]))


def translated(path, translate=word_for_word, target=CHINESE):
    """Return the bytes of the translated file, and the document."""
    document = open_document(path, format_of(path))
    for passage in document.passages:
        tagged = Tagged(passage.content)
        passage.translation = tagged.read(translate(tagged.line))
    return document.written(target), document
