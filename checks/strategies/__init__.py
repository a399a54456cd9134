"""Hypothesis strategies for exact cases, built to meet premises instead of filtering for them."""

import lazy_loader

# Names load on first use, since the strategies of laws need SymPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("numbers")  # it is for the kinds of variable, and is not public
