from . import strategies
from .agreeing.claim import agrees
from .claims import catalogue
from .kinds import Array, Covariance, Integer, PointSet, Real, Signs, Spectrum, Weights
from .language.parser import conjecture
from .model.claim import Claim, Statement
from .model.domain import Domain
from .model.result import (
    Evidence,
    Proof,
    Result,
    Sampling,
    Statistics,
    Step,
    Test,
    Verdict,
    Witness,
)
from .model.statistical import Estimate, Findings, StatisticalClaim
from .operations.exact_numbers import Bracket, Undefined
from .papers.review import Review
from .python.quantity import quantity
from .quantities import points, spectra
from .running.refereeing import referee
from .running.runner import check
from .statistics.hypotheses import chance_at_least, chance_at_most, mean_at_least, mean_at_most
from .statistics.lab import Lab
from .verdicts.sharpened import ConstantFinding, PremiseFinding, Sharpened
from .verdicts.sharpening import sharpen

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
    "Review",
    "Sampling",
    "Sharpened",
    "Signs",
    "Spectrum",
    "Statement",
    "StatisticalClaim",
    "Statistics",
    "Step",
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
    "referee",
    "sharpen",
    "spectra",
    "strategies",
]
