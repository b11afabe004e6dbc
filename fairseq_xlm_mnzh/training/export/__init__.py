"""Turns a checkpoint into a model folder: tunes its length penalties, calibrates its confidence, and writes its card."""
