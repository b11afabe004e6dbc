"""Opens the scorer that a user names."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from ..aligned.encoder_files import CONFIG, describe_encoder, encoder_folder, read_config
from ..errors import UserError
from ..formats.glossaries import read_glossary
from ..inference.translator import Translator
from ..storage.locations import GENERAL_NAME, PACKAGED, named_path
from ..storage.model_folder import read_manifest
from ..text.languages import is_chinese, is_mongolian
from ..text.tokenising.public_subwords import HUB_PREFIX
from .scorers import Embedder, EncoderEmbedder
from .words import BilingualLexicon, WordEmbedder

LABSE, NO_MODEL = "labse", "none"


def is_encoder(scorer: str) -> bool:
    """Tell whether a scorer's name is that of a public encoder."""
    return scorer.lower() == LABSE or scorer.startswith(HUB_PREFIX) or (named_path(scorer) / CONFIG).is_file()


def open_embedder(
    scorer: str, device: torch.device, dictionaries: Sequence[str] = (), encoding: str | None = None
) -> Embedder:
    """Open labse, hf:NAME, an encoder's folder, a translator, or none. Only the last two read `dictionaries`."""
    if is_encoder(scorer):
        if scorer.lower() == LABSE:  # the very files that the general model pins, so that one download serves both
            record = read_manifest(PACKAGED[GENERAL_NAME]).record.aligned_encoder
            assert record is not None
        else:
            record = describe_encoder(scorer, None)
        layers = read_config(encoder_folder(record), record.name)["num_hidden_layers"]
        return EncoderEmbedder(replace(record, layers=layers), device)
    entries = [entry for name in dictionaries for entry in read_glossary(name, ["mn", "zh"], "mn", "zh", encoding)]
    translator = None
    if scorer != NO_MODEL:
        if not named_path(scorer).exists():
            raise UserError(
                f"--scorer {scorer}: there is no such folder. Give {LABSE}, hf:NAME, an encoder's folder, a model "
                f"folder, shipped, general or {NO_MODEL}."
            )
        translator = Translator.load(scorer, device=str(device))
        if not any(all(any(map(test, own)) for test in (is_mongolian, is_chinese)) for own in translator.directions):
            raise UserError(f"{scorer} does not translate between Mongolian and Chinese. Give a model that does.")
    return WordEmbedder(translator, BilingualLexicon(entries) if entries else None)
