"""Handles text as strings: normalising, tokenising, glossary terms and protected spans. Nothing here imports torch."""
