"""Turns a checkpoint into a model folder, with tuned length penalties, a calibrated confidence and a card."""
