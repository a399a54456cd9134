"""The public calls of exact learning, which take labelled rows or a finite law."""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from margincheck.theory.arithmetic.rational import Vector
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput, LimitExceeded
from margincheck.theory.learning.finite import symbolic
from margincheck.theory.learning.finite.problem import Problem
from margincheck.theory.printing import Printed

MAX_ATOMS = 10
LabelledLaw: TypeAlias = dict[tuple[Vector, int], Fraction]


@dataclass(frozen=True, repr=False)
class ExactComplexity(Printed):
    """What `exact_sample_complexity` found. The answer `is_exact` if its two ends are equal.

    Attributes
    ----------
    lower, upper : int or infinity
        Certified ends, which are included.
    least_margin_loss : Fraction
        The least over the unit ball.
    gamma, epsilon : Fraction
        The margin and the excess error.
    delta : Fraction or None
        The chance of failing. None is for the expected test error.
    atoms : int
        How many distinct signed rows y·x have a weight.

    Examples
    --------
    >>> found = exact_sample_complexity([[2, 0], [0, 2]], 1, "0.1")
    >>> found.upper, found.is_exact
    (4, True)
    """

    lower: int | float
    upper: int | float
    least_margin_loss: Fraction
    gamma: Fraction
    epsilon: Fraction
    delta: Fraction | None
    atoms: int

    @property
    def is_exact(self) -> bool:
        return self.lower == self.upper

    def __str__(self) -> str:
        error = inputs.readable(self.least_margin_loss + self.epsilon)
        aim = f"an expected test error of at most {error}"
        if self.delta is not None:
            aim = f"an error above {error} with a chance of at most {inputs.readable(self.delta)}"
        if self.is_exact:
            size = "infinite" if math.isinf(self.lower) else str(self.lower)
            answer = f"{size} (exact)"
        else:
            size = "or more" if math.isinf(self.upper) else f"to {self.upper}"
            answer = f"{self.lower} {size} (a bracket: the sizes in it take too long to sum)"
        return "\n".join(
            [
                f"least margin loss: {inputs.readable(self.least_margin_loss)}",
                f"aim: {aim}",
                f"sample complexity of the worst minimiser: {answer}",
            ]
        )


def exact_sample_complexity(
    data: Any,
    gamma: Any,
    epsilon: Any,
    delta: Any = None,
    *,
    labels: Any = None,
    weights: Any = None,
    effort: float | Fraction = 1,
) -> ExactComplexity:
    """The least size from which on every margin-error minimiser learns a finite law.

    Text such as "0.1" is decimal, and a float is the binary number that it holds.

    Parameters
    ----------
    data : list, array or data frame
        The rows that the law takes. At most 10 of the signed rows y·x may be distinct.
    gamma : number
        The margin.
    epsilon : number
        The error that is allowed above the least margin loss, from 0 to 1.
    delta : number, optional
        The chance with which the error may be higher, from 0 to 1, as in the journal. Without it
        the expected test error counts, as in the conference paper.
    labels : sequence of 1 and -1, optional
        By default the rows are signed already, and z and −z are one point with both labels.
    weights : sequence, optional
        In proportion to the rows' chances. By default they are equal.
    effort : float
        Multiplies the work after which a bracket is given. At 1 that is a few seconds.

    Returns
    -------
    ExactComplexity
        The sample complexity, or a bracket around it.

    Examples
    --------
    >>> print(exact_sample_complexity([[2], [2]], 1, "0.1", "0.1", labels=[1, -1], weights=[3, 1]))
    least margin loss: 0.25
    aim: an error above 0.35 with a chance of at most 0.1
    sample complexity of the worst minimiser: 9 (exact)
    """
    epsilon = checked_share(epsilon, "epsilon")
    delta = None if delta is None else checked_share(delta, "delta")
    if not 0 < inputs.rational_number(effort, "effort") <= 10**9:
        raise InvalidInput(f"effort is {effort}; it must be positive, and at most 10^9")
    gamma = _checked_margin(gamma)
    law = signed_law(data, labels, weights)
    problem = _problem(law, gamma)
    if delta is None and labels is not None:
        problem = symbolic.with_points(problem, _parts(law, labelled_law(data, labels, weights)))
    ends = symbolic.sample_complexity(problem, epsilon, delta, symbolic.THOROUGH * float(effort))
    loss, atoms = problem.least_margin_loss, len(law)
    return ExactComplexity(ends.lower, ends.upper, loss, gamma, epsilon, delta, atoms)


