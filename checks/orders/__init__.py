"""Orders of growth: the families that refute them, and the ratios that are measured."""
