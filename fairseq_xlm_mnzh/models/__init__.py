"""transformer_xl: its options and sizes, its three networks, and its checkpoints."""
