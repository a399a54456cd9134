"""Holds each proof to the exact evaluator on small cases, before it counts as one.

A wrong reading of a formula is wrong on ordinary cases, even where the counterexamples to the
statement are rare. The audit passes over what the evaluator cannot decide. Two things are measured
far out, and not decided: an exponent of growth, and whether a Gaussian mean is infinite.
"""
