"""Gives one form to text that people type in many, by repairs for each script, suffix conventions and spelling keys."""
