"""Cuts normalised text into subwords and joins them again, guided by segmenters and word lists."""
