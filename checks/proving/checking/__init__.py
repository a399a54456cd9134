"""The rules of a proof, and the checker that applies them. Nothing here searches."""
