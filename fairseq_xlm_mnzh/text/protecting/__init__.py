"""The parts of a sentence that the model must not rewrite, and the slots that stand in for them."""
