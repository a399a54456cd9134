"""Decides "for all", "for some" and sup over real unknowns, once a case has fixed all else.

Floats and cvxpy only propose points. Each bound is shown in exact numbers or in rigorous balls.
"""
