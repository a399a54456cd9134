"""Statistical claims: a study that tests a statement, and a planted twin that tests the test."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from margincheck.checks.model.claim import Statement
from margincheck.checks.model.result import Evidence, Series, Test, Verdict
from margincheck.theory.learning.intervals import Estimate

__all__ = ["Estimate", "Findings", "StatisticalClaim", "Test"]


@dataclass(frozen=True)
class Findings:
    """What a study returns.

    Parameters
    ----------
    tests : sequence of Test
        Of hypotheses that the claim implies.
    twin : sequence of Test
        Of hypotheses that its twin implies. Unless one is rejected, the verdict is inconclusive.
    measurements : dict, optional
        An `Estimate` for each name.
    series : dict, optional
        Rows of data, by name.
    near : dict, optional
        The tests of further variants, by name. The result says which were rejected.

    Examples
    --------
    >>> Findings([Test("a", 0.4, 99, 0.9)], [Test("b", 0.4, 99, 1e-9)]).near
    {}
    """

    tests: Sequence[Test]
    twin: Sequence[Test]
    measurements: Mapping[str, Estimate] = field(default_factory=dict)
    series: Series = field(default_factory=dict)
    near: Mapping[str, Sequence[Test]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StatisticalClaim(Statement):
    """A claim that only trials can test, with a planted twin that tests the test.

    Parameters
    ----------
    id : str
        One line of text that names it.
    says, title, latex : str
        What it says, in a sentence, in a few words and as a formula.
    origin : str
        Where it comes from.
    expected : {"consistent", "refuted"}
        The verdict that passes a gate.
    rests_on : sequence of str
        The ids of the claims that it builds on.
    study : callable
        Takes a `Lab`, and returns `Findings`.
    tested, twin : str
        What the study tests, and what was planted beside it. The twin of a true claim is false,
        and must be rejected; that of a false claim is true, and must not be.
    order_of_growth : bool
        Whether `tested` is a stand-in with explicit constants, whose rejection refutes nothing.

    Examples
    --------
    >>> from margincheck.checks import chance_at_most, check
    >>> def study(lab):
    ...     far = abs(lab.trials.rng().normal(size=9999)) > 2
    ...     return Findings([chance_at_most("far", far, 0.05)], [chance_at_most("far", far, 0.02)])
    >>> print(check(StatisticalClaim("tail", study=study, tested="5%", twin="2%")).verdict)
    consistent
    """

    study: Callable[[Any], Findings]
    tested: str
    twin: str
    latex: str = ""
    order_of_growth: bool = False
    expected: Any = Verdict.CONSISTENT

    @property
    def evidence(self) -> Evidence:
        return Evidence.STATISTICAL
