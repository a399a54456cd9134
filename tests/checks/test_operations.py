"""Every function of numbers, by its entry. A new entry is covered as soon as it is added."""

import math
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest

from margincheck.checks import Undefined, conjecture, operations
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.derivatives import partial_derivatives
from margincheck.checks.formula.evaluation import Evaluation, constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import number
from margincheck.checks.language.description import description
from margincheck.checks.model.typeset import mathml
from margincheck.checks.operations.entry import Function, Whole
from margincheck.checks.operations.intervals import Interval
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.theory.errors import TooClose

FUNCTIONS = [each for each in operations.ALL if isinstance(each, Function)]
VALUES = [Fraction(x) for x in ("-5/2", "-1", "0", "3/8", "1", "3", "7")]
OPERATORS = {"+": "x + y", "-": "-x", "*": "x*y", "/": "1/x", "^": "x^y", "%": "x % y"}
# Where mpmath has another name for it, or none.
REFERENCES = {
    "+": mpmath.fadd,
    "-": mpmath.fneg,
    "*": mpmath.fmul,
    "/": lambda x: 1 / x,
    "^": mpmath.power,
    "%": lambda x, y: x % y,
    "abs": abs,
    "min": min,
    "max": max,
    "log2": lambda x: mpmath.log(x, 2),
    "xlogy": lambda x, y: x and x * mpmath.log(y),
    "Phi": mpmath.ncdf,
    "Gamma": mpmath.gamma,
    "binom": mpmath.binomial,
    "oo": lambda: mpmath.inf,
}
each_function = pytest.mark.parametrize("entry", FUNCTIONS, ids=lambda entry: entry.name)


def names_of(entry):
    return ["x", "y"][: 2 if entry.operands is None else entry.operands]


def claim_of(entry, kind="real"):
    call = entry.name + f"({', '.join(names_of(entry))})" * bool(names_of(entry))
    return conjecture("c", let=f"x, y: {kind}", then=f"{OPERATORS.get(entry.name, call)} != 0")


def cases(entry):
    """Each with its exact value, or None where it has none."""
    node = claim_of(entry).conclusion.left
    for values in product(VALUES, repeat=len(names_of(entry))):
        case, value = dict(zip(names_of(entry), values, strict=True)), None
        with suppress(Undefined):
            value = Evaluation(case).value(node)
        yield case, value


def in_floats(claim, node, case):
    return FloatClaim(claim).value(node, {name: np.float64(x) for name, x in case.items()})


@each_function
def test_its_exact_form_agrees_with_mpmath(entry):
    reference = REFERENCES.get(entry.name) or getattr(mpmath, entry.name)
    found = [(case, value) for case, value in cases(entry) if value is not None]
    assert found
    for case, value in found:
        expected = reference(*(mpmath.mpf(float(x)) for x in case.values()))
        assert float(value) == pytest.approx(float(expected), rel=1e-13, abs=1e-15)
        assert entry.whole is not Whole.ALWAYS or value.denominator == 1


@each_function
def test_its_float_form_has_the_same_values_and_the_same_gaps(entry):
    claim = claim_of(entry)
    for case, value in cases(entry):
        expected = math.nan if value is None else float(value)
        assert in_floats(claim, claim.conclusion.left, case) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("entry", [x for x in FUNCTIONS if x.intervals], ids=lambda x: x.name)
@pytest.mark.parametrize("width", [0, 0.75])
def test_its_intervals_hold_its_values(entry, width):
    for case, value in cases(entry):
        ends = [np.array([[float(x) - width / 3], [float(x) + width]]) for x in case.values()]
        with np.errstate(all="ignore"):
            lower, upper, _ = entry.intervals(*(Interval(*each) for each in ends))
        assert value is None or lower.item() == -math.inf or Fraction(lower.item()) <= value
        assert value is None or upper.item() == math.inf or value <= Fraction(upper.item())


