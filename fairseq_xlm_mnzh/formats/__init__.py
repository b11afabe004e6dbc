"""Users' files, in any of their formats and encodings, as rows of sentences. Nothing here imports torch."""
