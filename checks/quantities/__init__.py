"""The named quantities that the catalogue's formulas are written in."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach(__name__, ["points", "spectra"])
