"""Vectors of subwords as vectors of the whole words that a prepared folder's text has."""

from collections import Counter

from ..storage.prepared_folder import PreparedFolder
from ..text.languages import is_chinese
from ..text.tokenising.segmenters import Jieba
from ..text.tokenising.word_list import spellings_in
from .dictionaries import Lexicon
from .fasttext import LEAST_COUNT, training_sentences
from .vectors import Vectors


def whole_words(lexicon: Lexicon, folder: PreparedFolder, most: int) -> Lexicon:
    """Each is the mean of its subwords. Chinese is cut into words by jieba."""
    cut = Jieba() if is_chinese(lexicon.language) else spellings_in
    sentences = (folder.pipeline.from_pieces(line) for line in training_sentences(folder, lexicon.language))
    counts = Counter(word.strip(" ") for sentence in sentences for word in cut(sentence))
    common = (word for word, count in counts.most_common() if count >= LEAST_COUNT and word[:1].isalpha())
    found = [(word, rows) for word in common if " " not in word and (rows := lexicon.rows(word))][:most]
    vectors = Vectors([word for word, _ in found], lexicon.means([rows for _, rows in found]).numpy())
    return Lexicon(vectors, lexicon.language, folder.pipeline, has_whole_words=True)
