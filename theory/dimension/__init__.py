"""Spectra, (b,k)-limitedness and the γ-adapted dimension kγ."""
