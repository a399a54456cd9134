"""Float code against a reference in the language."""
