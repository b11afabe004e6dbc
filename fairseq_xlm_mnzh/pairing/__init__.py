"""Finds which sentences translate each other: in documents, in loose collections, and in the rows of a corpus."""
