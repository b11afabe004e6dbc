"""Files in, prepared folder out. Nothing here imports torch."""
