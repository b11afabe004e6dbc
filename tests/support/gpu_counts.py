"""Run one of fairseq's commands on the simulated GPU, and count the kernels and waits of each update or search.

python gpu_counts.py train DATA --user-dir fairseq_xlm_mnzh ...
"""

import importlib
import json
import sys

from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from simulated_gpu.card import CARD


def counted(work):
    def call(*args, **kwargs):
        CARD.kernels = CARD.waits = 0
        result = work(*args, **kwargs)
        print("counts:", json.dumps({"kernels": CARD.kernels, "waits": CARD.waits, "cudnn": CARD.may_use_cudnn}))
        return result

    return call


if __name__ == "__main__":
    Trainer.train_step, FairseqTask.inference_step = counted(Trainer.train_step), counted(FairseqTask.inference_step)
    importlib.import_module(f"fairseq_cli.{sys.argv.pop(1)}").cli_main()
