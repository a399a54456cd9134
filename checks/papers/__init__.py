"""A LaTeX document, read into claims."""
