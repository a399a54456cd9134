"""The claim that `agrees` makes."""

import inspect
import numbers
from collections.abc import Callable, Sequence
from copy import copy
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.agreeing.comparison import Comparison
from margincheck.checks.agreeing.stress import Stress
from margincheck.checks.formula.building import compared
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.evaluation import Explained
from margincheck.checks.formula.latex import latex, upright
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import Logic, Node, Word, number
from margincheck.checks.kinds import Array, Spectrum
from margincheck.checks.language.statements import read_statement
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.errors import InvalidInput

_ALIASES = {"X": "points"}


def agrees(
    id: str,
    function: Callable[..., object],
    reference: str,
    *,
    over: str | None = None,
    let: Sequence[str] = (),
    given: Sequence[str] = (),
    rtol: float = 1e-9,
    exact_ties: bool = False,
    **details: Any,
) -> Claim:
    """A claim that float code of your own gives the answers of a formula.

    An answer is right if it is within `rtol` of the reference, or if the reference gives it for
    inputs within `rtol`. An exception or a NaN is wrong. If the function gives a `Bracket`, the
    reference must lie inside it, and both of its ends must be right.

    Parameters
    ----------
    id : str
        One line of text that names it.
    function : callable
        Its parameters name the variables, such as `spectrum`, `points` and `gamma`. It gets NumPy
        floats, and whole numbers as `int`. A spectrum comes in any order.
    reference : str
        A value or a condition in the language of `margincheck try`. It is evaluated exactly, on the
        same floats.
    over : {"points", "spectra"}, optional
        Built-in cases, with the names that come with them.
    let, given : sequence of str
        Declarations and premises.
    rtol : float
        The relative tolerance: of each number and of each entry of a vector, and of a matrix's
        entries beside its largest.
    exact_ties : bool
        Whether inputs that are all small whole numbers stay unmoved, which tells `<` from `<=`.
    **details
        Any other argument of `Claim`, such as `says`.

    Returns
    -------
    Claim
        For `check`, a file of claims or a test module.

    Examples
    --------
    >>> from margincheck.checks import check
    >>> claim = agrees("mine", lambda spectrum: spectrum[0], "eigenvalue(1)", over="spectra")
    >>> check(claim).counterexample
    {'spectrum': ['0', '1']}
    """
    pairs = [(function, reference)]
    return all_agree(
        id, pairs, over=over, let=let, given=given, rtol=rtol, exact_ties=exact_ties, **details
    )


def all_agree(
    id: str,
    pairs: Sequence[tuple[Callable[..., object], str]],
    *,
    over: str | None = None,
    let: Sequence[str] = (),
    given: Sequence[str] = (),
    rtol: float = 1e-9,
    exact_ties: bool = False,
    **details: Any,
) -> Claim:
    """Does what `agrees` does, for several functions. The first reference guides the cases."""
    if not (isinstance(rtol, numbers.Real) and 0 <= rtol < 1):
        raise InvalidInput(f"{id}: rtol is {rtol!r}; it must be at least 0, and under 1")
    comparisons = []
    for function, reference in pairs:
        stated, node, is_condition = _read(id, reference, over=over, let=let, given=given)
        parameters = _parameters(id, function, stated)
        comparisons.append(
            Comparison(function, parameters, stated, node, is_condition, float(rtol), exact_ties)
        )
    first = comparisons[0]
    domain = copy(first.stated.over)
    domain.variables = {
        name: Array(kind.axes, kind.low) if isinstance(kind, Spectrum) else kind
        for name, kind in domain.variables.items()
    }
    domain.admits_all = False
    stress = Stress(first.stated, first.reference, first.rtol, is_condition=first.is_condition)
    domain.generator = stress.cases
    premises = [
        _predicate(text(each), latex(each), first.names, first.meets(each))
        for each in first.stated.premises
    ]
    then = Logic("and", tuple(map(_conclusion, comparisons)), False)
    return Claim(
        id, over=domain, given=premises, then=then if pairs[1:] else then.operands[0], **details
    )


def _conclusion(comparison: Comparison) -> Node:
    words = f"{comparison.call} agrees with {text(comparison.reference)}"
    typeset = rf"{upright(comparison.name)} \approx {latex(comparison.reference)}"
    return _predicate(words, typeset, comparison.names, comparison.judged)


def _read(
    id: str, reference: str, *, over: str | None, let: Sequence[str], given: Sequence[str]
) -> tuple[Claim, Node, bool]:
    """Returns a claim that has the reference, the reference, and whether it is a condition."""
    if not isinstance(reference, str):
        raise InvalidInput(f"{id}: the reference must be text, such as 'k_gamma(gamma)'")
    domain, (*premises, node) = read_statement(
        over=over, let=let, given=given, then=reference, may_be_a_value=True
    )
    then = node if node.is_condition else compared(node, "!=", number(0))
    claim = Claim(id, over=domain, given=premises, then=then)
    claim.creation.used = True
    if claim.chances:
        raise InvalidInput(f"{id}: a reference cannot use P or E")
    return claim, node, node.is_condition


def _parameters(id: str, function: Callable[..., object], stated: Claim) -> dict[str, str]:
    """The variable that each parameter takes."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise InvalidInput(
            f"{id}: {function!r:.60} has no parameters to read; wrap it in a lambda"
        ) from None
    known, chosen = stated.over.variables, {}
    for each in found:
        variable = each.name if each.name in known else _ALIASES.get(each.name)
        if variable in known:
            chosen[each.name] = variable
        elif each.default is each.empty and each.kind not in (
            each.VAR_KEYWORD,
            each.VAR_POSITIONAL,
        ):
            raise InvalidInput(
                f"{id}: the function takes {each.name}, but the variables are {', '.join(known)}"
            )
    if not chosen:
        raise InvalidInput(f"{id}: the function must take some of {', '.join(known)}, by name")
    return chosen


def _predicate(
    name: str, latex: str, names: tuple[str, ...], decide: Callable[[Case], bool | Explained]
) -> Word:
    def exact(*values: int | Fraction | Vector | Matrix) -> bool | Explained:
        return decide({n: _as_floats(x) for n, x in zip(names, values, strict=True)})

    return Word(Definition(name=name, latex=latex, exact=exact, reads=names, tests_floats=True))


def _as_floats(value: int | Fraction | Vector | Matrix) -> int | Floats:
    return value if isinstance(value, int) else np.array(value, dtype=float)[()]
