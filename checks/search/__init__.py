"""Finding counterexamples. Nothing here knows any one claim."""
