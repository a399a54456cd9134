"""Each definition that says an array exists, with that array found by theory/'s own programs."""

from contextlib import suppress
from fractions import Fraction
from itertools import product
from unittest import mock

import pytest
from hypothesis import given, settings

from margincheck.checks import check, strategies
from margincheck.checks.claims.paper.textbook import as_claim
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import Variable
from margincheck.checks.kernel.library import facts
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.preludes.points import PRELUDE
from margincheck.checks.preludes.prelude import read
from margincheck.theory.arithmetic import rational
from margincheck.theory.dimension import convex as dimension
from margincheck.theory.errors import Undecided
from margincheck.theory.shattering import convex, offsets, symbolic
from margincheck.theory.shattering.certificates import signed_combination

FACTS = {each.id: each for each in facts()}
CASES = strategies.point_cases(thresholds=["margin"], max_size=4)


def signs(m):
    return [tuple(map(Fraction, y)) for y in product((1, -1), repeat=m)]


def zeros(n):
    return (Fraction(0),) * n


def times(factor, vector):
    return tuple(factor * x for x in vector)


def separator(points, y):
    """The shortest u with every margin 1, or 0 if there is none; and 1/‖u‖², or 0."""
    reach, weights = convex.reach(points, tuple(map(int, y)))
    return times(1 / reach if reach else 0, signed_combination(points, y, weights)), reach


def hardest(points):
    return min(signs(len(points)), key=lambda y: separator(points, y)[1])


def fit(points, y, gamma):
    return symbolic.least_norm_fit(points, times(gamma, y)) or zeros(len(points[0]))


def margin_is_reached(points, **_):
    for y in signs(len(points)):
        yield {"y": y, "u": separator(points, y)[0]}


def margin_is_largest(points, gamma, **_):
    u, _ = separator(points, y := hardest(points))
    yield {"y": y, "w": times(gamma, u), "g": gamma}


def offsets_are_found(points, gamma, **_):
    if (found := offsets.decide(points, gamma**2)).shattered:
        for y, u in found.by_labelling.items():
            yield {
                "r": times(gamma, found.offsets),
                "y": times(Fraction(1), y),
                "w": times(gamma, u),
            }


def offsets_suffice(points, gamma, **_):
    u, _ = separator(points, y := hardest(points))
    yield {"r": zeros(len(points)), "y": y, "w": times(gamma, u)}


def exact_fit_is_found(points, gamma, **_):
    for y in signs(len(points)):
        yield {"y": y, "w": fit(points, y, gamma)}


def exact_fit_suffices(points, gamma, **_):
    fits = {y: symbolic.least_norm_fit(points, y) for y in signs(len(points))}
    y = max(fits, key=lambda y: float("inf") if fits[y] is None else rational.dot(fits[y], fits[y]))
    yield {"y": y, "w": fit(points, y, gamma)}


def form_is_met(points, **_):
    fits = {y: fit(points, y, 1) for y in signs(len(points))}
    yield {"y": max(fits, key=lambda y: rational.dot(fits[y], fits[y]))}


def dependent_rows(points, **_):
    # The hardest labelling of dependent points has a convex combination at the origin.
    weights = convex.reach(points, tuple(map(int, y := hardest(points))))[1]
    a = tuple(sign * weight for sign, weight in zip(y, weights, strict=True))
    yield {"A": points, "m": len(points), "n": len(points[0]), "a": a}


def limited_past_j(points, **_):
    for j in range((d := len(points[0])) + 2):
        yield {"j": j, "P": rational.diagonal([int(i >= j) for i in range(d)])}


def limited_at_set_k(points, gamma, **_):
    k, residual = dimension.set_k_gamma(points, gamma**2).upper, dimension.symbolic.largest_residual
    with mock.patch.object(dimension.symbolic, "largest_residual", wraps=residual) as seen:
        dimension.least_largest_residual.__wrapped__(points, k)
    tried = [call.args[1] for call in seen.call_args_list] or [points]
    yield {"U": min(tried, key=lambda subspace: residual(points, subspace))}


def ky_fan_is_met(points, **_):
    levels = sorted((x**2 for x in points[0]), reverse=True)
    for j in range(1, (d := len(levels)) + 2):
        kept = rational.diagonal([int(i >= j) for i in range(d)])
        yield {"S": rational.diagonal(levels), "d": d, "j": j, "Q": kept}


# What finds each fact's arrays, and a formula for any of them that is irrational or derived.
WITNESSES = {
    "margin-is-reached": (margin_is_reached, {"w": "margin*u"}),
    "margin-is-largest": (margin_is_largest, {}),
    "offsets-are-found": (offsets_are_found, {}),
    "offsets-suffice": (offsets_suffice, {}),
    "exact-fit-is-found": (exact_fit_is_found, {}),
    "exact-fit-suffices": (exact_fit_suffices, {}),
    "form-is-met": (form_is_met, {}),
    "dependent-rows": (dependent_rows, {}),
    "limited-past-j": (limited_past_j, {}),
    "limited-at-set-k": (limited_at_set_k, {"P": "kernel(U)"}),
    "ky-fan-is-met": (ky_fan_is_met, {}),
}


def outcomes(id, change=lambda values: values):
    """Whether the conclusion holds, on each generated case that meets the premises."""
    (find, texts), d, found = WITNESSES[id], PRELUDE.array.shape[1], []
    names = PRELUDE.names | {"u": Variable("u", (d,)), "U": Variable("U", (Variable("k"), d))}
    spelt = {name: read(text, names) for name, text in texts.items()}
    *premises, conclusion = (substituted(each, spelt) for each in FACTS[id].formulas)

    @settings(max_examples=60)
    @given(CASES)
    def run(case):
        for values in find(**case):
            with suppress(Undefined, Undecided):
                if (exact := Evaluation(case | change(values))).every(premises).holds:
                    found.append(exact.truth(conclusion).holds)

    run()
    return found


def test_each_fact_that_chooses_an_array_has_a_witness():
    assert WITNESSES.keys() == {each.id for each in facts() if each.chosen}


@pytest.mark.parametrize("id", WITNESSES)
def test_it_holds_with_the_array_that_a_program_finds(id):
    found = outcomes(id)
    assert len(found) >= 5
    assert all(found)


@pytest.mark.parametrize(
    ("id", "name"), [("margin-is-reached", "u"), ("offsets-are-found", "w"), ("form-is-met", "y")]
)
def test_it_fails_with_another_array(id, name):
    assert not all(outcomes(id, lambda values: values | {name: times(2, values[name])}))


@pytest.mark.parametrize(
    "id", [x.id for x in facts() if (x.is_definition or x.is_proved) and not x.chosen]
)
def test_any_other_holds_as_the_prover_reads_it(id):
    result = check(as_claim(FACTS[id]))
    assert result.verdict == "held", result.note
