"""The methods, a file each. They suggest steps; only the checker says whether those are a proof."""

from margincheck.checks.proving.methods.cases import Cases
from margincheck.checks.proving.methods.derivatives import Derivatives
from margincheck.checks.proving.methods.facts import Facts
from margincheck.checks.proving.methods.induction import Induction
from margincheck.checks.proving.methods.method import Method
from margincheck.checks.proving.methods.orders import Orders
from margincheck.checks.proving.methods.squares import Squares
from margincheck.checks.proving.methods.tangents import Tangents
from margincheck.checks.proving.methods.termwise import Termwise

METHODS: list[type[Method]] = [
    Facts,
    Tangents,
    Orders,
    Squares,
    Cases,
    Termwise,
    Derivatives,
    Induction,
]
