"""Registers the model with fairseq, and builds one of the networks from options and checkpoints."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fairseq.dataclass.utils import merge_with_parent
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from omegaconf import OmegaConf

from ..aligned.network import AlignedEncoderDecoder
from ..aligned.start import aligned_record, check_store, start_in_space
from ..aligned.store import StateStore
from ..corpus.public_vocabulary import is_public_model
from ..errors import UserError
from ..modules.encoder_decoder import load_weights
from ..modules.kernels.state_cache import StateCache
from ..storage.checkpoints import Checkpoint, read_checkpoint
from ..storage.model_record import CAUSAL_LM, CLASSIFIER, MASKED_LM, TRANSLATOR, ModelRecord, StackRecord
from ..storage.prepared_folder import PreparedFolder
from ..storage.shape import StackShape
from ..storage.starting_model import StartingModel
from ..storage.training_history import PUBLIC_MODEL, WORD_VECTORS, History, public_name, short_name
from .config import SIZES, TransformerXLConfig, check_same_shape, dropout_rates, stack_shape
from .initialising import import_encoder, initialise_embeddings, initialise_stack, public_shape
from .networks import NETWORKS, Network, TranslationModel

logger = logging.getLogger(__name__)

NAME = "transformer_xl"
ROLES = {MASKED_LM: ("encoder",), CAUSAL_LM: ("decoder",), TRANSLATOR: ("encoder", "decoder"), CLASSIFIER: ("encoder",)}


@dataclass(frozen=True)
class ModelRequest:
    """A task's request says which kind of model to build, for which data, and from which checkpoint."""

    kind: str
    folder: PreparedFolder
    facts: dict[str, Any] = field(default_factory=dict)  # the fields of its record that the task decides
    loading: ModelRecord | None = None  # the checkpoint being loaded for use, which decides the shape
    resuming: Checkpoint | StartingModel | None = None  # what training goes on from, which must fit the options
    states: StateStore | None = None  # those of an aligned encoder, for a translator to train on
    starts: list[History] = field(default_factory=list)  # building adds that of each --init-… which it reads


@register_model(NAME, dataclass=TransformerXLConfig)
class TransformerXL(BaseFairseqModel):
    """The model that fairseq knows as transformer_xl.

    Every size works with every task, since the task's `model_request` says which stacks to build.
    """

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> Network:
        """Build the network that the task asks for, with its starting weights unless a checkpoint will supply them."""
        request = getattr(task, "model_request", None)
        if request is None:
            raise UserError(f"--arch {cfg._name} works only with this plugin's tasks. Give --task xlm_…")
        if OmegaConf.is_config(cfg):  # fairseq skips this for named sizes, and old checkpoints lack new options
            cfg = merge_with_parent(TransformerXLConfig(), cfg, remove_missing=True)
        record = request.loading or _new_record(cfg, request)
        rates = dropout_rates(cfg)
        if record.aligned_encoder is None:
            network = NETWORKS[record.kind](record, task.target_dictionary, rates)
        else:
            stacks = AlignedEncoderDecoder.with_reader(record, rates, request.folder.pipeline)
            stacks.cache = None if request.loading else StateCache()
            network = TranslationModel(record, task.target_dictionary, rates, stacks)
        for role in record.stacks:
            network.stack(role).checkpoints_activations = cfg.checkpoint_activations
        if request.loading is None:
            _initialise(network, cfg, request)
            _freeze(network, cfg.frozen_layers)
        return network


def _starts(cfg: TransformerXLConfig) -> dict[str, str]:
    given = {"encoder": cfg.init_encoder, "decoder": cfg.init_decoder}
    return {role: path for role, path in given.items() if path}


def _new_record(cfg: TransformerXLConfig, request: ModelRequest) -> ModelRecord:
    folder = request.folder
    stacks = {
        role: StackRecord(_shape(cfg, role, request), folder.manifest.vocabulary_hash) for role in ROLES[request.kind]
    }
    record = ModelRecord(request.kind, folder.languages, stacks, **request.facts)
    if request.resuming is not None:
        check_store(request.states, request.resuming)
        return _continued_record(record, cfg, request.resuming)
    if request.states is not None:
        return aligned_record(record, cfg, request.states)
    return replace(record, shared_embeddings=request.kind == TRANSLATOR and _shares_embeddings(cfg, record))


def _shape(cfg: TransformerXLConfig, role: str, request: ModelRequest) -> StackShape:
    """Return a stack's shape: that of the public model which it descends from, or else the one in the options."""
    folder, start = request.folder, _starts(cfg).get(role)
    if start and is_public_model(start) and role == "decoder":
        raise UserError(f"{start} is an encoder. Give it to --init-encoder.")
    if start and is_public_model(start) and request.resuming is None:
        return public_shape(start, folder, cfg.encoder_layers)
    earlier = request.resuming or (read_checkpoint(start) if start else None)
    if earlier and role in earlier.record.stacks and earlier.record.stacks[role].shape.imported:
        return earlier.record.stacks[role].shape
    subwords = folder.pipeline.subwords
    size = len(subwords.pieces) if role == "encoder" else subwords.own_count
    width = None if request.states is None else request.states.manifest.width
    return stack_shape(cfg, role, size, len(folder.languages), width)


