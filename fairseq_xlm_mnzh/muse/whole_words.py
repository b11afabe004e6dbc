"""Turns vectors of subwords into vectors of the whole words in a prepared folder's text."""

from collections import Counter

from ..storage.prepared_folder import PreparedFolder
from ..text.languages import is_chinese
from ..text.tokenising.segmenters import Jieba
from ..text.tokenising.word_list import spellings_in
from .dictionaries import Lexicon, Rows
from .fasttext import LEAST_COUNT, training_sentences
from .vectors import Vectors


def whole_words(lexicon: Lexicon, folder: PreparedFolder, most: int) -> Lexicon:
    """Return vectors for the `most` commonest words, each the mean of its subwords. jieba finds Chinese words."""
    find_words = Jieba() if is_chinese(lexicon.language) else spellings_in
    counts: Counter[str] = Counter()
    for pieces in training_sentences(folder, lexicon.language):
        sentence = folder.pipeline.from_pieces(pieces)
        counts.update(word.strip(" ") for word in find_words(sentence))

    rows_by_word: dict[str, Rows] = {}
    for word, count in counts.most_common():
        if count < LEAST_COUNT or len(rows_by_word) == most:
            break
        if word[:1].isalpha() and " " not in word:  # a .vec file cannot hold a word with a space
            rows = lexicon.rows(word)
            if rows:
                rows_by_word[word] = rows
    vectors = Vectors(list(rows_by_word), lexicon.means(list(rows_by_word.values())).numpy())
    return Lexicon(vectors, lexicon.language, folder.pipeline, has_whole_words=True)
