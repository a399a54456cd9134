"""The files that users keep: counterexamples, certificates and their common form."""
