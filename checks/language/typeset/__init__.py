"""Hypotheses as a paper prints them, such as x \\in (0, 1), read into declarations and premises."""
