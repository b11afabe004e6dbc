"""Searching for translations."""
