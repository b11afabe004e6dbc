"""Takes from a sentence what belongs to its form and not to its words, and gives that to its translation."""
