"""Formulas as conditions on unknown numbers, which a solver can be asked about."""
