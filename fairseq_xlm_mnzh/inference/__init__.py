"""Putting a trained model to work, without fairseq: model folders, the Translator and the server."""
