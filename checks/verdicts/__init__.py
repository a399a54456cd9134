"""From a claim to its verdict.

Each of the `engines` takes an `Inquiry` into one claim and a budget, and yields evidence. The
`schedule` says which engines run, in which order and for how long. `decision.decide` alone turns
the evidence into a verdict. `judging` joins the three, and `sharpening` judges variants of a claim.
"""
