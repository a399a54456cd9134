"""Holds each proof to the exact evaluator on small cases, before it counts as one.

A wrong reading of a formula is wrong on ordinary cases, even where the counterexamples to the
statement are rare. The audit fails only on a certain disagreement, and passes over what the
evaluator cannot decide.
"""
