"""The steps that only the recipes of the two shipped translators need."""
