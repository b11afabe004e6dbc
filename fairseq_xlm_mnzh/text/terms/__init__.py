"""Finds a glossary's terms in a sentence, and gives their translations the right endings."""
