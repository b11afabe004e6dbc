"""Optimisers and learning-rate schedules, registered with fairseq."""
