"""What `--over` brings: variables, and words for the paper's quantities."""

from margincheck.checks.preludes import points, spectra
from margincheck.checks.preludes.prelude import Prelude
from margincheck.theory.errors import InvalidInput

PRELUDES = {"points": points.PRELUDE, "spectra": spectra.PRELUDE}


def prelude_named(over: object) -> Prelude:
    if not isinstance(over, str) or over not in PRELUDES:
        raise InvalidInput(f"cannot range over {over!r}; choose {' or '.join(PRELUDES)}")
    return PRELUDES[over]
