"""transformer_xl: its options and sizes, its networks, and its checkpoints."""
