"""Converts between scripts, with two character models and the rules of text/conversion."""
