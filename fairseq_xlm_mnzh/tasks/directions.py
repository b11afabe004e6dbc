"""The options of the tasks that translate, and what they mean for a direction."""

from dataclasses import dataclass
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum

from ..config_fields import option
from ..errors import UserError
from ..storage.checkpoints import read_checkpoint
from ..text.normalising.suffixes import CONVENTIONS
from .base import XlmConfig

AS_TRAINED = "corpus"
Convention: Any = ChoiceEnum([AS_TRAINED, *CONVENTIONS])


@dataclass
class GeneratingConfig(XlmConfig):
    """The options of every task that translates."""

    source_lang: Optional[str] = option(None, "translate only from this language", argparse_alias="-s")
    target_lang: Optional[str] = option(None, "translate only into this language", argparse_alias="-t")
    all_subwords: bool = option(False, "let translations use any subword, not just the target language's")
    mem_len: Optional[int] = option(
        None, "tokens of its document that a sentence remembers (default: none in training, and then as trained)"
    )
    int8: bool = option(False, "translate with 8-bit weights, which is faster on a CPU and slightly less exact")
    stock_search: bool = option(False, "use fairseq's own search, which finds the same translations more slowly")
    glossary: Optional[str] = option(None, "a file of terms and their translations, in place of the data folder's")
    tm: Optional[str] = option(None, "a file of pairs, whose translations answer the sentences that it holds")
    no_glossary: bool = option(False, "use no glossary")
    translate_literals: bool = option(False, "leave numbers, addresses and placeholders to the model")
    suffixes: Convention = option(AS_TRAINED, "what attaches a suffix in traditional Mongolian output")


def chosen_glossary(path: str | None, no_glossary: bool) -> str | bool:
    """Turn --glossary and --no-glossary into the `glossary` argument of `Translator`."""
    if no_glossary:
        return False
    return path or True


def chosen_suffixes(convention: Any) -> str | None:
    """Turn --suffixes into the `suffixes` argument of `Translator`."""
    return None if convention == AS_TRAINED else str(convention)


def asked_direction(path: str, source: str | None, target: str | None) -> tuple[str, str]:
    """Return the direction that -s and -t ask of a checkpoint. They may be left out if only one fits."""
    trained = read_checkpoint(path).record.directions
    sources, targets = zip(*trained, strict=True)
    if source in sources and target in targets and source != target:
        return str(source), str(target)  # with three languages, perhaps a pair that it never saw together
    fitting = [(s, t) for s, t in trained if source in (None, s) and target in (None, t)]
    if len(fitting) != 1:
        choices = ", or ".join(f"-s {s} -t {t}" for s, t in trained)
        problem = "translates in several directions" if fitting else "was not trained in that direction"
        raise UserError(f"{path} {problem}. Give {choices}.")
    return fitting[0]
