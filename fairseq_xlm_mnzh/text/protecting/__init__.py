"""Finds the parts of a sentence that the model must not rewrite, and puts slots in their place.

`find_protected` in finding.py finds a number. In slots.py, `Slotted.of` replaces it by a slot, and `Slotted.filled`
puts it back into the translation. The other files hold the patterns and rules that finding.py uses.
"""
