"""A formula: its tree, and how that is read, printed and evaluated."""
