"""Every fix to fairseq 0.12.2, each with the fault that it cures. Nothing else patches anything.

hook      notices that fairseq or hydra is being imported, and is all that runs at start-up
imports   lets them be imported on today's Python and torch
runtime   lets fairseq's commands run on today's torch, and find this plugin
commands  changes fairseq's commands, once this plugin is loaded
resuming  lets a killed run of fairseq-train go on exactly
allocator keeps freed memory for the next batch
"""
