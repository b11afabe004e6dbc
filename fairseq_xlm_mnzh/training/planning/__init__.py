"""Fits the size and the schedule of training to a corpus, a machine and a time."""
