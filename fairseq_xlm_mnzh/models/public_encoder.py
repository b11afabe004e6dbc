"""Implements --init-encoder hf:NAME, which starts an encoder from a public model of XLM-R's or BERT's architecture."""

import logging

import torch

from ..corpus.public_vocabulary import PublicVocabulary, load_public
from ..errors import UserError
from ..modules.bert_weights import TOKEN_TABLE, bert_shape, body_weights, plain_name
from ..modules.stack import Stack
from ..storage.encoder_files import check_architecture
from ..storage.prepared_folder import PreparedFolder
from ..storage.shape import StackShape
from ..text.tokenising.public_subwords import JointSubwords, as_public_piece
from ..text.tokenising.subwords import BACK_TRANSLATED, FIRST_TEXT_ID, UNK

logger = logging.getLogger(__name__)

_MOST_UNKNOWN_SHARE = 0.05  # of the text's subwords, above which the user is warned

# The hidden layer, the norm and the bias of each architecture's output layer, as transformers names them.
_OUTPUT_LAYERS = {
    "xlm-roberta": ("lm_head.dense", "lm_head.layer_norm", "lm_head.bias"),
    "bert": ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm", "cls.predictions.bias"),
}


def public_shape(name: str, folder: PreparedFolder, layers: int | None) -> StackShape:
    """Return the shape of a stack that can take the weights of the public model `name`.

    The stack has the vocabulary and the languages of `folder`, and the model's first `layers`, or all if that is None.
    """
    if not folder.pipeline.has_public_subwords:
        raise UserError(f"{folder.path} does not have the subwords of {name}. Prepare it with --vocabulary {name}")
    config = load_public("AutoConfig", name).to_dict()
    check_architecture(config, name)
    most = config["num_hidden_layers"]
    if layers is not None and not 0 < layers <= most:
        raise UserError(f"{name} has {most} layers. Give --encoder-layers from 1 to that.")
    return bert_shape(config, layers or most, len(folder.pipeline.subwords.pieces), len(folder.languages))


@torch.no_grad()
def import_encoder(stack: Stack, name: str, folder: PreparedFolder) -> None:
    """Copy the weights of the public model `name` into a `stack` that has its `public_shape`.

    Only the rows of the token table that the vocabulary of `folder` needs are taken.
    """
    subwords, vocabulary = folder.pipeline.subwords, PublicVocabulary(name)
    assert isinstance(subwords, JointSubwords)
    if vocabulary.fingerprint != subwords.imported.fingerprint:
        raise UserError(
            f"{folder.path} has the subwords of {subwords.imported.name}, and {name} has others. "
            f"Prepare it with --vocabulary {name}"
        )
    model, loading = load_public("AutoModelForMaskedLM", name, output_loading_info=True)
    if lacking := sorted(key for key in loading["missing_keys"] if not key.startswith(("lm_head", "cls."))):
        raise UserError(f"{name} lacks weights, such as {lacking[0]}. Give a model that has all of its layers.")
    theirs = {plain_name(key): value.float() for key, value in model.state_dict().items()}
    unknown = vocabulary.rows[subwords.pieces[UNK]]
    rows = [
        vocabulary.rows.get(piece, vocabulary.rows.get(as_public_piece(piece), unknown)) for piece in subwords.pieces
    ]
    hidden, norm, bias = _OUTPUT_LAYERS[model.config.model_type]
    ours = body_weights(theirs, stack.shape)
    ours |= {"embeddings.tokens.weight": theirs[TOKEN_TABLE][rows], "output_bias": theirs[bias][rows]}
    for kind in ("weight", "bias"):
        ours[f"output_hidden.0.{kind}"] = theirs[f"{hidden}.{kind}"]
        ours[f"output_hidden.2.{kind}"] = theirs[f"{norm}.{kind}"]
    if loading["missing_keys"] and stack.output_bias is not None:
        logger.warning(f"{name} has no layer that predicts subwords, so that layer starts at random")
    # The tag <bt> and the slots all got the row of <unk>, and must differ from one another.
    table = ours["embeddings.tokens.weight"]
    table[BACK_TRANSLATED:FIRST_TEXT_ID].normal_(std=float(table.std()))
    stack.load_state_dict({key: ours[key] for key in stack.state_dict()})
    counts = folder.source_counts().sum(axis=0)
    is_unknown = [row == unknown for row in rows[FIRST_TEXT_ID:]]
    share = counts[FIRST_TEXT_ID:][is_unknown].sum() / counts.sum()
    logger.info(f"--init-encoder {name}: {stack.shape.layers} layers, and {len(rows):,} of its subwords")
    if share > _MOST_UNKNOWN_SHARE:
        logger.warning(f"{name} does not know {share:.0%} of the text's subwords. Choose one that knows its script.")
