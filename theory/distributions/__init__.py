"""Distributions of points, and of labelled points. Draws come from seeded NumPy generators."""
