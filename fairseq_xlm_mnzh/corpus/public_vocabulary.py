"""Finds a public model of XLM-R's or BERT's architecture, and trims its vocabulary to a corpus."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..text.scripts import LATIN, TRADITIONAL, has_script, main_script
from ..text.tokenising.public_subwords import HUB_PREFIX, PublicPieces, as_public_piece
from ..text.tokenising.subwords import CONNECTOR, CONNECTOR_MARK, SPACE_MARK, is_symbol, words_of
from ..text.tokenising.word_pieces import our_spellings

_BERT_SYMBOLS = {"[CLS]": "<s>", "[PAD]": "<pad>", "[SEP]": "</s>", "[UNK]": "<unk>", "[MASK]": "<mask>"}


def is_public_model(name: str) -> bool:
    """Tell whether a name is hf:NAME, or a folder that `transformers` wrote."""
    return name.startswith(HUB_PREFIX) or Path(name, "config.json").is_file()


def load_public(kind: str, name: str, **options: Any) -> Any:
    """Load hf:NAME or a folder with the `transformers` class called `kind`. No code of the model's is run."""
    try:
        import transformers
    except ImportError:
        raise UserError(f"{name} needs transformers. Run: pip install transformers") from None
    transformers.logging.set_verbosity_error()
    repository = name.removeprefix(HUB_PREFIX)
    if not Path(repository).is_dir():
        from ..storage.downloads import answers, hub_folder

        hub_folder(name, ["config.json"])
        # transformers would wait minutes for a blocked hub, even where it has the files.
        options["local_files_only"] = not answers(repository, "config.json")
    try:
        loader = getattr(transformers, kind)
        return loader.from_pretrained(repository, trust_remote_code=False, **options)
    except Exception as error:  # the hub, torch, safetensors and tokenizers each raise their own
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"{name} could not be loaded ({cause}). Check its files and the free space. If it is still to be "
            "downloaded, check the network, or set HF_ENDPOINT to the address of a mirror."
        ) from None


class PublicVocabulary:
    """The vocabulary of the public model called `name`, with each piece's score and its row in the model."""

    def __init__(self, name: str) -> None:
        self.name = name
        backend: Any = getattr(load_public("AutoTokenizer", name), "backend_tokenizer", None)
        description = json.loads(backend.to_str()) if backend else {}
        model = description.get("model", {})
        self.is_word_piece = model.get("type") == "WordPiece"
        self.scores: dict[str, float]
        self.rows: dict[str, int]
        if self.is_word_piece:
            if backend.normalizer is not None and backend.normalizer.normalize_str("Й").strip() != "Й":
                raise UserError(f"{name} drops capitals or accents, and with them the letter й. Give a cased model.")
            self.rows = _word_piece_rows(model["vocab"])
            self.scores = dict.fromkeys(self.rows, 0.0)
        elif model.get("type") == "Unigram" and any(piece.startswith(SPACE_MARK) for piece, _ in model["vocab"]):
            self.scores, self.rows = dict(model["vocab"]), backend.get_vocab()
        else:
            raise UserError(f"{name} has no vocabulary like XLM-R's or BERT's. Give a model that has one.")
        self.fingerprint = hashlib.sha256(json.dumps(list(self.scores)).encode()).hexdigest()

    def trimmed(self, sentences: Iterable[str]) -> PublicPieces:
        """Return the pieces that the text uses, and all others in its letters, so that new words are cut correctly.

        Unused Latin pieces of over two characters are left out.
        """
        words = Counter(word for sentence in sentences for word in words_of(f" {sentence}"))
        marked = [word.replace(" ", SPACE_MARK).replace(CONNECTOR, CONNECTOR_MARK) for word in words]
        alphabet = {character for word in marked for character in word}
        scores = {piece: score for piece, score in self.scores.items() if piece.split() == [piece]}
        scores = {piece: score for piece, score in scores.items() if not is_symbol(piece)}
        variants = [*alphabet, *(p.replace(SPACE_MARK, CONNECTOR_MARK) for p in scores if has_script(p, TRADITIONAL))]
        scores |= {
            piece: scores[as_public_piece(piece)] for piece in sorted(variants) if as_public_piece(piece) in scores
        }
        whole = PublicPieces(self.name, self.fingerprint, scores, self.is_word_piece)
        used = {piece for word in marked for piece in whole.split(word)}
        kept = {
            piece: score
            for piece, score in scores.items()
            if piece in used or (alphabet.issuperset(piece) and (len(piece) <= 2 or main_script(piece) != LATIN))
        }
        return PublicPieces(self.name, self.fingerprint, kept, self.is_word_piece)


def _word_piece_rows(vocabulary: dict[str, int]) -> dict[str, int]:
    """Return the row of each of BERT's pieces and symbols, under our spellings of it."""
    rows = {}
    for piece, row in sorted(vocabulary.items(), key=lambda item: item[1]):
        if piece in _BERT_SYMBOLS:
            rows[_BERT_SYMBOLS[piece]] = row
        elif {SPACE_MARK, CONNECTOR_MARK}.isdisjoint(piece):
            rows |= dict.fromkeys(our_spellings(piece), row)
    return rows
