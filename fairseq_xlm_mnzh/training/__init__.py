"""Runs mnzh train, and what the shell recipes share with it. sequences.py is the place to start."""
