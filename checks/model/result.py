"""What checking a claim found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from margincheck.theory.learning.intervals import Estimate


class Verdict(StrEnum):
    """What a check concluded. Each member is equal to its own word.

    Attributes
    ----------
    PROVED
        It holds for all values, given what the result names.
    HELD
        Enough cases met the premises, and none failed.
    CONSISTENT
        It survived a statistical test that has power.
    REFUTED
        There is a counterexample.
    INCONCLUSIVE
        Nothing was established.

    Examples
    --------
    >>> Verdict.HELD == "held"
    True
    """

    PROVED = "proved"
    HELD = "held"
    CONSISTENT = "consistent"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"


PASSES = Verdict.HELD, Verdict.PROVED, Verdict.CONSISTENT
# A case as the JSON has it: each variable's value is text, or lists of text.
ShownCase: TypeAlias = Mapping[str, object]


class Evidence(StrEnum):
    """What a claim's cases were decided with. Each member is equal to its own word.

    Attributes
    ----------
    EXACT
        Rationals, algebraic numbers or rigorous balls.
    INTERVAL
        Values between two exact certificates.
    FLOAT
        Something passed through floating point.
    STATISTICAL
        A test at a stated error rate.

    Examples
    --------
    >>> Evidence("float") is Evidence.FLOAT
    True
    """

    EXACT = "exact"
    INTERVAL = "interval"
    FLOAT = "float"
    STATISTICAL = "statistical"


@dataclass(frozen=True)
class Side:
    """One side of a relation: its formula, and its value (exact, unless it ends in "...")."""

    formula: str
    value: str


@dataclass(frozen=True)
class Comparison:
    relation: str
    holds: bool
    sides: tuple[Side, ...]


@dataclass(frozen=True)
class Witness:
    """A case, with the conclusion's relations on it.

    Attributes
    ----------
    case : dict
        The variables, with exact numbers as text.
    slack : float
        The conclusion's relative room, from 1 down to −1, and negative where it fails.
    comparisons : tuple
        Each has a `relation`, whether it `holds`, and `sides` with a `formula` and a `value`.

    Examples
    --------
    >>> from margincheck.checks import check
    >>> check("k-strict-tail").failure.comparisons[0].holds
    False
    """

    case: ShownCase
    slack: float
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Test:
    """One hypothesis, against the trials.

    Attributes
    ----------
    hypothesis : str
        What a true claim implies.
    observed : float
        The frequency or the mean.
    trials : int
        How many there were, or 0 for an exact sum.
    p_value : float
        The chance of so much doubt, if the hypothesis holds.
    tightened : tuple of float
        The same if the room that its bound leaves were divided by 1.25, by 2 and by 8.

    Examples
    --------
    >>> Test("P[heads] ≤ 0.5", 1.0, 20, 0.5**20).p_value < 1e-6
    True
    """

    __test__ = False  # its name would have pytest collect it

    hypothesis: str
    observed: float
    trials: int
    p_value: float
    tightened: tuple[float, ...] = ()


Series: TypeAlias = Mapping[str, Sequence[Mapping[str, Any]]]


@dataclass(frozen=True)
class Statistics:
    """The tests of a statistical claim.

    Attributes
    ----------
    tests : int
        How many there were.
    false_alarm, level : float
        The chance that any test wrongly rejects, and that each one does.
    closest, twin : Test
        The claim's and its twin's with the least `p_value`, each with its `hypothesis`.
    measurements : dict
        Estimates by name, each with a `value` and a 95% interval from `lower` to `upper`.
    series : dict
        The data of the report's figures.
    near_twins : dict
        For each variant that faced the claim's own sizes and trials, whether it was rejected.

    Examples
    --------
    >>> from margincheck.checks import check
    >>> found = check("norm-upper-bound").statistics
    >>> found.twin.p_value <= found.level < found.closest.p_value
    True
    """

    tests: int
    false_alarm: float
    level: float
    closest: Test
    twin: Test
    measurements: Mapping[str, "Estimate"]
    series: Series
    near_twins: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Sampling:
    """How a claim was tested whose P or E is no short sum.

    Attributes
    ----------
    tests : int
        The cases nearest to failing that were tested on fresh draws.
    draws : int
        In the test that the result shows, or 0 if its means were computed exactly.
    false_alarm : float
        A bound on the chance that a true claim is refuted.
    least_probability : float
        The least that so many draws tell from 0. A smaller bound is undecided.
    is_approximate : bool
        Always False, since every test is valid. It may be True in a report from an early release.

    Examples
    --------
    >>> from margincheck.checks import check, conjecture
    >>> check(conjecture("mine", let="x ~ gaussian", then="E(abs(x)) < 0.9")).sampling.draws
    2000000
    """

    tests: int
    draws: int
    false_alarm: float
    least_probability: float
    is_approximate: bool


@dataclass(frozen=True)
class Proof:
    """No case of any size fails, if the facts are true, and the checker and a solver are right.

    Attributes
    ----------
    facts : sequence of str
        The ids of the claims that it assumes, cut to a minimal set.
    solvers : dict
        The version of each solver, if any step needed them.
    smtlib : str
        The problems of arithmetic that were found to have no solution.
    may_be_undefined : bool
        Whether some case leaves the statement without a value, or Z3 could not rule that out.
    lines : sequence of str
        The methods that it uses, for a person to read.
    assumed : dict
        For each of its facts that is cited or only tested, which of those it is.
    certificates : int
        How many problems were ruled out by an exact certificate, and so need no solver.
    tree, lemmas
        What the checker was given: its steps, and the ids of the lemmas that it uses.

    Examples
    --------
    >>> from margincheck.checks import check
    >>> check("eigenvalue-lemma").proof.facts
    ('gram-criterion', 'rank-of-gram', 'rayleigh-quotient')
    """

    facts: Sequence[str]
    solvers: Mapping[str, str]
    smtlib: str = field(default="", repr=False)
    may_be_undefined: bool = False
    lines: Sequence[str] = ()
    assumed: Mapping[str, str] = field(default_factory=dict)
    certificates: int = 0
    tree: Mapping[str, Any] | None = field(default=None, repr=False)
    lemmas: Sequence[str] = field(default=(), repr=False, compare=False)

    def __str__(self) -> str:
        ways = ["Z3 and cvc5 agree"] if self.solvers else []
        if self.certificates:
            ways.append("an exact certificate does the rest" if ways else "an exact certificate")
        return f"proved, given {self.given} ({'; '.join(ways)}){self.proviso}"

    @property
    def given(self) -> str:
        """What it assumes, in words."""
        sources = (f" ({self.assumed[x]})" if x in self.assumed else "" for x in self.facts)
        return ", ".join(map(str.__add__, self.facts, sources)) or "arithmetic alone"

    @property
    def proviso(self) -> str:
        """Words to put after "proved" wherever it is shown."""
        return ", wherever it has a value" if self.may_be_undefined else ""


@dataclass(frozen=True)
class Step:
    """One step of a proof in steps.

    Attributes
    ----------
    statement : str
        What it says.
    verdict : Verdict
        It is `proved` if it follows from the premises and the steps before it.
    counterexample : dict or None
        A case that meets the premises, and on which it fails.
    failure : Witness or None
        That case, with the values of both sides.
    note : str
        What kept it from a proof.
    lines : sequence of str
        The methods that prove it.

    Examples
    --------
    >>> from margincheck.checks import check, conjecture
    >>> claim = conjecture("mine", let="x: real", steps=["x^2 >= x"], then="x^2 + 1 > 0")
    >>> print(check(claim).steps[0].verdict)
    refuted
    """

    statement: str
    verdict: Verdict
    counterexample: ShownCase | None = None
    failure: Witness | None = None
    note: str = ""
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Result:
    """The verdict on one claim. It is true if that is the verdict expected.

    Attributes
    ----------
    id : str
        The claim's.
    verdict, expected : Verdict
        What was found, and what the claim asked for.
    evidence : Evidence
        What the cases were decided with.
    cases : int
        Distinct, decided cases that met the premises; for a statistical claim, trials.
    nontrivial, undecided, undefined, searched : int
        Those of size 3 or more, those left out for each reason, and those tried in floats.
    sizes : dict
        The largest size that was checked, for each axis.
    counterexample, undefined_example : dict or None
        A case that fails, and one on which the statement has no value.
    failure, largest_violation, closest : Witness or None
        The simplest case that fails, the worst, and the tightest that holds.
    statistics : Statistics or None
        For a statistical claim.
    replayed, saved_as
        Whether the counterexample was saved earlier, and where a new one went.
    note, crash : str
        What else there is to say, and the traceback of a case that crashed.
    seconds : float
        The time taken.
    about : dict
        The claim itself, as in the command's JSON.
    proof : Proof or None
        If the prover found one. The verdict is then `proved` if that was asked for, else `held`.
    at_limit : bool
        Whether the closest case is among the largest that were tried, so that larger may fail.
    sampling : Sampling or None
        For a claim with a P or an E that had to be sampled.
    suspect : Witness or None
        A case that may well fail, but could not be decided. It keeps the verdict from a pass.
    size_limit : str
        The fixed limit that kept the search from larger cases, if one did.
    rests_on_refuted : sequence of str
        The ids of refuted claims that it rests on, directly or through others.
    steps : sequence of Step
        The verdict on each of the claim's steps.
    follows_from : sequence of str
        The ids of the results from which a theorem that is only tested is also deduced.
    empty_bounds : sequence of str
        A warning for each bound on a probability that said nothing, as one above 1 does.
    is_doubted : bool
        Whether it is inconclusive because it may well be false, or its search was cut off.
    constants : dict
        After a pass, the value that served for each constant that is declared with `some`.
    unread : sequence of str
        Words of the claim's source that were not read. With any, it is never refuted.

    Examples
    --------
    >>> from margincheck.checks import check
    >>> check("k-spike-example")
    <Result 'k-spike-example': proved, exact, 1 cases>
    """

    id: str
    verdict: Verdict
    expected: Verdict
    evidence: Evidence
    cases: int = 0
    nontrivial: int = 0
    undecided: int = 0
    undefined: int = 0
    searched: int = 0
    sizes: Mapping[str, int] = field(default_factory=dict)
    counterexample: ShownCase | None = None
    failure: Witness | None = None
    largest_violation: Witness | None = None
    closest: Witness | None = None
    undefined_example: ShownCase | None = None
    statistics: Statistics | None = None
    replayed: bool = False
    saved_as: str | None = None
    note: str = ""
    crash: str | None = None
    seconds: float = field(default=0.0, compare=False)
    about: Mapping[str, Any] = field(default_factory=dict, compare=False)
    proof: Proof | None = None
    at_limit: bool = False
    sampling: Sampling | None = None
    suspect: Witness | None = None
    size_limit: str = ""
    rests_on_refuted: Sequence[str] = ()
    steps: Sequence[Step] = ()
    follows_from: Sequence[str] = ()
    empty_bounds: Sequence[str] = ()
    is_doubted: bool = False
    constants: Mapping[str, str] = field(default_factory=dict)
    unread: Sequence[str] = ()

    def __repr__(self) -> str:
        return f"<Result {self.id!r}: {self.verdict}, {self.evidence}, {self.cases} cases>"

    def __str__(self) -> str:
        from margincheck.checks.model.wording import explanation

        return explanation(self)

    def _repr_html_(self) -> str:
        from margincheck.checks.model.typeset import result_html

        return result_html(self)

    def __bool__(self) -> bool:
        """A result is true if it is as expected, so that `assert check(claim)` is a test."""
        return self.as_expected

    @property
    def as_expected(self) -> bool:
        satisfied = self.verdict is Verdict.PROVED and self.expected is Verdict.HELD
        return satisfied or self.verdict is self.expected

    @property
    def unexpected(self) -> bool:
        return not self.as_expected and self.verdict is not Verdict.INCONCLUSIVE
