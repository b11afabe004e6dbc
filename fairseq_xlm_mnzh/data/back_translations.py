"""Reads the output of recipes/back_translate.sh, which is a machine translation of each monolingual sentence."""

from pathlib import Path

from ..errors import UserError
from ..storage.prepared_folder import DICTIONARY, PreparedFolder
from ..storage.token_files import TokenStore
from .noise import tag_as_back_translated
from .pairs import Side, TranslationPairs


def tagged_pairs(
    path: Path, folder: PreparedFolder, name: str, source: str, target: str, most_tokens: int
) -> TranslationPairs | None:
    """Return training pairs of a back-translation, tagged with <bt>, and the monolingual sentence that it came from.

    `path` is the folder of fairseq-preprocess that holds the translations, and `folder` holds the originals, which are
    in the language `target`. `name` labels the pairs in the logs, and a pair with a sentence of over `most_tokens`
    subwords is skipped. The result is None if `path` lacks this direction.
    """
    tokens, dictionary = path / f"train.{source}-{target}.{source}.bin", path / f"dict.{source}.txt"
    if not tokens.exists():
        return None
    if not dictionary.exists() or dictionary.read_bytes().split() != folder.file(DICTIONARY).read_bytes().split():
        raise UserError(f"{dictionary} is not the vocabulary of {folder.path}. Back-translate that folder's text.")
    originals = TokenStore(folder.token_files(folder.monolingual("train", target), "train", target, "target"))
    translations = TokenStore([tokens])
    if len(translations) != len(originals):
        raise UserError(
            f"{tokens} has {len(translations):,} sentences, but {folder.path} has {len(originals):,} of monolingual "
            f"{target}. Back-translate that folder's text."
        )
    sides = Side(folder.language_index(source), translations), Side(folder.language_index(target), originals)
    pairs = TranslationPairs(name, sides, most_tokens, training=True)
    pairs.transforms = (tag_as_back_translated,)
    return pairs
