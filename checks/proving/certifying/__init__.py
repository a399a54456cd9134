"""Finds the certificates that checking/certificates.py checks. Nothing here is trusted."""
