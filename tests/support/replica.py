"""Runs fairseq-train, after which each process leaves its own weights in the save folder."""

import os
from pathlib import Path

import torch
from fairseq.trainer import Trainer
from fairseq_cli.train import cli_main

if __name__ == "__main__":
    trainers = []
    begin_epoch = Trainer.begin_epoch

    def note_trainer_and_begin(trainer, epoch):
        trainers.append(trainer)
        begin_epoch(trainer, epoch)

    Trainer.begin_epoch = note_trainer_and_begin
    cli_main()
    folder = Path(trainers[-1].cfg.checkpoint.save_dir)
    torch.save(trainers[-1].get_model().state_dict(), folder / f"replica{os.environ['RANK']}.pt")
