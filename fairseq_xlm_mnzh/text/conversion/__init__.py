"""All of converting between Cyrillic and traditional script that needs no model."""
