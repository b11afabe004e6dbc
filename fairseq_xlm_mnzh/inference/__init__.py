"""Translates raw text with a trained model, without fairseq. Start with pipeline.py."""