@pytest.mark.parametrize("entry", [x for x in FUNCTIONS if x.derivatives], ids=lambda x: x.name)
def test_its_derivatives_are_its_slopes(entry):
    node, step = claim_of(entry).conclusion.left, Fraction(1, 10**9)
    case = {"x": Fraction(5, 7), "y": Fraction(9, 4)}
    assert len(partial_derivatives(node)) == len(names_of(entry))
    for operand, slope in partial_derivatives(node):
        moved = {**case, operand.name: case[operand.name] + step}
        rise = (Evaluation(moved).value(node) - Evaluation(case).value(node)) / step
        assert float(Evaluation(case).value(slope)) == pytest.approx(float(rise), rel=1e-7)


@pytest.mark.parametrize("entry", [x for x in FUNCTIONS if names_of(x)], ids=lambda x: x.name)
def test_it_applies_to_each_entry_of_a_vector(entry):
    claim = claim_of(entry, "vector(n)")
    found = [(case, value) for case, value in cases(entry) if value is not None]
    case = {"n": len(found)} | {name: tuple(x[name] for x, _ in found) for name in names_of(entry)}
    floats = {name: np.array(x, dtype=float)[()] for name, x in case.items()}
    expected = pytest.approx([float(value) for _, value in found])
    assert list(map(float, Evaluation(case).value(claim.conclusion.left))) == expected
    assert list(FloatClaim(claim).value(claim.conclusion.left, floats)) == expected


@each_function
def test_it_is_printed_as_it_was_typed_and_is_typeset(entry):
    about = description(claim := claim_of(entry))
    again = conjecture("c", let="x, y: real", then=about["statement"].split("; ")[-1])
    assert again.conclusion is claim.conclusion
    assert "<code>" not in mathml(about["latex"]["then"][0])


def test_a_number_and_a_vector_are_rounded_alike_in_floats():
    claim = conjecture("c", let="v: vector(1)", then="ceil(v[1]*100) == ceil(v*100)[1]")
    sides = [FloatClaim(claim).value(x, {"v": np.array([0.07])}) for x in claim.conclusion.sides]
    assert sides == [7, 7]


SMALL = [Fraction(k, 2) for k in (-7, -2, -1, 0, 1, 2, 3, 4, 6, 14)]
OF_NUMBERS = [x for x in operations.ALL if isinstance(x, Function) and x.operands != 0]


@pytest.mark.parametrize("entry", OF_NUMBERS, ids=lambda entry: entry.name)
def test_what_an_entry_tells_the_prover_is_true_of_its_exact_form(entry):
    for operands in product(SMALL, repeat=entry.operands or 2):
        names = dict(zip("xy", map(number, operands), strict=False))
        value = constant(names.setdefault("f", applied(entry.name, *operands)))
        if entry.domain is not None:
            assert (value is not None) == holds(entry.domain or "1 > 0", names)
        if value is not None:
            known = [*entry.estimates, *(each.then for each in entry.facts)]
            known += [f"f {entry.sign.value}"] if entry.sign.value else []
            known += [f"abs(f - ({entry.definition})) < 1/10^30"] if entry.definition else []
            assert [each for each in known if not holds(each, names)] == []


def holds(condition, names):
    try:
        return Evaluation({}).truth(written(condition, **names)).holds
    except TooClose:
        return True


@pytest.mark.parametrize(
    ("then", "facts"), [("softplus(x) + 1 > 1", []), ("softplus(x) + 1 > x", ["softplus-above"])]
)
def test_a_new_function_is_proved_from_its_entry_alone(then, facts):
    """The entry is the example of docs/architecture.md. It is added in a process of its own."""
    script = f"""
import numpy as np
from margincheck.checks import operations
from margincheck.checks.operations.entry import *
from margincheck.checks.operations.functions import by_balls
operations.ALL.append(Function(
    name="softplus",
    exact=by_balls(lambda x: x.exp().log1p(), rises=True),
    floats=lambda x: np.logaddexp(0, x),
    derivatives=("1/(1 + exp(-x))",),
    domain=EVERYWHERE,
    sign=Sign.POSITIVE,
    facts=(Theorem("softplus-above", "Softplus", "It lies above x.", "softplus(x) > x"),),
))
from margincheck.checks import check, conjecture
claim = conjecture("c", let="x: real", given="abs(x) < 5", then={then!r}, expected="proved")
result = check(claim, profile="quick")
print(result.verdict, list(result.proof.facts))
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ran.stdout.strip(), ran.stderr) == (f"proved {facts}", "")
