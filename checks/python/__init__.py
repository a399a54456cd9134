"""The door for claims written in Python: SymPy relations, `quantity` and plain functions."""
