"""Turns users' files into a prepared folder, by the stages that `prepare` runs. Nothing here imports torch."""
