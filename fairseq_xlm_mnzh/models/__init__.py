"""The transformer_xl model as fairseq sees it: its options and sizes, its networks, and the ways to start it."""
