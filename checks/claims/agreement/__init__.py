"""Symbolic against numeric against convex: a claim for each definition."""
