"""Print the peak GPU memory of updates on the worst batch that a plan allows.

python gpu_peak.py VOCABULARY LONGEST OPTION...
"""

import sys

import torch
from fairseq import options
from fairseq.data import Dictionary
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from fairseq_xlm_mnzh.criterions.cross_entropy import XlmTranslationCriterion
from fairseq_xlm_mnzh.models.config import dropout_rates, stack_shape
from fairseq_xlm_mnzh.models.networks import TranslationModel
from fairseq_xlm_mnzh.storage.model_record import TRANSLATOR, ModelRecord, StackRecord
from running import PLUGIN


class Task(FairseqTask):
    """The trainer needs a task, but these batches come from no data folder."""

    target_dictionary = None


def peak_bytes(vocabulary, longest, flags):
    args = options.parse_args_and_arch(options.get_training_parser(), ["unused", *PLUGIN, *flags])
    cfg = convert_namespace_to_omegaconf(args)
    stacks = {role: StackRecord(stack_shape(cfg.model, role, vocabulary, 2), "") for role in ("encoder", "decoder")}
    record = ModelRecord(TRANSLATOR, ["mn", "zh"], stacks, shared_embeddings=True)
    with torch.device("cuda"):
        model = TranslationModel(record, Dictionary(), dropout_rates(cfg.model))
    task = Task(cfg.task)
    trainer = Trainer(cfg, task, model, XlmTranslationCriterion(task, 0.1, args.r_drop))
    tokens = torch.randint(300, vocabulary, (max(1, args.max_tokens // longest), longest))
    given = {"src_tokens": tokens, "prev_output_tokens": tokens, "src_language": 0, "tgt_language": 1}
    batch = {"net_input": given, "target": tokens, "scored": (tokens >= 0).numpy(), "group": "a", "groups": ["a"]}
    batch |= {"ntokens": tokens.numel(), "nsentences": len(tokens)}
    torch.cuda.reset_peak_memory_stats()
    torch.cuda.reset_peak_memory_stats = lambda: None  # fairseq would do it after each update
    for _ in range(2):  # the first makes the optimiser's state
        trainer.train_step([batch], raise_oom=True)
    return torch.cuda.max_memory_allocated()


if __name__ == "__main__":
    print(peak_bytes(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
