"""The facts that the prover assumes, as claims."""

from copy import copy

from margincheck.checks.formula.printing import text
from margincheck.checks.kernel.library import Fact, facts
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.kinds.cases import cases_of
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.origin import derived
from margincheck.checks.strategies import point_cases
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS


def as_claim(fact: Fact) -> Claim:
    *premises, conclusion = fact.formulas
    details = {
        "origin": derived("a textbook fact"),
        "title": fact.details.get("title", ""),
        "says": fact.says,
    }
    if not fact.is_automatic:
        return Claim(fact.id, over=fact.domain, given=premises, then=conclusion, **details)
    is_of_independent = "trace_inverse < oo" in map(text, premises)
    # Indices go on past the sizes that are drawn, where every word still has a value.
    index = Integer(0, 30 if fact.domain.over == "spectra" else 4 if is_of_independent else 7)
    domain = copy(fact.domain)
    own = {name: Real() if name == "g" else index for name in fact.variables}
    domain.variables, domain.declared = domain.variables | own, ()
    start = point_cases(kinds=INDEPENDENT_KINDS) if is_of_independent else domain.strategy
    cases = cases_of(domain.variables, start.map(lambda case: {**case, "g": case["gamma"]}))
    return Claim(fact.id, over=domain.drawn_from(cases), given=premises, then=conclusion, **details)


def _is_left_to_the_tests(fact: Fact) -> bool:
    """No case can show that an array does not exist, and no sample that a mean has some value.

    The tests build the array for such a fact, or compute its sides numerically.
    """
    return bool(fact.chosen or fact.details.get("left_to_the_tests"))


CLAIMS = [as_claim(x) for x in facts() if "says" in x.details and not _is_left_to_the_tests(x)]
