"""Reverse-mode gradients of a formula, at fixed sizes and for many starts at once."""
