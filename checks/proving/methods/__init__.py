"""The methods, a file each. They suggest steps; only the checker says whether those are a proof."""

from margincheck.checks.proving.methods.cases import Cases
from margincheck.checks.proving.methods.chernoff import Chernoff
from margincheck.checks.proving.methods.classes import Classes
from margincheck.checks.proving.methods.derivatives import Derivatives
from margincheck.checks.proving.methods.equations import Equations
from margincheck.checks.proving.methods.extremes import Extremes
from margincheck.checks.proving.methods.facts import Facts
from margincheck.checks.proving.methods.geometric import Geometric
from margincheck.checks.proving.methods.induction import Induction
from margincheck.checks.proving.methods.inverses import Inverses
from margincheck.checks.proving.methods.jensen import Jensen
from margincheck.checks.proving.methods.laws import Laws
from margincheck.checks.proving.methods.markov import Markov
from margincheck.checks.proving.methods.method import Method
from margincheck.checks.proving.methods.orders import Orders
from margincheck.checks.proving.methods.quantifiers import Quantifiers
from margincheck.checks.proving.methods.sequences import Sequences
from margincheck.checks.proving.methods.squares import Squares
from margincheck.checks.proving.methods.tangents import Tangents
from margincheck.checks.proving.methods.termwise import Termwise
from margincheck.checks.proving.methods.union import Union

METHODS: list[type[Method]] = [
    Equations,
    Inverses,
    Classes,
    Quantifiers,
    Chernoff,
    Union,
    Markov,
    Laws,
    Jensen,
    Extremes,
    Facts,
    Tangents,
    Orders,
    Squares,
    Geometric,
    Sequences,
    Cases,
    Termwise,
    Derivatives,
    Induction,
]
