"""fairseq's own options either work with our tasks, or get one message."""

import contextlib
import io
import re
import shlex
import shutil

import pytest
import sacrebleu
from fairseq import options
from fairseq.optim import lr_scheduler
from fairseq_cli import generate

from fairseq_xlm_mnzh.errors import UserError
from running import interactive, logged, output_lines, refusal, run

PARSERS = {
    "train": options.get_training_parser,
    "generate": options.get_generation_parser,
    "interactive": options.get_interactive_generation_parser,
    "validate": options.get_validation_parser,
    "eval-lm": options.get_eval_lm_parser,
}


@pytest.fixture(scope="module")
def weak(translator):
    return translator.folder / "checkpoint3.pt"


@pytest.fixture(scope="module")
def parsed(corpus, weak, clm):
    """Read a command line in this process, with neither --user-dir nor, but for training, --task."""
    translating = ["--path", weak, "-s", "mn", "-t", "zh"]
    fixed = {"train": ["--task", "xlm_translation"], "eval-lm": ["--path", clm.best]}

    def parse(command, *flags):
        words = [corpus.bin, *fixed.get(command, translating), *flags]
        return options.parse_args_and_arch(PARSERS[command](), list(map(str, words)))

    return parse


@pytest.fixture(scope="module")
def generated(parsed):
    def output(*flags):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            generate.main(parsed("generate", "--beam", 2, "--max-len-a", 1, "--max-len-b", 8, *flags))
        return printed.getvalue()

    return output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("generate --constraints", "only fairseq-interactive reads constraints"),
        ("generate --lenpen 1000", "from -10 to 10"),
        ("generate --lenpen nan", "--lenpen is nan"),
        ("generate --nbest 6", "between 1 and --beam"),
        ("generate --sampling", "Give --nbest 5"),
        ("generate --sampling-topk 3", "without --sampling"),
        ("generate --diverse-beam-groups 2", "must divide --beam"),
        ("generate --temperature 0", "--temperature must"),
        ("generate --min-len 600 --max-len-b 700", "Lower --min-len"),
        ("generate --lm-weight 1", "without --lm-path"),
        ("generate --print-step", "--print-step does not work"),
        ("generate --gen-subset mono --score-reference", "no references"),
        ("generate --scoring meteor", "only English"),
        ("generate --shard-id 2", "below --num-shards"),
        ("generate --model-overrides x", "Give a dictionary"),
        ("generate --task xlm_tlm", "needs a translator"),
        ("interactive --print-alignment soft", "only hard alignments"),
        ("interactive --constraints --match-source-len", "different kinds of search"),
        ("interactive --batch-size 8", "--buffer-size 8"),
        ("interactive --results-path x", "redirect"),
        ("validate --path a.pt:b.pt --task xlm_translation", "one checkpoint"),
        ("eval-lm --task xlm_translation", "needs a causal LM"),
        ("eval-lm --remove-bpe", "for each subword"),
        ("train --task translation", "Give --task and one of xlm_translation"),
        ("train --sentence-avg", "averaged over tokens"),
        ("train --update-freq 0", "Give 1 or more"),
        ("train --seed -1", "Give 0 or more"),
        ("train --adam-betas 0.9", "Give two numbers"),
        ("train --warmup-updates 0", "--warmup-updates of 1 or more"),
        ("train --finetune-from-model a.pt --reset-meters", "Drop --reset-meters"),
    ],
)
def test_an_option_that_cannot_work_is_refused(parsed, line, message):
    with pytest.raises(UserError, match=re.escape(message)):
        parsed(*shlex.split(line))


def test_idle_options_are_named_and_others_are_not(parsed, caplog):
    parsed("generate", "--save-dir", "x", "--data-buffer-size", 3, "--beam", 2)
    assert caplog.messages[-1].endswith("can be left out: --data-buffer-size, --save-dir")


def test_a_schedule_that_cannot_start_is_explained(parsed):
    args = parsed("train", "--lr-scheduler", "tri_stage")
    with pytest.raises(UserError, match=r"--lr-scheduler .*cannot start"):
        lr_scheduler.build_lr_scheduler(args, None)


