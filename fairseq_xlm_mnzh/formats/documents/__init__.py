"""Opens users' documents as passages of text, and writes them back with only that text changed.

Each format is a module with a `Document`. To add one, list it in `choosing.FORMATS`.
"""
