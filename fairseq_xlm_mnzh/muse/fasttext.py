"""Trains fastText vectors for the subwords of a prepared folder, with gensim, and averages them into whole words."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gensim.models import FastText
from gensim.models.callbacks import CallbackAny2Vec
from tqdm import tqdm

from ..corpus.workers import usable_cores
from ..errors import UserError
from ..progress import counter
from ..storage.prepared_folder import PreparedFolder
from ..storage.token_files import open_tokens
from ..text.languages import is_chinese
from ..text.tokenising.segmenters import Jieba
from ..text.tokenising.subwords import EOS
from ..text.tokenising.word_list import spellings_in
from .dictionaries import Lexicon, Rows
from .vectors import Vectors

LEAST_COUNT = 2  # a rarer word gets no vector
# By default a small corpus is read more often, until about so many tokens have been read.
_TOKENS_TO_READ = 2_000_000
_FEWEST_EPOCHS, _MOST_EPOCHS = 5, 30
_ONE_THREAD_BELOW = 2_000_000  # tokens; with one thread, the same seed gives the same vectors
_BUCKETS = 100_000  # the size of the hash table for character n-grams
_CHUNK = 1 << 20  # so many tokens are turned into text at a time

logging.getLogger("gensim").setLevel(logging.WARNING)  # importing fairseq turns on every library's INFO


@dataclass
class _EpochCounter(CallbackAny2Vec):
    """Advances a progress bar after each of gensim's epochs."""

    bar: tqdm

    def on_epoch_end(self, model: FastText) -> None:
        self.bar.update()


def train_vectors(
    folder: PreparedFolder, languages: Sequence[str], width: int, epochs: int | None, seed: int
) -> Vectors:
    """Train skip-gram vectors on all the training text of the `languages` together.

    Args:
        folder: The prepared folder that has the text.
        languages: One language or several.
        width: The size of a vector.
        epochs: How often to read the text, or None to choose by its size.
        seed: The random seed.
    """
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "text")
        with path.open("w", encoding="utf-8", newline="\n") as file:
            tokens = 0
            for language in languages:
                for sentence in training_sentences(folder, language):
                    file.write(f"{sentence}\n")
                    tokens += sentence.count(" ") + 1
        epochs = epochs or int(np.clip(_TOKENS_TO_READ // tokens, _FEWEST_EPOCHS, _MOST_EPOCHS))
        workers = 1 if tokens < _ONE_THREAD_BELOW else usable_cores()
        model = FastText(
            vector_size=width, sg=1, alpha=0.05, min_count=LEAST_COUNT, bucket=_BUCKETS, seed=seed, workers=workers
        )
        model.build_vocab(corpus_file=str(path))
        if len(model.wv) < 2:
            raise UserError(f"{folder.path} has too little text in {' and '.join(languages)}. Prepare it with more.")
        with counter(f"fastText ({', '.join(languages)})", epochs, 0, "epochs") as bar:
            words, callbacks = model.corpus_total_words, [_EpochCounter(bar)]
            model.train(corpus_file=str(path), total_words=words, epochs=epochs, callbacks=callbacks)
    return Vectors(list(model.wv.index_to_key), model.wv.vectors)


def training_sentences(folder: PreparedFolder, language: str) -> Iterator[str]:
    """Yield a language's training sentences, from monolingual text and pairs, with a space after each subword."""
    spellings = np.array([f"{piece} " for piece in folder.pipeline.subwords.pieces], dtype=object)
    spellings[EOS] = "\n"
    corpora = folder.monolingual("train", language, with_pairs=True)
    unfinished = ""  # a chunk may end inside a sentence
    for path in folder.token_files(corpora, "train", language, "source"):
        tokens, _ = open_tokens(path)
        for start in range(0, len(tokens), _CHUNK):
            text = unfinished + "".join(spellings[tokens[start : start + _CHUNK]])
            *sentences, unfinished = text.split("\n")
            yield from sentences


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
