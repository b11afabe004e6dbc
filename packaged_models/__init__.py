"""The recipes of the models that come with the package. They are not in the wheel, and run from a clone."""
