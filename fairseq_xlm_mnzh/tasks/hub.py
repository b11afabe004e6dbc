"""What fairseq's `from_pretrained` returns for this plugin's models."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.dataclass.configs import GenerationConfig
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor, nn

from ..compat import plugin
from ..errors import UserError
from ..inference.backend import BEAM
from ..inference.languages import directions_by_source, language_of
from ..inference.loading import Model, locate_model
from ..inference.translator import Translator
from ..search.beam_search import check_length_penalty
from ..search.step_processors import MAX_LEN_A, MAX_LEN_B
from ..storage.checkpoints import chosen_checkpoint, read_checkpoint
from ..storage.model_record import TRANSLATOR
from ..storage.prepared_folder import PreparedFolder
from ..text.tokenising.subwords import EOS
from .directions import AS_TRAINED, GeneratingConfig, chosen_glossary, chosen_suffixes

logger = logging.getLogger(__name__)

_FOR_LOADING = {"glossary", "no_glossary", "suffixes", "int8", "tm"}
_FOR_SCORING = {"source_lang", "target_lang"}
_FOR_EACH_CALL = {*_FOR_SCORING, "beam", "lenpen"}
_HOUSEKEEPING = {"user_dir", "task", "cpu", "max_tokens", "batch_size", "skip_invalid_size_inputs"}
_OF_FAIRSEQS_SEARCH = {field.name for field in fields(GenerationConfig)} - {"replace_unk"}
_OF_FAIRSEQS_SEARCH |= {"inference_step_args", "prefix_allowed_tokens_fn"}
_OF_THE_TASK = {field.name for field in fields(GeneratingConfig)}


class HubInterface(GeneratorHubInterface):
    """fairseq's hub interface, in which `translate` gives what `Translator` gives.

    Options that `Translator` lacks, such as sampling, run fairseq's own search, as fairseq-interactive
    does. That needs a checkpoint, and treats each text as one sentence.
    """

    def __init__(self, cfg: Any, task: Any, models: list[Any]) -> None:
        super().__init__(cfg, task, models)
        self._record = models[0].record
        self._members: list[Model] = []  # none, unless the models are translators
        self._translators: dict[torch.device, Translator] = {}
        self._options: dict[str, Any] = {}
        if self._record.kind == TRANSLATOR:
            self._members = [Model(task.folder, model.record, model.stacks, task.glossaries()) for model in models]
            self._options = {name: task.cfg[name] for name in (*_FOR_LOADING, "source_lang", "target_lang")}

    @classmethod
    def open(cls, path: Path, checkpoint_file: str, data: str, options: Mapping[str, Any]) -> "HubInterface":
        """Open whatever `Translator.load` opens, or checkpoints. The arguments are those of `from_pretrained`."""
        _refuse_unknown(options, _OF_THE_TASK)
        if checkpoint_file != "model.pt" or chosen_checkpoint(path).is_file():
            hub = cls._of_checkpoints(path, checkpoint_file, data, options)
        else:
            location = locate_model(path, None if data == "." else data)
            if location.data is None:
                hub = cls._of_model(location.load())
            else:
                hub = cls._of_checkpoints(location.path, checkpoint_file, str(location.data.resolve()), options)
        hub._options = {name: value for name, value in options.items() if name not in _HOUSEKEEPING}
        return hub

    @classmethod
    def _of_model(cls, model: Model) -> "HubInterface":
        hub = cls.__new__(cls)
        nn.Module.__init__(hub)
        hub.task, hub.stacks = None, nn.ModuleList(model.stacks)
        hub._record, hub._members, hub._translators = model.record, [model], {}
        hub.register_buffer("_float_tensor", torch.zeros(1))  # by which fairseq tells the device
        return hub

    @classmethod
    def _of_checkpoints(cls, path: Path, checkpoint_file: str, data: str, options: Mapping[str, Any]) -> "HubInterface":
        files = [str(path / name) for name in checkpoint_file.split(os.pathsep)]
        if checkpoint_file == "model.pt":
            files = [str(chosen_checkpoint(path))]
        records = [read_checkpoint(file).record for file in files]
        if data == "." and not plugin.is_prepared_folder(path):
            data = plugin.task_settings(files[0])["data"]
            if not plugin.is_prepared_folder(data):
                raise UserError(f"{files[0]} was trained on {data}, which is not there. Give data_name_or_path.")
        elif data.startswith("."):  # to fairseq, such a path starts from the checkpoint's folder
            data = str(Path(files[0]).parent / data)
        for file, record in zip(files, records, strict=True):
            record.check_use(file, records[0].kind, PreparedFolder(data))
        overrides = {"glossary": None, "tm": None, **options, "data": data}
        overrides.pop("task", None)
        models, cfg, task = checkpoint_utils.load_model_ensemble_and_task(files, arg_overrides=overrides)
        return cls(cfg, task, models)

    def translate(
        self, sentences: str | Iterable[str], beam: int | None = None, verbose: bool = False, **kwargs: Any
    ) -> Any:
        """Translate a text, or each of several. The options are fairseq's, with `source_lang` and `target_lang`."""
        _refuse_unknown(kwargs, set())
        options = self._options | {name: value for name, value in kwargs.items() if name not in _HOUSEKEEPING}
        options["beam"] = options.get("beam", BEAM) if beam is None else beam
        if isinstance(sentences, str):
            return self.translate([sentences], beam, verbose, **kwargs)[0]
        texts = list(sentences)
        if not set(options) <= _FOR_LOADING | _FOR_EACH_CALL:
            return [self._by_fairseqs_search(text, verbose, options) for text in texts]
        direction = options.get("source_lang"), options.get("target_lang")
        search = {"beam": options["beam"], "length_penalty": options.get("lenpen")}
        found = self.translator.translate_in_detail(texts, *direction, **search)
        for text, translation in zip(texts, found, strict=True):
            if verbose:
                logger.info(f"S\t{text}\nH\t{translation.score}\t{translation.text}")
            if translation.warning:
                logger.warning(translation.warning)
        return [translation.text for translation in found]

    def sample(self, sentences: str | Iterable[str], beam: int = 1, verbose: bool = False, **kwargs: Any) -> Any:
        """As in fairseq, this is `translate` with a beam of 1, and draws at random only with `sampling=True`."""
        return self.translate(sentences, beam, verbose, **kwargs)

    def score(self, sentences: str | Iterable[str], targets: str | Iterable[str] | None = None, **kwargs: Any) -> Any:
        """Score the translation of a sentence, or of each of several, as `Translator.score` does.

        Each result has fairseq's keys: `tokens`, `score` and `positional_scores`. The options are `source_lang` and
        `target_lang`.
        """
        if not self._members:
            raise UserError(f"This model is a {self._record.kind}. Score with fairseq-eval-lm or fairseq-validate.")
        if targets is None:
            raise UserError("A translator scores pairs. Call score(sentences, targets), or use --score-reference.")
        options = self._options | {name: value for name, value in kwargs.items() if name not in _HOUSEKEEPING}
        beyond_translator = set(self._options) & (_OF_THE_TASK - _FOR_LOADING)
        if unused := (set(kwargs) | beyond_translator) - _FOR_SCORING - _HOUSEKEEPING:
            raise UserError(f"The option {min(unused)} has no use in scoring. Leave it out.")
        if isinstance(sentences, str):
            return self.score([sentences], targets, **kwargs)[0]
        direction = options.get("source_lang"), options.get("target_lang")
        index_of = {piece: index for index, piece in enumerate(self._pipeline.subwords.pieces)}
        results = []
        for pair in self.translator.score(list(sentences), targets, *direction):
            if pair.warning:
                logger.warning(pair.warning)
            tokens = torch.tensor([index_of[piece] for piece in pair.subwords], dtype=torch.long)
            scores = {"score": torch.tensor(pair.score), "positional_scores": torch.tensor(pair.log_probs)}
            results.append({"tokens": tokens, **scores})
        return results

    def generate(self, tokenized_sentences: Any, beam: int = BEAM, verbose: bool = False, **kwargs: Any) -> Any:
        """Return fairseq's hypotheses for sentences that `encode` has turned into ids."""
        _refuse_unknown(kwargs, set())
        self._check_can_generate()
        if torch.is_tensor(tokenized_sentences) and tokenized_sentences.dim() == 1:
            return self.generate([tokenized_sentences], beam, verbose, **kwargs)[0]
        if not len(tokenized_sentences):
            return []
        options = self._options | kwargs
        text = " ".join(self._pipeline.decode(ids.tolist()) for ids in tokenized_sentences)
        source, target = self._direction_of(text, options)
        self.task.cfg.source_lang, self.task.cfg.target_lang = source, target
        search = {"max_len_a": MAX_LEN_A, "max_len_b": MAX_LEN_B, "lenpen": self._record.length_penalty(source, target)}
        search |= {name: options[name] for name in _OF_FAIRSEQS_SEARCH - {"beam"} if options.get(name) is not None}
        check_length_penalty(search["lenpen"], "lenpen")
        self.task.end_document()
        return super().generate(tokenized_sentences, beam, verbose, **{"nbest": beam, **search})

    def encode(self, sentence: str) -> Tensor:
        """Return the ids of a sentence's subwords, as the model reads them."""
        language = self._options.get("source_lang") or language_of(sentence, self._pipeline.languages)
        ids = self._pipeline.encode(sentence, language or self._record.languages[0], as_source=True)
        return torch.tensor([*ids, EOS])

    def decode(self, tokens: Tensor) -> str:
        """Return the text that some ids spell."""
        return self._pipeline.decode(tokens.tolist())

    @property
    def translator(self) -> Translator:
        """The `Translator` behind this interface. It keeps copies of weights, so each device needs a new one."""
        if self.device not in self._translators:
            translator = Translator(
                self._translating_models(),
                device=str(self.device),
                int8=bool(self._options.get("int8")),
                glossary=chosen_glossary(self._options.get("glossary"), bool(self._options.get("no_glossary"))),
                suffixes=chosen_suffixes(self._options.get("suffixes", AS_TRAINED)),
                tm=self._options.get("tm"),
            )
            self._translators = {self.device: translator}
        return self._translators[self.device]

    @property
    def _pipeline(self) -> Any:
        return self._members[0].text.pipeline if self.task is None else self.task.folder.pipeline

    def _translating_models(self) -> list[Model]:
        if not self._members:
            raise UserError(f"This model is a {self._record.kind}, and writes no text. Load a translator.")
        return self._members

    def _check_can_generate(self) -> None:
        self._translating_models()
        if self.task is None:
            raise UserError(
                "A model folder translates with beam, lenpen, source_lang and target_lang alone. "
                "For fairseq's other options, and for generate(), load a checkpoint with its data folder."
            )

    def _direction_of(self, text: str, options: Mapping[str, Any]) -> tuple[str, str]:
        source = options.get("source_lang") or language_of(text, self._pipeline.languages)
        targets = directions_by_source(self._record.directions, options.get("source_lang"), options.get("target_lang"))
        if source not in targets:
            source = next(iter(targets))
        return source, targets[source]

    def _by_fairseqs_search(self, text: str, verbose: bool, options: Mapping[str, Any]) -> str:
        own = {name: value for name, value in options.items() if name in _OF_FAIRSEQS_SEARCH | _FOR_EACH_CALL}
        self._check_can_generate()
        source, target = self._direction_of(text, options)
        self.task.cfg.source_lang = source
        (tokens,), _ = self.task.get_interactive_tokens_and_lengths([text], str)  # which keeps the raw text
        own.update(source_lang=source, target_lang=target)
        best, *_ = self.generate(tokens, verbose=verbose, **own)
        return self.decode(best["tokens"])


def _refuse_unknown(options: Mapping[str, Any], others: set[str]) -> None:
    if unknown := set(options) - others - _FOR_EACH_CALL - _HOUSEKEEPING - _OF_FAIRSEQS_SEARCH:
        raise UserError(
            f"The option {min(unknown)} has no use here: the model reads and writes raw text by itself, and takes "
            "its task's options from from_pretrained. Leave it out."
        )
