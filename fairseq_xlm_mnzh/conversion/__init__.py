"""Converting between scripts: the two character models, and the public `Converter` that runs them."""
