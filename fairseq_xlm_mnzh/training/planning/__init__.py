"""Fits the stages of mnzh train to a corpus, a machine and a time. plans.py is the place to start."""
