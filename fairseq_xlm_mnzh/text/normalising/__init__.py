"""One form for text that people type in many: repairs for each script, suffix conventions, and spelling keys."""
