"""Tempting variants that are false, with their counterexamples."""
