"""Functions that are quadratic by pieces, which stand in for any function in a search."""
