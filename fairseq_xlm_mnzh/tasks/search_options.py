"""Completes and checks the options of fairseq-generate and fairseq-interactive that concern the search."""

import logging
from argparse import Namespace

from fairseq import utils
from fairseq.dataclass.configs import GenerationConfig

from ..compat.option_checks import warn_of_idle
from ..config_fields import flag
from ..errors import UserError
from ..search.beam_search import check_length_penalty
from ..storage.checkpoints import read_checkpoint
from ..storage.model_record import CAUSAL_LM
from ..storage.prepared_folder import PreparedFolder

logger = logging.getLogger(__name__)

_MOST_BEAM, _MOST_LENGTH = 1000, 100_000
_LEAST_TEMPERATURE, _LARGEST_WEIGHT = 1e-3, 1e6  # past these, scores overflow
_NEEDS = {
    "sampling_topk": "sampling",
    "sampling_topp": "sampling",
    "lm_weight": "lm_path",
    "lm_path": "lm_weight",
}
_KINDS_OF_SEARCH = ("sampling", "diverse_beam_groups", "diversity_rate", "match_source_len", "constraints")
_SHAPING_THE_SEARCH = (
    *_KINDS_OF_SEARCH,
    *("beam", "nbest", "min_len", "unnormalized", "unkpen", "prefix_size", "no_repeat_ngram_size", "temperature"),
    "lm_path",
)


def check_search(args: Namespace) -> None:
    """Refuse what fairseq's search would fail on, or pass over. The checkpoints have been checked."""
    for name in ("bpe", "tokenizer", "post_process", "replace_unk"):
        if getattr(args, name):
            raise UserError(f"This task reads and writes raw text by itself. Drop {flag(name)}.")
    _check_limits(args)
    _check_kind_of_search(args)
    if args.lm_path:
        read_checkpoint(args.lm_path).record.check_use(args.lm_path, CAUSAL_LM, PreparedFolder(args.data))
    if hasattr(args, "buffer_size"):
        _check_interactive(args)
    else:
        _check_generate(args)


def _is_given(args: Namespace, name: str) -> bool:
    return getattr(args, name) != getattr(GenerationConfig, name)


def _check_limits(args: Namespace) -> None:
    if args.beam < 1 or not 0 <= args.min_len <= args.max_len_b:
        raise UserError("--beam must be at least 1, and --min-len between 0 and --max-len-b.")
    if not 1 <= args.nbest <= args.beam <= _MOST_BEAM:
        raise UserError(f"--nbest must lie between 1 and --beam, and --beam must be {_MOST_BEAM} or less.")
    if not 0 <= args.max_len_a <= _MOST_LENGTH or args.max_len_b > _MOST_LENGTH:
        raise UserError(f"--max-len-a and --max-len-b must lie between 0 and {_MOST_LENGTH:,}.")
    for path in utils.split_paths(args.path):
        positions = read_checkpoint(path).record.stacks["decoder"].shape.max_positions
        if max(args.min_len, args.prefix_size) >= positions - 1:
            raise UserError(f"{path} writes under {positions} subwords. Lower --min-len and --prefix-size to fit.")
    if args.lenpen is not None:
        check_length_penalty(args.lenpen, "--lenpen")
    if not _LEAST_TEMPERATURE <= args.temperature <= _LARGEST_WEIGHT:
        raise UserError(f"--temperature must lie between {_LEAST_TEMPERATURE} and {_LARGEST_WEIGHT:,.0f}.")
    for name in ("unkpen", "lm_weight", "diverse_beam_strength", "diversity_rate"):
        if abs(getattr(args, name)) > _LARGEST_WEIGHT:
            raise UserError(f"{flag(name)} is too large to compute with. Give a number near 1.")
    for name in ("prefix_size", "no_repeat_ngram_size"):
        if getattr(args, name) < 0:
            raise UserError(f"{flag(name)} must be 0 or more.")


def _check_kind_of_search(args: Namespace) -> None:
    kinds = [flag(name) for name in _KINDS_OF_SEARCH if _is_given(args, name)]
    if len(kinds) > 1:
        raise UserError(f"{' and '.join(kinds)} are different kinds of search. Give one of them.")
    for name, needed in _NEEDS.items():
        if _is_given(args, name) and not _is_given(args, needed):
            raise UserError(f"{flag(name)} does nothing without {flag(needed)}. Give both, or neither.")
    if args.sampling and args.nbest != args.beam:
        raise UserError(f"--sampling draws as many translations as --beam. Give --nbest {args.beam}, or --beam 1.")
    if _is_given(args, "sampling_topk") and _is_given(args, "sampling_topp"):
        raise UserError("--sampling-topk and --sampling-topp do not work together. Give one of them.")
    if _is_given(args, "sampling_topk"):
        size = PreparedFolder(args.data).pipeline.subwords.own_count
        if not 1 <= args.sampling_topk <= size:
            raise UserError(f"--sampling-topk must lie between 1 and {size}, the size of the vocabulary.")
    if _is_given(args, "sampling_topp") and not 0 < args.sampling_topp <= 1:
        raise UserError("--sampling-topp must be above 0, and at most 1.")
    if _is_given(args, "diversity_rate") and args.diversity_rate < 0:
        raise UserError("--diversity-rate must be 0 or more.")
    if _is_given(args, "diverse_beam_groups"):
        if args.diverse_beam_groups < 1 or args.beam % args.diverse_beam_groups:
            raise UserError(f"--diverse-beam-groups must divide --beam, which is {args.beam}.")
    elif _is_given(args, "diverse_beam_strength"):
        warn_of_idle(["diverse_beam_strength"], "without --diverse-beam-groups")
    if args.unnormalized and args.lenpen is not None:
        warn_of_idle(["lenpen"], "with --unnormalized")


def _check_interactive(args: Namespace) -> None:
    if args.print_alignment == "soft":
        raise UserError("fairseq-interactive prints only hard alignments. Drop 'soft', or use fairseq-generate.")
    if args.batch_size and args.batch_size > max(1, args.buffer_size):
        raise UserError(f"A batch is taken from the buffer. Give --buffer-size {args.batch_size} or more.")


def _check_generate(args: Namespace) -> None:
    if args.gen_subset == "mono" and (args.score_reference or args.prefix_size):
        raise UserError("Monolingual text has no references. Drop --score-reference and --prefix-size.")
    if args.score_reference:
        idle = [name for name in _SHAPING_THE_SEARCH if _is_given(args, name)]
        idle += [name for name in ("lenpen", "int8", "glossary", "stock_search") if getattr(args, name)]
        warn_of_idle(idle, "with --score-reference")
        logger.warning("--score-reference: the last line compares the references with themselves. Read the H- lines.")
    if args.num_shards > 1:  # fairseq-generate has these options, and reads the other two in their place
        args.distributed_world_size, args.distributed_rank = args.num_shards, args.shard_id
