"""Proofs for all sizes: a claim as polynomial conditions, decided by two SMT solvers."""
