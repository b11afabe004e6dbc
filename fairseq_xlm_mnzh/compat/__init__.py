"""Holds every fix to fairseq 0.12.2. No other part of the package patches anything.

A fix's docstring says first what it does, and then which fault it cures. The modules are listed in the order in which
they take effect:

hook            notices that fairseq or hydra is being imported, and is all that runs at start-up
imports         lets them be imported on today's Python and torch
runtime         lets fairseq's commands run on today's torch, and applies the next five
plugin          finds this plugin, and recognises its files
copying         speeds up the building of fairseq's configuration
parsing         lets a task give defaults, and has option_checks refuse what cannot work
hydra_training  gives fairseq-hydra-train the same defaults and checks
hub             has from_pretrained return this plugin's interface
commands        changes fairseq's commands once this plugin is loaded, and applies the next five
exit_hooks      ends a command with one message, or quietly
outputs         keeps --results-path and --save-dir from harming a file
resuming        lets a killed run of fairseq-train go on exactly
half_precision  gives --bf16 and --fp16 this plugin's optimiser, and saves its master weights
failed_updates  ends a run whose batches do not fit, or that has diverged, with the remedy
"""
