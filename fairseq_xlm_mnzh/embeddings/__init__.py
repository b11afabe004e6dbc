"""Word vectors: training them, mapping two languages into one space, and measuring the result."""
