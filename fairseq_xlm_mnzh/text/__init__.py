"""One string in, one out: languages, subwords and scores. Nothing here imports torch."""
