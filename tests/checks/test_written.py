"""What a user wrote in Python is what is checked, and the evidence says how."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import sympy
from sympy import Abs, Eq, Implies, Or, oo

from margincheck.checks import Claim, Domain, Integer, Real, catalogue, check, conjecture, quantity
from margincheck.checks import points as p
from margincheck.theory import InvalidInput

REALS = Domain("reals", x=Real(None, None))
POSITIVE = Domain("positive", x=Real())
COUNTS = Domain("counts", n=Integer(1, 500))
n, x = sympy.symbols("n x")


def checked(over, then, **details):
    return check(Claim("c", over=over, then=then, **details))


@pytest.mark.parametrize(
    ("over", "then", "words"),
    [
        (REALS, lambda y: Abs(y) <= y, "already True"),
        (REALS, lambda y: sympy.sqrt(y**2) <= y**3 + 1, "positive"),
        (p.domain, lambda y: Implies(p.m == 2, p.margin > 100), "Eq"),
        (p.domain, lambda y: Or(p.m == 1, p.m >= 2), "Eq"),
        (p.domain, lambda y: p.m != 2, "Eq"),
        (p.domain, lambda y: p.m == p.m, "Eq"),
    ],
)
def test_what_python_or_sympy_has_settled_is_refused(over, then, words):
    with pytest.raises(InvalidInput, match=words) as refusal:
        Claim("c", over=over, then=then(sympy.Symbol("x", positive=True)))
    assert "conjecture(" in str(refusal.value)


def test_equality_of_plain_symbols_is_refused():
    with pytest.raises(InvalidInput, match="Eq"):
        Claim("c", over=COUNTS, then=Or(n == 1, n >= 2))


def test_an_assumption_that_the_domain_gives_is_accepted():
    y = sympy.Symbol("x", positive=True)
    assert checked(POSITIVE, y**2 + 1 >= 2 * y).verdict == "held"


def test_nothing_cancels():
    result = checked(p.domain, p.m * p.margin / p.margin <= p.d)
    assert (result.verdict, result.undefined > 0) == ("held", True)
    assert checked(p.domain, Abs(p.trace_inverse) < oo).verdict == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize("third", [(1 / 3) * p.trace, p.trace / 3.0])
def test_a_float_stands_for_the_fraction_that_was_meant(third):
    claim = Claim("c", over=p.domain, given=[Eq(p.m, 3)], then=p.lambda_min <= third)
    result = check(claim, profile="ci")
    assert (result.failure, result.evidence) == (None, "exact")
    assert result.closest is not None


@pytest.mark.parametrize(
    "predicate",
    [
        lambda x: math.sqrt(x) ** 2 <= x,
        lambda x: np.sqrt(float(x)) ** 2 <= x,
        lambda x: (x**0.5) ** 2 <= x,
    ],
)
def test_a_float_predicate_refutes_in_floating_point(predicate):
    result = checked(POSITIVE, predicate)
    assert (result.verdict, result.evidence) == ("refuted", "float")


def test_floats_within_rounding_of_each_other_decide_nothing():
    squared_root = quantity("squared_root", exact=lambda x: np.sqrt(float(x)) ** 2)
    tied, apart = checked(POSITIVE, squared_root <= x), checked(POSITIVE, squared_root <= x / 2)
    assert (tied.verdict, tied.evidence) == ("inconclusive", "float")
    assert (apart.verdict, apart.evidence) == ("refuted", "float")


def test_a_predicate_on_fractions_is_exact():
    assert checked(POSITIVE, lambda x: math.floor(x) <= x + Fraction(1, 3)).evidence == "exact"


def test_every_output_says_that_it_failed_in_floating_point(run, saved, folder):
    file = saved(
        "import math\nfrom margincheck.checks import Claim, Domain, Real\n"
        "c = Claim('c', over=Domain('x', x=Real()), then=lambda x: math.sqrt(x)**2 <= x)",
        "mine.py",
    )
    outputs = [run("verify", file, "--report", "out").out]
    outputs.append(run("replay", *(folder / "counterexamples").iterdir(), "--claims", file).out)
    outputs += [(folder / "out" / name).read_text() for name in ("report.md", "junit.xml")]
    assert all("floating point" in text and "exactly" not in text for text in outputs)


def test_the_catalogues_float_check_says_so():
    assert check("mgf-agrees-with-quadrature").evidence == "float"


def test_a_proof_of_ones_own_is_on_trust_and_needs_cases():
    def steps():
        return {"obvious": True}

    trusted = checked(p.domain, lambda points: len(points) <= 30, proof=steps)
    assert checked(p.domain, p.m <= 30, proof=steps).verdict == "refuted"
    assert (trusted.verdict, "taken on trust" in trusted.note) == ("proved", True)
    assert checked(p.domain, p.m <= 30, given=[p.m < 0], proof=steps).verdict == "inconclusive"
    assert checked(Domain("few", n=Integer(1, 3)), lambda n: n < 4, proof=steps).verdict == "proved"


def test_cases_past_a_limit_leave_a_claim_open():
    assert check(conjecture("e", over="spectra", then="(1+1/d^3)^(d^3+1/30) < 2.7182")).failure
    result = check(conjecture("e", over="spectra", then="sum(i for i in 1..(d - 1)*10^6) < 1"))
    assert (result.verdict, "undecided" in result.note) == ("inconclusive", True)


def test_a_result_is_true_only_if_it_is_as_expected():
    assert checked(COUNTS, n > 0)
    assert checked(COUNTS, n < 9, expected="refuted")
    assert not checked(COUNTS, n < 9)
    assert not checked(COUNTS, n < 9, given=[n < 0])


@pytest.mark.parametrize("id", ["fat-limited-bound", "k-as-sum", "k-monotone", "gram-criterion"])
def test_a_changed_copy_of_a_claim_keeps_its_formulas(id):
    claim = catalogue()[id]
    assert replace(claim, says="again").formulas == claim.formulas


def test_a_copy_of_a_shipped_claim_takes_another_conclusion():
    claim, bound = catalogue()["fat-norm-bound"], p.radius2 / p.gamma**2
    assert check(replace(claim, then=p.m <= bound + 1)).verdict == "proved"
    assert check(replace(claim, then=p.m <= bound - 1)).verdict == "refuted"
