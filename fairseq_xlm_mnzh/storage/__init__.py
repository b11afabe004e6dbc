"""Reads and writes the prepared folder, checkpoints and the model folder, and keeps any output from doing harm."""
