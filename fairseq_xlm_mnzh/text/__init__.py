"""One string in, one out: normalising, segmenting, subwords, the glossary and scores. Nothing here imports torch."""
