"""Defines what all tasks share: the data folder, batching, and the checks on checkpoints."""

import copy
import gc
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, List, Optional  # noqa: UP035

import torch
from fairseq import utils
from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask
from omegaconf import II, MISSING

from ..aligned.options import open_store
from ..aligned.store import StateStore
from ..allocator import freeze_imports, keep_freed_memory
from ..compat.plugin import is_in_command
from ..config_fields import option
from ..criterions.cross_entropy import GroupedCriterion
from ..data.batches import BatchLimits, BatchSource, EpochKey, Split, source_probabilities
from ..data.loading import EpochIterator
from ..data.pairs import Side
from ..errors import UserError
from ..models.networks import Network
from ..models.transformer_xl import ModelRequest
from ..modules.kernels.precision import cpu_has_bf16
from ..modules.stack import Stack
from ..optim import adam
from ..storage.checkpoints import Checkpoint, read_checkpoint
from ..storage.model_record import ModelRecord, stored_history
from ..storage.prepared_folder import DICTIONARY, SPLITS, Corpus, PreparedFolder, View
from ..storage.starting_model import StartingModel
from ..storage.token_files import TokenStore
from ..storage.training_history import Glossaries, History, joined_starts, newest_first
from ..text.languages import parse_languages
from . import defaults, fine_tuning
from .stage_log import StageLog, history_to_continue

logger = logging.getLogger(__name__)


@dataclass
class XlmConfig(FairseqDataclass):
    """The options of every task, followed by those of fairseq's own that a task must read."""

    data: str = field(default=MISSING, metadata={"help": "the bin folder that mnzh prepare wrote"})
    langs: Optional[str] = option(None, "use only these of the data folder's languages, such as mn,zh")
    sampling_alpha: float = option(
        0.7, "each batch's language or pair is drawn in proportion to its number of sentences to this power"
    )
    cpu_bf16: bool = option(False, "on a CPU with AVX-512 BF16, train with matrix products in bfloat16")
    fp32: bool = option(False, "train on a GPU in full precision (default: --bf16 where the card has it, else --fp16)")

    cpu: bool = II("common.cpu")
    train_subset: str = II("dataset.train_subset")
    update_freq: List[int] = II("optimization.update_freq")  # noqa: UP006
    save_dir: str = II("checkpoint.save_dir")
    restore_file: str = II("checkpoint.restore_file")
    checkpoint_suffix: str = II("checkpoint.checkpoint_suffix")
    continue_once: Optional[str] = II("checkpoint.continue_once")
    finetune_from_model: Optional[str] = II("checkpoint.finetune_from_model")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")


