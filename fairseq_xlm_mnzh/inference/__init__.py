"""Putting a trained model to work without fairseq: the path of a sentence, `Translator`, export and the server."""
