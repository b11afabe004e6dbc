"""The losses, as criteria that are registered with fairseq."""