class XlmTask(FairseqTask):
    """The base class of our tasks.

    A subclass names its kind of model and its criterion, and makes the `sources` of a split.
    """

    kind: str
    criterion_name: str
    metric_names: tuple[str, ...] = ("ppl",)  # logged overall and for each group

    def __init__(self, cfg: XlmConfig) -> None:
        super().__init__(cfg)
        if is_in_command():  # these change the whole process, which a program that loads a model has not asked for
            keep_freed_memory()
            freeze_imports()
        self.folder = PreparedFolder(cfg.data)
        languages = parse_languages(cfg.langs) if cfg.langs else self.folder.languages
        self.languages = sorted(languages, key=self.folder.language_index)
        self.dictionary = Dictionary.load(str(self.folder.file(DICTIONARY)))
        if self.dictionary.symbols != self.folder.pipeline.subwords.pieces:
            raise self.folder.damaged(DICTIONARY, "is not the vocabulary that the folder was prepared with")
        self.directions: list[list[str]] = []
        self.model_request: ModelRequest | None = None
        self.record: ModelRecord | None = None
        self.stage_log = StageLog(cfg._name or type(self).__name__, self.folder)
        self.starting_weights: dict[str, torch.Tensor] | None = None  # those of --finetune-from-model, until loaded
        self._loading: ModelRecord | None = None
        self._loaded_history = History()
        self._selects_checkpoints = False

    @property
    def source_dictionary(self) -> Dictionary:
        return self.dictionary

    @cached_property
    def target_dictionary(self) -> Dictionary:
        """The dictionary without the pieces that only a public model's encoder reads."""
        own, count = copy.copy(self.dictionary), self.folder.pipeline.subwords.own_count
        own.symbols, own.count = own.symbols[:count], own.count[:count]
        own.indices = {symbol: index for index, symbol in enumerate(own.symbols)}
        return own

    # The command line: compat.runtime calls these two.

    @classmethod
    def set_command_defaults(cls, parser: ArgumentParser, architecture: str | None) -> None:
        """Give fairseq's options the defaults that suit this task and the --arch, if one was given."""
        # Batches are cheap to build, and on a CPU a loader worker would compete with training for the cores.
        parser.set_defaults(num_workers=int(torch.cuda.is_available()), is_arch_given=architecture is not None)
        defaults.set_training_defaults(parser, architecture, cls.criterion_name)

    @classmethod
    def complete_arguments(cls, args: Namespace) -> None:
        """Fill in the options that depend on others, and check the checkpoints that they name."""
        defaults.complete_arguments(args, cls.default_best_metric(args))
        if getattr(args, "path", None):  # later on, fairseq no longer says which file it is loading
            folder = PreparedFolder(args.data)
            for path in utils.split_paths(args.path):
                read_checkpoint(path).record.check_use(path, cls.kind, folder)
        elif not defaults.is_training(args):
            raise UserError("There is no model to run. Give --path CHECKPOINT.")
        elif args.finetune_from_model:
            fine_tuning.complete_arguments(args)

    @classmethod
    def default_best_metric(cls, args: Namespace) -> str:
        """Return the metric that chooses the best checkpoint, unless the user names one."""
        return "loss"

    # Models and checkpoints.

    def state_dict(self) -> dict[str, Any]:
        """Return the model's record and history, which fairseq stores in each checkpoint."""
        return {} if self.record is None else self.record.to_task_state(self.stage_log.history())

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Take in a checkpoint's record and history. fairseq calls this just before it builds that model."""
        self._loading = ModelRecord.from_task_state(state_dict, "The checkpoint")
        self._loading.check_use("The checkpoint", self.kind, self.folder)
        self._loaded_history = stored_history(state_dict) or History()

    def glossaries(self) -> Glossaries:
        """Return the data folder's glossaries, then those from the loaded checkpoint's earlier training."""
        return newest_first(self.folder.glossaries(), self._loaded_history.glossaries)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Network:
        self.model_request = self._request(from_checkpoint)
        model = super().build_model(cfg, from_checkpoint)
        if not from_checkpoint:
            self._begin_stage(self.model_request, model.record)
        # Training will replace the checkpoint's file, which Windows refuses while any of it is still mapped.
        self.model_request = None
        gc.collect()
        self.record = model.record
        self._selects_checkpoints = not from_checkpoint
        if self.cfg.cpu_bf16 and not from_checkpoint:
            self._train_in_bf16(model)
        return model

    def _request(self, from_checkpoint: bool) -> ModelRequest:
        if not from_checkpoint:
            earlier = self._model_to_continue()
            return ModelRequest(self.kind, self.folder, self.model_facts(), resuming=earlier, states=self.state_store)
        facts = {} if self._loading else self.model_facts()
        return ModelRequest(self.kind, self.folder, facts, loading=self._loading)

    def _begin_stage(self, request: ModelRequest, record: ModelRecord) -> None:
        earlier = request.resuming
        if earlier is None:
            self.stage_log.begin(joined_starts(request.starts), record, is_resumed=False)
        elif isinstance(earlier, StartingModel):
            self.stage_log.begin(earlier.history, record, is_resumed=False)
            self.starting_weights = earlier.weights
        else:
            self.stage_log.begin(history_to_continue(earlier, self.folder), record, is_resumed=True)

    def _train_in_bf16(self, model: Network) -> None:
        if not cpu_has_bf16() or (torch.cuda.is_available() and not self.cfg.cpu):
            logger.info("--cpu-bf16 has no effect: training is not on a CPU with AVX-512 BF16")
            return
        for module in model.modules():
            if isinstance(module, Stack):
                module.train_in_bf16()

    def model_facts(self) -> dict[str, Any]:
        """Return the fields of a new model's record that the task decides."""
        return {"directions": self.directions}

    @cached_property
    def state_store(self) -> StateStore | None:
        """The store of --aligned-states, if that is given. Translating needs none, so only training opens it."""
        return open_store(self.cfg, self.folder)

    def _model_to_continue(self) -> Checkpoint | StartingModel | None:
        """Return the checkpoint that this run resumes from, or else the model that it starts from, if it has either."""
        cfg = self.cfg
        path = fine_tuning.resumed_path(cfg)
        if path is not None:
            checkpoint = read_checkpoint(path)
            checkpoint.record.check_text(path, self.folder.manifest.vocabulary_hash, self.folder.languages, cfg.data)
            return checkpoint
        if cfg.finetune_from_model:
            return fine_tuning.read_starting_model(cfg.finetune_from_model, self.folder, self.state_store)
        return None

    def build_criterion(self, cfg: Any) -> GroupedCriterion:
        if getattr(cfg, "_name", None) != self.criterion_name:
            raise UserError(f"This task trains with --criterion {self.criterion_name}. Leave --criterion out.")
        return super().build_criterion(cfg)

    def gather_progress(self, model: Network) -> dict[str, Any]:
        """Return what else a checkpoint needs for training to go on exactly. Every device calls this together."""
        own = model.training_memories.state()
        each: list[Any] = [own]
        if model.memory_length and torch.distributed.is_initialized():
            each *= torch.distributed.get_world_size()
            torch.distributed.all_gather_object(each, own)
        newer = {stream: kept for theirs in each for stream, kept in theirs.items()}
        return {"memories": model.training_memories.restored | newer}

    def restore_progress(self, model: Network, progress: dict[str, Any]) -> None:
        """Give the model back what `gather_progress` returned."""
        model.training_memories.restored = progress["memories"]

    def set_memory_length(self, model: Network, length: int) -> None:
        """Set how many tokens the model remembers, and refuse a memory that it cannot have."""
        if length < 0:
            raise UserError("--mem-len must be 0 or more.")
        if length > 0 and not all(stack.shape.is_relative for stack in model.record.stacks.values()):
            raise UserError("Memory needs relative positions. Give --mem-len 0, or train a new model that has them.")
        model.memory_length = length

    def optimizer_step(self, optimizer: Any, model: Network, update_num: int) -> None:
        if adam.can_fuse(optimizer):
            adam.fused_step(optimizer.optimizer)
        else:
            super().optimizer_step(optimizer, model, update_num)
        self.stage_log.note_update(update_num)

    @property
    def most_tokens(self) -> int:
        """The number of tokens in the longest sentence that the model takes."""
        assert self.record is not None, "build the model before loading data"
        return min(stack.shape.max_positions for stack in self.record.stacks.values())

    # Data.

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        """Return a source of batches for each language or direction of a split."""
        raise NotImplementedError

    def text(self, corpora: list[Corpus], split: str, language: str, view: View) -> TokenStore:
        """Open one language's sentences in a split of these corpora, as one sequence."""
        return TokenStore(self.folder.token_files(corpora, split, language, view))

    def side(self, corpora: list[Corpus], split: str, language: str, view: View) -> Side:
        """Return that `text` with its language's index, as one side of a batch."""
        return Side(self.folder.language_index(language), self.text(corpora, split, language, view))

    def monolingual(self, split: str, language: str) -> list[Corpus]:
        """Return a language's monolingual corpora, to which --with-pair-text adds the training pairs."""
        return self.folder.monolingual(split, language, getattr(self.cfg, "with_pair_text", False) and split == "train")

    def has_sharded_data(self, split: str) -> bool:
        return False  # to fairseq, any colon in the path would mean shards

    def load_dataset(self, split: str, combine: bool = False, **kwargs: Any) -> None:
        # Of the callers that name the training split, only the trainer wants it sampled, and it alone combines.
        if split == self.cfg.train_subset and combine:
            self.datasets[split] = self.training_split(split)
            return
        self.datasets[split] = Split(self._found(split, self.sources(split, False)))
        for source in self.datasets[split].sources:
            logger.info(f"{split} {source.name}: {source.sentences:,} sentences")
        if self._selects_checkpoints:
            self._check_best_metric(self.logged_metrics(self.datasets[split].groups))

    def _found(self, split: str, sources: Sequence[BatchSource]) -> Sequence[BatchSource]:
        if not sources:
            raise UserError(
                f"{self.cfg.data} has no '{split}' text for this task. Splits are called {', '.join(SPLITS)}."
            )
        return sources

    def training_split(self, split: str) -> Split:
        """Return a split as training reads it, with the source of each batch drawn at random."""
        return self.sampled(split, self._found(split, self.sources(split, True)))

    def sampled(self, label: str, sources: Sequence[BatchSource]) -> Split:
        """Return a split that draws from these sources by --sampling-alpha, and log their shares under `label`."""
        for source, share in zip(sources, source_probabilities(sources, self.cfg.sampling_alpha), strict=True):
            logger.info(f"{label} {source.name}: {source.sentences:,} sentences, {share:.1%} of the batches")
        return Split(sources, True, self.cfg.sampling_alpha)

    def logged_metrics(self, groups: Sequence[str]) -> list[str]:
        """Return the metrics that can choose the best checkpoint, when validation has these groups."""
        return ["loss", *self.metric_names, *(f"{metric}_{group}" for metric in self.metric_names for group in groups)]

    def _check_best_metric(self, known: list[str]) -> None:
        """Refuse a metric that is never logged, which would otherwise fail only after the first epoch."""
        if self.cfg.best_checkpoint_metric not in known:
            raise UserError(
                f"--best-checkpoint-metric {self.cfg.best_checkpoint_metric} is not logged. "
                f"Use one of {', '.join(known)}."
            )

    def get_batch_iterator(
        self,
        dataset: Split,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        seed: int = 1,
        num_shards: int = 1,
        shard_id: int = 0,
        num_workers: int = 0,
        epoch: int = 1,
        **unused: Any,
    ) -> EpochIterator:
        """Return a new iterator for each epoch. The split has already shuffled it and dealt with long sentences."""
        passes = self.cfg.update_freq[min(epoch, len(self.cfg.update_freq)) - 1] if dataset.training else 1
        key = EpochKey(BatchLimits(max_tokens, max_sentences, num_shards * passes), seed, epoch)
        return EpochIterator(dataset, key, num_shards, shard_id, num_workers)
