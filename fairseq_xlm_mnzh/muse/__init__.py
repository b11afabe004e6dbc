"""Trains word vectors, maps those of two languages into one space, and measures the result."""
