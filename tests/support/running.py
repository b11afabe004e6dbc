"""Runs the installed commands as a user would, and reads what they print."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from fairseq import checkpoint_utils, options, tasks, utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

REPOSITORY = Path(__file__).parents[2]
PLUGIN = ["--user-dir", "fairseq_xlm_mnzh"]
# The environment in which a command starts as a process of its own.
COLD = {
    **{name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"},
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "OMP_NUM_THREADS": "1",  # models this small gain nothing from more
    "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0",
    "CUDA_VISIBLE_DEVICES": "",
}
ENVIRONMENT = dict(COLD)  # conftest.py puts the stand-ins of warm.py on its PATH
MICRO = [
    *("--arch", "transformer_xl_tiny"),
    *("--encoder-embed-dim", "64", "--encoder-ffn-embed-dim", "128"),
    *("--decoder-embed-dim", "64", "--decoder-ffn-embed-dim", "128"),
]

QUICKLY = ["--lr", "4e-3", "--warmup-updates", "50", "--max-tokens", "600"]
STORY_FLAGS = ["-s", "mn", "-t", "zh", "--lr", "4e-3", "--warmup-updates", 50, "--max-tokens", 400]
STORY_FLAGS += ["--validate-interval", 99]
TASK_FLAGS = {
    "xlm_clm": ["--tokens-per-sample", 25],
    "xlm_mlm": ["--tokens-per-sample", 25],
    "xlm_tlm": ["--tokens-per-sample", 25],
    "xlm_translation": [],
    "xlm_unmt": ["--parallel-weight", 1, "--denoising-weight", "0:1,10:0"],
}


def run(*command, stdin="", cwd=None, check=True, env=ENVIRONMENT):
    """Run a command, and return its result with the output as text. It must succeed unless `check` is false."""
    result = subprocess.run(
        list(map(str, command)),
        input=stdin.encode(),
        capture_output=True,
        cwd=cwd,
        env=env,
        timeout=900,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    if check:
        assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-4000:]
    return result


def refusal(*command, **settings):
    """Run a command that must fail with one message and no traceback, and return that message."""
    result = run(*command, check=False, **settings)
    assert result.returncode != 0
    assert "Traceback" not in result.stderr, result.stderr
    assert result.stderr.count("error: ") == 1, result.stderr
    return result.stderr.partition("error: ")[2]


def train_command(data, task, save_dir, *flags):
    """Return the fairseq-train command for a very small model with no dropout, which logs in JSON."""
    fixed = ["--task", task, "--save-dir", save_dir, "--log-format", "json", "--dropout", "0", *MICRO]
    return ["fairseq-train", data, *PLUGIN, *fixed, *flags]


def train(*arguments):
    """Run `train_command(*arguments)`, and return its log."""
    return run(*train_command(*arguments)).stdout


def translate_command(command, data, checkpoint, *flags):
    return [command, data, *PLUGIN, "--task", "xlm_translation", "--path", checkpoint, *flags]


def logged(log, tag="valid"):
    """Return the figures of each log line with this tag."""
    lines = [json.loads(line.partition(f" | {tag} | ")[2]) for line in log.split("\n") if f" | {tag} | {{" in line]
    return [{key.removeprefix(f"{tag}_"): _number(value) for key, value in line.items()} for line in lines]


def _number(value):
    return None if value in (None, "None") else float(value)


def output_lines(output, kind="D"):
    """Return the text of fairseq's S-, T- or D- lines, in input order."""
    rows = [line.split("\t") for line in output.split("\n") if line.startswith(f"{kind}-")]
    return [row[-1] for row in sorted(rows, key=lambda row: int(row[0][2:]))]


def started(*arguments):
    """Return the task and model that `train(*arguments)` would start from, built in this process to save time."""
    args = options.parse_args_and_arch(options.get_training_parser(), list(map(str, train_command(*arguments)[1:])))
    cfg = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(cfg.task)
    model = task.build_model(cfg.model)
    task.build_criterion(cfg.criterion)
    task.load_dataset("valid")
    return task, model.eval()


def loaded(checkpoint):
    """Return a checkpoint's model, as fairseq loads it."""
    utils.import_user_module(Namespace(user_dir="fairseq_xlm_mnzh"))
    (model,), _, _ = checkpoint_utils.load_model_ensemble_and_task([str(checkpoint)])
    return model.eval()


def interactive(data, checkpoint, lines, *flags):
    """Translate `lines` with fairseq-interactive, and return the command's result."""
    command = translate_command("fairseq-interactive", data, checkpoint, *flags)
    return run(*command, stdin="".join(f"{line}\n" for line in lines))
