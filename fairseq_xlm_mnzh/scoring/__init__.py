"""Measures of translations, on plain strings and arrays."""
