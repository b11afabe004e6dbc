"""Finds the parts of a sentence that the model must not rewrite, and puts slots in their place."""
