"""Cutting normalised text into subwords and back, with the segmenters and word lists that guide it."""
