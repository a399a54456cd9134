"""Learning from a law with a few atoms, where the worst minimiser's losses can be summed."""
