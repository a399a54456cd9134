from . import strategies
from .claims import catalogue
from .language.parser import conjecture
from .model.claim import Claim
from .model.domain import Domain
from .model.quantity import Undefined, quantity
from .model.result import Evidence, Result, Verdict
from .quantities import points, spectra
from .running.runner import check
from .variables import Array, Covariance, Integer, PointSet, Real, Signs, Spectrum, Weights

__all__ = [
    "Array",
    "Claim",
    "Covariance",
    "Domain",
    "Evidence",
    "Integer",
    "PointSet",
    "Real",
    "Result",
    "Signs",
    "Spectrum",
    "Undefined",
    "Verdict",
    "Weights",
    "catalogue",
    "check",
    "conjecture",
    "points",
    "quantity",
    "spectra",
    "strategies",
]
