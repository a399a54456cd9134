"""Rationals, algebraic numbers, brackets, and the sizes of rounding errors."""
