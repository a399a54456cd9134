"""The search for a counterexample.

An `Investigation` gives turns to the `proposers`. Whatever they find goes to the claim's `Tally`,
which decides it exactly and keeps the count. A counterexample then goes to the `Shrinker`.

The main proposer is the `Hunter`, an optimiser in floats. It works on a `Sketch`, which is the
arrays and sizes of a case. The `ScalarSolver` fits the numbers to a sketch, which gives a
`Candidate`. The `Rounder` turns that into exact cases, and the `Examiner` picks which to check.
"""
