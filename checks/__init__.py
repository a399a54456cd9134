"""Claims, and the means to check them.

Names load on first use, so that the pytest plugin and `--help` start at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
