from . import strategies
from .claims import catalogue
from .language.parser import conjecture
from .model.claim import Claim, Statement
from .model.domain import Domain
from .model.quantity import Bracket, Undefined, quantity
from .model.result import Evidence, Proof, Result, Statistics, Verdict, Witness
from .quantities import points, spectra
from .running.runner import check
from .running.sharpened import ConstantFinding, PremiseFinding, Sharpened
from .running.sharpening import sharpen
from .variables import Array, Covariance, Integer, PointSet, Real, Signs, Spectrum, Weights

__all__ = [
    "Array",
    "Bracket",
    "Claim",
    "ConstantFinding",
    "Covariance",
    "Domain",
    "Evidence",
    "Integer",
    "PointSet",
    "PremiseFinding",
    "Proof",
    "Real",
    "Result",
    "Sharpened",
    "Signs",
    "Spectrum",
    "Statement",
    "Statistics",
    "Undefined",
    "Verdict",
    "Weights",
    "Witness",
    "catalogue",
    "check",
    "conjecture",
    "points",
    "quantity",
    "sharpen",
    "spectra",
    "strategies",
]
