"""Fits fairseq's scorers to the target language. Their own defaults are for English."""

import logging
from argparse import ArgumentParser, Namespace

from fairseq.scoring.tokenizer import EvaluationTokenizer

from ..compat.option_checks import require_package
from ..config_fields import flag
from ..errors import UserError
from ..text.languages import is_chinese, is_mongolian

logger = logging.getLogger(__name__)

OWN_SCORER = "xlm_text"
_PACKAGES = {"wer": "editdistance", "bert_score": "bert_score", "meteor": "nltk"}


def set_scoring_defaults(parser: ArgumentParser) -> None:
    """Make our scorer the default, and leave the tokenisers of fairseq's scorers for `complete_scoring` to choose."""
    parser.set_defaults(scoring=OWN_SCORER, sacrebleu_tokenizer=None, wer_tokenizer=None, bert_score_lang=None)


def complete_scoring(args: Namespace) -> None:
    """Give the chosen scorer the target language's tokeniser, unless the user has named one."""
    language = args.target_lang
    if args.scoring == "bleu":
        logger.warning("--scoring bleu would count subwords, so the text is scored by sacrebleu instead")
        args.scoring = OWN_SCORER
    if args.scoring == "meteor" and language != "en":
        raise UserError("--scoring meteor knows only English words. Leave it out for BLEU and chrF.")
    if args.scoring in _PACKAGES:
        require_package(_PACKAGES[args.scoring], f"--scoring {args.scoring}")
    if args.scoring == "bert_score":
        args.bert_score_lang = args.bert_score_lang or language.partition("_")[0]
    if args.scoring in ("sacrebleu", "wer"):
        _complete_tokenizer(args, f"{args.scoring}_tokenizer", language)


def _complete_tokenizer(args: Namespace, name: str, language: str) -> None:
    named = getattr(args, name)
    if named is None:
        setattr(args, name, _tokenizer_for(language))
        return
    if is_chinese(language) and named in ("none", "13a", "intl") and not getattr(args, f"{args.scoring}_char_level"):
        logger.warning(f"{flag(name)} {named} takes a whole Chinese clause for one word, so the score will mean little")
    try:
        EvaluationTokenizer(named)  # or a missing package is noticed only after the model has loaded
    except (ImportError, RuntimeError, OSError):
        raise UserError(f"{flag(name)} {named} needs a package or a model that is not here. Leave it out.") from None


def _tokenizer_for(language: str) -> str:
    if is_chinese(language):
        return "zh"
    return "intl" if is_mongolian(language) else "13a"
