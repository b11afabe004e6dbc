"""Makes the training pairs of the converter between scripts, from lists of headwords and from Cyrillic text."""
