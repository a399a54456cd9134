"""The mathematics: the adapted dimension, shattering, distributions and learning.

Names load on first use, so that asking for kγ does not import a solver.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
