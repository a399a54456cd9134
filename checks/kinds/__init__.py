"""The kinds of variable, a file for each: its values, its draws, and the optimiser's moves.

A file's `DECLARED` lists its kinds of array that the language can declare.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import TypeAlias

from margincheck.checks.kinds.arrays import Array
from margincheck.checks.kinds.declared import Declared
from margincheck.checks.kinds.numbers import KEYWORDS, Integer, Large, Real, Small
from margincheck.checks.kinds.orthogonal import Orthogonal
from margincheck.checks.kinds.points import PointSet
from margincheck.checks.kinds.projection import Projection
from margincheck.checks.kinds.semidefinite import Covariance, Definite
from margincheck.checks.kinds.signs import Signs
from margincheck.checks.kinds.spectrum import Spectrum
from margincheck.checks.kinds.symmetric import Symmetric
from margincheck.checks.kinds.weights import Probabilities, Weights

Variable: TypeAlias = Real | Integer | Array


def _declared_arrays() -> dict[str, Declared]:
    modules = (import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__))
    found = [each for module in modules for each in vars(module).get("DECLARED", ())]
    return {each.keyword: each for each in sorted(found, key=lambda each: len(each.sizes))}


NUMBERS: dict[str, Variable] = {**KEYWORDS}
ARRAYS = _declared_arrays()

__all__ = ["Array", "Covariance", "Definite", "Integer", "Orthogonal", "PointSet", "Probabilities"]
__all__ += ["Projection", "Real", "Signs", "Spectrum", "Symmetric", "Variable", "Weights"]
__all__ += ["ARRAYS", "NUMBERS", "Large", "Small"]
