"""The glossary: finding its terms in a sentence, and giving their translations the right endings."""
