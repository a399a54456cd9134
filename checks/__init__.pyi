from . import strategies
from .agreeing.claim import agrees
from .claims import catalogue
from .language.parser import conjecture
from .model.claim import Claim, Statement
from .model.domain import Domain
from .model.quantity import Bracket, Undefined, quantity
from .model.result import Evidence, Proof, Result, Sampling, Statistics, Test, Verdict, Witness
from .model.statistical import Estimate, Findings, StatisticalClaim
from .quantities import points, spectra
from .running.runner import check
from .running.sharpened import ConstantFinding, PremiseFinding, Sharpened
from .running.sharpening import sharpen
from .statistics.hypotheses import chance_at_least, chance_at_most, mean_at_least, mean_at_most
from .statistics.lab import Lab
from .variables import Array, Covariance, Integer, PointSet, Real, Signs, Spectrum, Weights

__all__ = [
    "Array",
    "Bracket",
    "Claim",
    "ConstantFinding",
    "Covariance",
    "Domain",
    "Estimate",
    "Evidence",
    "Findings",
    "Integer",
    "Lab",
    "PointSet",
    "PremiseFinding",
    "Proof",
    "Real",
    "Result",
    "Sampling",
    "Sharpened",
    "Signs",
    "Spectrum",
    "Statement",
    "StatisticalClaim",
    "Statistics",
    "Test",
    "Undefined",
    "Verdict",
    "Weights",
    "Witness",
    "agrees",
    "catalogue",
    "chance_at_least",
    "chance_at_most",
    "check",
    "conjecture",
    "mean_at_least",
    "mean_at_most",
    "points",
    "quantity",
    "sharpen",
    "spectra",
    "strategies",
]