def least_margin_loss(
    data: Any, gamma: Any, *, labels: Any = None, weights: Any = None
) -> Fraction:
    """The least chance of y⟨w,x⟩ ≤ γ that any w of the unit ball has, on a finite law.

    Parameters
    ----------
    data, gamma, labels, weights
        As for `exact_sample_complexity`.

    Returns
    -------
    Fraction
        The exact loss. A point exactly on the margin is a loss.

    Examples
    --------
    >>> least_margin_loss([[3, 4], [3, -4]], 3)
    Fraction(1, 2)
    """
    return _problem(signed_law(data, labels, weights), _checked_margin(gamma)).least_margin_loss


def worst_error(
    data: Any, sample: Any, gamma: Any, *, labels: Any = None, weights: Any = None
) -> Fraction:
    """The largest error on a finite law of any w that has the least margin loss on a sample.

    Parameters
    ----------
    data, gamma, labels, weights
        As for `exact_sample_complexity`.
    sample : list, array or data frame
        Signed rows y·x, which need not be among the law's.

    Returns
    -------
    Fraction
        The exact error.

    Examples
    --------
    >>> worst_error([[2, 0], [0, 2]], [[2, 0]], 1)
    Fraction(1, 2)
    """
    law = signed_law(data, labels, weights)
    counts = Counter(inputs.rational_matrix(sample, "the sample"))
    points = tuple(dict.fromkeys([*law, *counts]))
    if len(widths := dict.fromkeys(map(len, points))) > 1:
        raise InvalidInput("the data has {} columns, and the sample has {}".format(*widths))
    _require_few(len(points))
    shares = tuple(law.get(point, Fraction(0)) for point in points)
    drawn = [counts[point] for point in points]
    return symbolic.worst_error(symbolic.gram_of(points), shares, drawn, _checked_margin(gamma))


def signed_law(data: Any, labels: Any = None, weights: Any = None) -> dict[Vector, Fraction]:
    """The chance of each distinct signed row that has any."""
    law: dict[Vector, Fraction] = {}
    for (row, sign), share in labelled_law(data, labels, weights).items():
        atom = _signed(row, sign)
        law[atom] = law.get(atom, Fraction(0)) + share
    return law


def labelled_law(data: Any, labels: Any = None, weights: Any = None) -> LabelledLaw:
    """The chance of each distinct row and label that has any."""
    rows = inputs.rational_matrix(data, "the data")
    signs = _one_for_each_row(labels, len(rows), "labels")
    shares = _one_for_each_row(weights, len(rows), "weights")
    if others := set(signs) - {1, -1}:
        raise InvalidInput(f"a label is {min(others)}; each must be 1 or -1")
    if min(shares) < 0 or not any(shares):
        raise InvalidInput("no weight may be negative, and some weight must be positive")
    law: LabelledLaw = {}
    for row, sign, share in zip(rows, signs, shares, strict=True):
        law[row, int(sign)] = law.get((row, int(sign)), Fraction(0)) + share
    total = sum(shares)
    return {example: share / total for example, share in law.items() if share}


def _signed(row: Vector, sign: int) -> Vector:
    return row if sign > 0 else tuple(-x for x in row)


def _parts(
    law: dict[Vector, Fraction], labelled: LabelledLaw
) -> list[tuple[int, Vector, Fraction]]:
    """The place of each signed row, the point that a minimiser sees for it, and its chance.

    Where z and −z both occur, the rows x and −x may tell a minimiser different things about the
    label. Anywhere else each of them gives it away, so they count as one point.
    """
    places = {atom: place for place, atom in enumerate(law)}
    chances: dict[tuple[int, Vector], Fraction] = {}
    for (row, sign), share in labelled.items():
        atom = _signed(row, sign)
        part = places[atom], row if _signed(atom, -1) in law else atom
        chances[part] = chances.get(part, Fraction(0)) + share
    return [(place, point, share) for (place, point), share in chances.items()]


def checked_share(value: Any, name: str) -> Fraction:
    if not 0 <= (share := inputs.rational_number(value, name)) <= 1:
        raise InvalidInput(f"{name} is {value}; it must be from 0 to 1")
    return share


def _one_for_each_row(values: Any, count: int, name: str) -> list[Fraction]:
    if values is None:
        return [Fraction(1)] * count
    entries = inputs.entries(values, 1, f"the {name}")
    if len(entries) != count:
        raise InvalidInput(f"there are {count} rows and {len(entries)} {name}")
    return [inputs.rational_number(each, f"one of the {name}") for each in entries]


def _checked_margin(gamma: Any) -> Fraction:
    inputs.margin_squared(gamma)
    return inputs.rational_number(gamma, "gamma")


def _require_few(count: int) -> None:
    if count > MAX_ATOMS:
        raise LimitExceeded(
            f"an exact answer is limited to {MAX_ATOMS} distinct signed rows, and there are {count}"
        )


def _problem(law: dict[Vector, Fraction], gamma: Fraction) -> Problem:
    _require_few(len(law))
    return symbolic.linear_problem(symbolic.gram_of(tuple(law)), tuple(law.values()), gamma)
