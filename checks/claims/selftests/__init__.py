"""Released claims about our own code. Their ids must last, and new ones go in tests/."""
