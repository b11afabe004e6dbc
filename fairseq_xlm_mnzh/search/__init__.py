"""Beam search and forced decoding in plain torch. The rules of every search are in step_processors.py."""
