"""Prepared text as batches: streams, masking, pairs and language sampling."""
