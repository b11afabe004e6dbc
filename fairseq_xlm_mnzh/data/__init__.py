"""Turns a prepared folder into batches: streams, masking, pairs, noise and language sampling."""