def _shares_embeddings(cfg: TransformerXLConfig, record: ModelRecord) -> bool:
    starts = _starts(cfg)
    same_width = len({(stack.shape.vocabulary_size, stack.shape.embed_dim) for stack in record.stacks.values()}) == 1
    files = {Path(path).resolve() for path in starts.values()}
    if cfg.share_embeddings == "auto":
        both_start_from_one_file = len(starts) == 2 and len(files) == 1
        return same_width and not cfg.frozen_layers and (not starts or both_start_from_one_file)
    if cfg.share_embeddings == "yes" and (not same_width or len(files) > 1):
        cause = "start from different checkpoints" if same_width else "have different widths or subwords"
        raise UserError(f"Encoder and decoder {cause}, so they cannot share a table. Drop --share-embeddings yes.")
    return cfg.share_embeddings == "yes"


def _continued_record(
    record: ModelRecord, cfg: TransformerXLConfig, checkpoint: Checkpoint | StartingModel
) -> ModelRecord:
    """Check the options against the checkpoint, and keep its tying of embeddings, so no --init-… is needed again."""
    saved = checkpoint.record
    if saved.kind != record.kind:
        raise UserError(
            f"{checkpoint.path} is a {saved.kind}, so a {record.kind} cannot go on from it. "
            "Choose another --save-dir; to start from an LM, use --init-encoder or --init-decoder."
        )
    for role, stack in record.stacks.items():
        is_optional = isinstance(checkpoint, StartingModel)
        check_same_shape(str(checkpoint.path), saved.stacks[role].shape, stack.shape, role, is_optional)
    contradiction = "no" if saved.shared_embeddings else "yes"
    if saved.kind == TRANSLATOR and cfg.share_embeddings == contradiction:
        raise UserError(f"{checkpoint.path} was not trained with --share-embeddings {cfg.share_embeddings}. Drop it.")
    if (saved.labels, saved.pooling, saved.sentences) != (record.labels, record.pooling, record.sentences):
        raise UserError(f"{checkpoint.path} has other labels, examples or --pooling. Choose another --save-dir.")
    directions = saved.directions + [pair for pair in record.directions if pair not in saved.directions]
    return replace(
        record,
        shared_embeddings=saved.shared_embeddings,
        directions=directions,
        memory_length=saved.memory_length,
        length_penalties=saved.length_penalties,
        aligned_encoder=saved.aligned_encoder,
    )


def _initialise(network: Network, cfg: TransformerXLConfig, request: ModelRequest) -> None:
    """Give the network its starting weights, unless fairseq will load those of a checkpoint."""
    record, earlier = network.record, request.resuming
    if isinstance(earlier, StartingModel):
        load_weights(network, earlier.weights, "", str(earlier.path))
        network.train().requires_grad_(True)
    if earlier is None and request.states is not None:
        assert isinstance(network, TranslationModel)
        start_in_space(network.stacks, request.states, request.folder)
        name = public_name(request.states.manifest.encoder.name)
        request.starts.append(History.of_start(PUBLIC_MODEL, name, ["encoder"]))
    if earlier is None and cfg.init_embeddings:
        fresh = [role for role in record.stacks if role not in _starts(cfg)]
        if not fresh or (record.shared_embeddings and _starts(cfg)):
            raise UserError("Every token table starts from a language model, so --init-embeddings has no use. Drop it.")
        initialise_embeddings([network.stack(role) for role in fresh], Path(cfg.init_embeddings), request.folder)
        request.starts.append(History.of_start(WORD_VECTORS, short_name(cfg.init_embeddings), fresh))
    for role, path in _starts(cfg).items():
        if role not in record.stacks:
            raise UserError(f"A {record.kind} has no {role}. Use --init-{next(iter(record.stacks))} instead.")
        if earlier is not None:
            logger.info(f"--init-{role} is not read, since training goes on from {earlier.path}")
        elif is_public_model(path):
            import_encoder(network.stack(role), path, request.folder)
            request.starts.append(History.of_start(PUBLIC_MODEL, public_name(path), [role]))
        else:
            request.starts.append(initialise_stack(network.stack(role), role, path, record, str(request.folder.path)))
    if record.kind == TRANSLATOR:
        logger.info(f"encoder and decoder have {'one token table' if record.shared_embeddings else 'two token tables'}")


def _freeze(network: Network, layers: int) -> None:
    if layers:
        record = network.record
        if record.aligned_encoder is not None:
            raise UserError("The public layers of an aligned encoder are frozen already. Drop --frozen-layers.")
        if "encoder" not in record.stacks or not 0 < layers <= record.stacks["encoder"].shape.layers:
            raise UserError("--frozen-layers must lie between 0 and the number of the encoder's layers.")
        # A masked LM never sees the same input twice, so keeping the frozen layers' states would gain nothing.
        network.stack("encoder").freeze(layers, keeps_states=record.kind != MASKED_LM)


for _architecture in SIZES:
    if _architecture != NAME:  # `stack_shape` looks the sizes up by name, so there is nothing to set here
        register_model_architecture(NAME, _architecture)(lambda cfg: None)
