"""Converts between Unicode and Menksoft's encoding, which has a private-use code for each traditional glyph."""
