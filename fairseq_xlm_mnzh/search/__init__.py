"""Beam search in plain torch, and the limits on any search: length, allowed subwords and slots."""
