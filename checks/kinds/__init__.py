"""The kinds of variable, a file for each: its values, its draws, and the optimiser's moves."""

from typing import TypeAlias

from margincheck.checks.kinds.arrays import Array
from margincheck.checks.kinds.numbers import Integer, Large, Real, Small
from margincheck.checks.kinds.orthogonal import Orthogonal
from margincheck.checks.kinds.points import PointSet
from margincheck.checks.kinds.projection import Projection
from margincheck.checks.kinds.semidefinite import Covariance, Definite
from margincheck.checks.kinds.signs import Signs
from margincheck.checks.kinds.spectrum import Spectrum
from margincheck.checks.kinds.symmetric import Symmetric
from margincheck.checks.kinds.weights import Probabilities, Weights

Variable: TypeAlias = Real | Integer | Array

__all__ = ["Array", "Covariance", "Definite", "Integer", "Orthogonal", "PointSet", "Probabilities"]
__all__ += ["Projection", "Real", "Signs", "Spectrum", "Symmetric", "Variable", "Weights"]
__all__ += ["Large", "Small"]
