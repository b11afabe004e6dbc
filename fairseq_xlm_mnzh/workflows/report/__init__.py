"""One HTML page about a recipe's run."""