def test_the_checkpoint_names_the_task_and_training_asks_for_one(corpus, tlm):
    output = run("fairseq-validate", corpus.bin, "--path", tlm.best, "--log-format", "json").stdout
    assert logged(output)[-1]["acc_mn-zh"] > 50
    assert "Give --task and one of xlm_translation" in refusal("fairseq-train", corpus.bin)


def test_fairseqs_scorers_get_the_target_languages_tokeniser(parsed, generated):
    output = generated("--scoring", "sacrebleu")
    expected = sacrebleu.corpus_bleu(output_lines(output), [output_lines(output, "T")], tokenize="zh")
    assert expected.score > 1
    assert output.endswith(f"{expected.format()}\n")
    assert parsed("generate", "--scoring", "sacrebleu", "-s", "zh", "-t", "mn").sacrebleu_tokenizer == "intl"
    assert parsed("generate", "--scoring", "sacrebleu", "--sacrebleu-tokenizer", "char").sacrebleu_tokenizer == "char"
    assert parsed("generate", "--scoring", "bleu").scoring == "xlm_text"


@pytest.mark.parametrize("flags", [[], ["--score-reference"]], ids=["found", "references"])
def test_soft_alignments_agree_with_hard_ones(generated, flags):
    soft, hard = (generated(*flags, "--print-alignment", kind) for kind in ("soft", "hard"))
    lines = zip(output_lines(soft, "H"), output_lines(soft, "A"), output_lines(hard, "A"), strict=True)
    for subwords, weights, pairs in lines:
        rows = [list(map(float, row.split(","))) for row in weights.split()]
        assert [sum(row) for row in rows] == pytest.approx([1] * (len(subwords.split()) + 1), abs=1e-4)
        assert len(pairs.split()) == len(subwords.split())
        for source, target in (map(int, pair.split("-")) for pair in pairs.split()):
            assert rows[target][source] == max(rows[target][:-1])


def test_no_subword_or_pair_of_them_is_repeated_if_that_is_asked(generated):
    def repeats(output, size):
        count = 0
        for subwords in map(str.split, output_lines(output, "H")):
            ngrams = [tuple(subwords[start : start + size]) for start in range(len(subwords) - size + 1)]
            count += len(ngrams) - len(set(ngrams))
        return count

    assert repeats(generated("--min-len", 8), 2) > 0
    for size in (1, 2):
        assert repeats(generated("--min-len", 8, "--no-repeat-ngram-size", size), size) == 0


def test_shards_share_the_sentences(corpus, generated):
    shards = [generated("--num-shards", 2, "--shard-id", shard, "--batch-size", 30) for shard in (0, 1)]
    assert all(output_lines(shard) for shard in shards)
    assert output_lines("".join(shards), "S") == [row[0] for row in corpus.test]


def test_a_language_model_lowers_the_scores_of_both_commands_alike(corpus, weak, clm, generated):
    flags = ["--lm-path", clm.best, "--lm-weight", 0.5]
    plain, fused = (float(output_lines(generated(*own), "P")[0].split()[0]) for own in ([], flags))
    limits = ["--beam", 2, "--max-len-a", 1, "--max-len-b", 8]
    typed = interactive(corpus.bin, weak, [corpus.test[0][0]], "-s", "mn", *limits, *flags).stdout
    assert fused < plain
    assert float(output_lines(typed, "P")[0].split()[0]) == pytest.approx(fused, abs=1e-3)


def test_results_replace_neither_an_input_nor_good_results_by_bad(corpus, weak, tmp_path):
    results = tmp_path / "generate-test.txt"
    shutil.copy(weak, results)
    command = ["fairseq-generate", corpus.bin, "-s", "mn", "--beam", 1, "--results-path", tmp_path]
    assert "would overwrite an input" in refusal(*command, "--path", results)
    assert "missing.tsv" in refusal(*command, "--path", weak, "--glossary", tmp_path / "missing.tsv")
    assert results.read_bytes() == weak.read_bytes()
    run(*command, "--path", weak)
    assert len(output_lines(results.read_text())) == len(corpus.test)
