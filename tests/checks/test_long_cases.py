"""Long binomials, far tails and long numbers: each is decided, or given up, in bounded work."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import stats

from margincheck.checks import check, conjecture
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.known_laws import BINOMIAL
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.theory import Undecided

SLUD = "P(x >= m/2) >= (1 - sqrt(1 - exp(-m*eps^2/(1 - eps^2))))/2"
SLUD_LET = ["m: natural", "eps: positive", "x ~ binomial(m, (1 - eps)/2)"]


def result(let, then, given=()):
    return check(conjecture("c", let=let, given=given, then=then))


@pytest.mark.parametrize(
    ("let", "then", "verdict"),
    [
        ("x ~ binomial(1101, 1/2)", "P(x <= 550) >= 1/2", "proved"),
        ("x ~ binomial(1101, 1/2)", "P(x <= 550) > 1/2", "refuted"),
        ("x ~ binomial(999999999, 1/2)", "P(2*x < 999999999) == 1/2", "proved"),
        ("x ~ binomial(1102, 1/2)", "P(x <= 550) >= 1/2", "refuted"),
        ("x ~ binomial(1102, 1/2)", "P(x <= 551) == 1/2", "refuted"),
        ("s ~ rademacher(2001)", "P(sum(s) > 0) == 1/2", "proved"),
        ("x ~ binomial(5000, 1/3)", "P(x <= 1600) + P(x > 1600) == 1", "proved"),
        ("x ~ binomial(2000, 1/3)", "P(x == 700) == binom(2000, 700)*2^1300/3^2000", "proved"),
        ("x ~ binomial(2000, 1/2)", "P(x <= 900) != P(x >= 1100)", "refuted"),
        ("x ~ binomial(5000, 1/3)", "P(x > 1800) < 0.001", "proved"),
    ],
)
def test_a_long_binomial_is_decided_exactly(let, then, verdict):
    assert result(let, then).verdict == verdict


def test_the_command_proves_a_binomials_median(run):
    ran = run("prove", "--let", "x ~ binomial(1101, 1/2)", "--then", "P(x <= 550) >= 1/2")
    assert (ran.status, ran.out.split(":")[0]) == (0, "proved")


def test_a_file_that_expects_consistent_of_a_long_binomial_still_passes():
    let, then = "x ~ binomial(5000, 1/3)", "P(x > 1800) < 0.001"
    assert check(conjecture("c", let=let, then=then, expected="consistent"))


@pytest.mark.slow
def test_sluds_inequality_holds_and_no_case_stops_its_search(run, saved):
    lemma = f'[slud]\nlet = {SLUD_LET}\nif = "eps < 1"\nthen = "{SLUD}"\n'
    ran = run("verify", saved(lemma, "lemmas.toml"), "--profile", "ci", "--json")
    assert [(x["verdict"], x["undecided"]) for x in ran.json["claims"]] == [("held", 0)]


def test_a_case_whose_bound_cancels_to_no_digits_is_decided_with_more():
    then = SLUD.replace("eps", "(2/7)").replace("m", "33198")
    assert result("x ~ binomial(33198, 5/14)", then).verdict == "proved"


@pytest.mark.parametrize(
    ("trials", "chance", "least"),
    [
        (2000, "1/2", 1001),
        (10**5, "1/1000", 400),
        (10**9, "1/4", 250_100_000),
        (5000, "0.999", 4996),
    ],
)
def test_a_binomial_tail_has_scipys_value_on_both_sides(trials, chance, least):
    law = stats.binom(trials, float(Fraction(chance)))
    for event, value in ((">=", law.sf(least - 1)), ("<", law.cdf(least - 1))):
        then = f"abs(P(x {event} {least})/{value:.12e} - 1) < 10^-7"
        assert result(f"x ~ binomial({trials}, {chance})", then).verdict == "proved"


@pytest.mark.parametrize(
    ("count", "point"), [(10_000, 3000), (1001, 900), (10_000, 9999), (10_000, 1), (3, 2)]
)
def test_a_lower_tail_of_squared_gaussians_has_mpmaths_digits(count, point):
    with mpmath.workdps(60):
        shape, end = mpmath.mpf(count) / 2, mpmath.mpf(point) / 2
        logarithm = mpmath.nstr(mpmath.log(mpmath.gammainc(shape, 0, end, regularized=True)), 50)
    then = f"abs(log(P(g @ g <= {point})) - ({logarithm})) < 10^-40"
    assert result(f"g ~ gaussian({count})", then).verdict == "consistent"


def test_a_far_lower_tail_of_squared_gaussians_is_refuted(run):
    let, then = "g ~ gaussian(10000)", "P(g @ g <= 3000) <= exp(-3000)"
    assert result(let, then).verdict == "refuted"
    ran = run("try", "--let", let, "--then", then)
    assert (ran.status, "e-1097" in ran.out) == (1, True)


def test_two_numbers_are_said_to_agree_only_in_digits_that_they_have():
    lost = result([], "1 - sqrt(1 - exp(-200000)) <= exp(-200001)")
    assert (lost.verdict, "agree" in lost.note) == ("inconclusive", False)
    assert "none of its digits" in lost.note
    assert result([], "1 - sqrt(1 - exp(-2000)) <= exp(-2001)").verdict == "refuted"
    assert "agree to 1024 bits" in result([], "log(2) + log(3) == log(6)").note
    tie = result("x ~ binomial(100000000, 1/2)", "P(x <= 49999000) == P(x >= 50001000)")
    assert (tie.verdict, "1024" in tie.note, "transcendental" in tie.note) == (
        "inconclusive",
        False,
        False,
    )


@pytest.mark.parametrize(
    ("let", "then", "verdict", "words"),
    [
        ("x ~ binomial(1000, (1234567/9876543)^400)", "P(x >= 3) < 1/2", "proved", ""),
        ("x ~ binomial(1000, (1234567/9876543)^400)", "E(x^2) < 1", "inconclusive", "digits"),
        ("x ~ binomial(1000, 1/sqrt(2))", "E(x) <= 1000/sqrt(2)", "inconclusive", "tie"),
        ("x ~ binomial(1000, 1/3)", "E(sqrt(x)) == E(sqrt(x + 0))", "inconclusive", "tie"),
        ([], "sum(1/i^90 for i in 1..12000) < 2", "proved", ""),
        ([], "prod(1 + 0.123457^i for i in 1..4000) < 2", "inconclusive", "limited"),
        ([], "binom(10^750, 10000) > 1", "proved", ""),
        ([], "trace(((I(2)*1.23457)^1000)^1000) > 1", "proved", ""),
        ([], "sum(0.123457^i for i in 0..300) == (1 - 0.123457^301)/0.876543", "proved", ""),
    ],
)
def test_a_case_with_long_numbers_comes_to_an_end(let, then, verdict, words):
    found = result(let, then)
    assert (found.verdict, words in found.note) == (verdict, True)


def test_a_range_with_more_terms_than_a_float_can_count_is_undecided():
    claim = conjecture("c", let="n: natural", then="sum(sin(i) for i in 1..n^n) <= 2")
    with pytest.raises(Undecided, match="limited to 100000 terms"):
        Evaluation({"n": 200}).truth(claim.conclusion)


def test_many_draws_of_two_atoms_are_summed(run):
    statement = ["--let", "D: distribution", "--let", "X ~ D(5000)"]
    statement += ["--then", "P(sum(X) > 0) < 0.999 or P(sum(X) > 0) == 1"]
    assert run("try", *statement, "--seconds", 60).status == 1


@pytest.mark.parametrize(("trials", "chance"), [(10**7, 0.5), (10**8, 0.5), (10**9, 0.01)])
def test_the_search_has_the_centre_of_a_long_binomial_to_eight_digits(trials, chance):
    law = stats.binom(trials, chance)
    points = np.floor(law.mean() + law.std() * np.linspace(-1.5, 1.5, 13))
    above, below = (x(trials, chance, points) for x in (BINOMIAL.float_above, BINOMIAL.float_below))
    assert above == pytest.approx(law.sf(points - 1), abs=1e-8)
    assert below == pytest.approx(law.cdf(points - 1), abs=1e-8)


def test_a_search_at_the_centre_of_long_binomials_passes():
    let = ["n: natural", "x ~ binomial(2*n, 1/2)"]
    assert result(let, "P(x == n) <= 1/sqrt(pi*n)").verdict == "held"


def test_a_premise_with_a_sum_is_met_far_past_the_usual_sizes():
    given = "sum(1/i for i in 1..n) > 7"  # from n = 616 on
    found = check(conjecture("c", let="a: nonnegative(n)", given=given, then="sum(a) <= n"))
    assert (found.verdict, found.sizes["n"] >= 616) == ("refuted", True)


def test_the_one_allowed_size_is_found_beside_a_premise_with_a_sum():
    found = result("a: nonnegative(n)", "sum(a) <= n", ["n == 600", "sum(1/i for i in 1..n) > 1"])
    assert (found.verdict, found.sizes.get("n")) == ("refuted", 600)


def test_the_look_for_an_allowed_size_ends_with_the_time():
    given = "sum(1/(i + j) for i in 1..n for j in 1..n) < 0"  # Trying each size takes hours.
    claim = conjecture("c", let="a: nonnegative(n)", given=given, then="sum(a) <= n")
    found = check(claim, seconds=1)
    assert (found.verdict, found.cases) == ("inconclusive", 0)


@pytest.mark.parametrize(
    ("term", "wanted"),
    [
        ("sum(v[j] for j in 1..i)", lambda v, i: sum(v[:i])),
        ("sum(v[j] for j in i..n)", lambda v, i: sum(v[i - 1 :])),
        (
            "sum(v[j] for j in i - i % 4 + 1..i if j != 2)",
            lambda v, i: sum(v[j] for j in range(i - i % 4, i) if j != 1),
        ),
        ("sum(v[j] for j in 1..n - i)", lambda v, i: sum(v[: len(v) - i])),
        ("sum(i*v[j] for j in 1..i)", lambda v, i: i * sum(v[:i])),
        ("prod(v[j] for j in 1..i)", lambda v, i: math.prod(v[:i])),
        ("prod(v[j] for j in i..n)", lambda v, i: math.prod(v[i - 1 :])),
        (
            "min(sum(oo if j == 1 else v[j] for j in i..n), 99)",
            lambda v, i: min(sum(v[i - 1 :]), 99) if i > 1 else 99,
        ),
    ],
)
def test_a_range_whose_ends_move_has_the_value_that_it_has_afresh(term, wanted):
    v = tuple(Fraction(x, 3) for x in (5, -7, 2, 1, 4, 0, 8, -1, 2))
    claim = conjecture("c", let="v: vector(n)", then=f"sum({term}*i^2 for i in 1..n) > 0")
    found = Evaluation({"v": v, "n": len(v)}).value(claim.conclusion.left)
    assert found == sum(wanted(v, i) * i**2 for i in range(1, len(v) + 1))


@pytest.mark.parametrize("ends", ["1..i", "i..n"])
def test_running_totals_stay_within_the_limit_on_terms(ends):
    claim = conjecture(
        "c", let="v: vector(n)", then=f"sum(sum(v[j] for j in {ends}) for i in 1..n) > 0"
    )
    case = {"v": (Fraction(1),) * 2000, "n": 2000}
    assert Evaluation(case).value(claim.conclusion.left) == 2000 * 2001 // 2


@pytest.mark.parametrize("atoms", [(0, 1), (3, -1), (2, 2), (2,)])
@pytest.mark.parametrize("draws", [70, 2000, 10**7])
def test_a_tail_on_two_atoms_is_the_binomials(atoms, draws):
    let = ["D: distribution", "X ~ D(m)", "t: real"]
    claim = conjecture("c", let=let, then="P(sum(X) >= t) <= 1")
    weights = (Fraction(3, 4), Fraction(1, 4)) if atoms[1:] else (Fraction(1),)
    hits = int(draws / 4 + draws**0.5)
    threshold = (draws - hits) * atoms[0] + hits * atoms[-1]
    law, step = stats.binom(draws, 1 / 4), atoms[-1] - atoms[0]
    wanted = 1 if step == 0 else law.sf(hits - 1) if step > 0 else law.cdf(hits)
    case = {"atoms of D": len(atoms), "D.atoms": tuple(map(Fraction, atoms)), "D.weights": weights}
    case |= {"m": draws, "t": Fraction(threshold)}
    floats = {name: np.array(x, dtype=float)[None, None] for name, x in case.items()}
    floats |= {name: np.float64(case[name]) for name in ("m", "atoms of D")}
    assert float(Evaluation(case).value(claim.conclusion.left)) == pytest.approx(wanted)
    assert FloatClaim(claim).value(claim.conclusion.left, floats).item() == pytest.approx(wanted)
