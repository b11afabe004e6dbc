"""Writes one HTML page about a recipe's run."""
