"""Translates a formula from LaTeX into the language's own text, which is then read as usual."""
