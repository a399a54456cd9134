"""All that a `proved` rests on: the rules, the encoding, the certificates and the solvers."""
