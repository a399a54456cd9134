"""Reads the text of a statement into its domain and its formulas. It is never executed."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import TypeVar, cast

from margincheck.checks import kinds
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.laws import with_totals
from margincheck.checks.formula.opening import opened
from margincheck.checks.formula.patterns import recognised
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.tree import (
    Chance,
    Choice,
    Comparison,
    Named,
    Node,
    Order,
    Variable,
    applies,
    conjuncts,
    definitions_in,
    distinct_parts,
    number,
    parts_of_type,
    variables_in,
)
from margincheck.checks.formula.words import WITH_A_GRADIENT
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.language.counts import only_counted
from margincheck.checks.language.declarations import Declarations
from margincheck.checks.language.latex_input import read_either_way
from margincheck.checks.model.domain import Domain, Existing
from margincheck.checks.operations.function_values import GRADIENTS
from margincheck.checks.preludes import PRELUDES, prelude_named
from margincheck.theory.errors import InvalidInput, LimitExceeded, for_each

MAX_LINES = 100
_Line = TypeVar("_Line")


def read_statement(
    *,
    over: str | None,
    let: Sequence[str] = (),
    given: Sequence[str] = (),
    then: str,
    constants: Iterable[str] = (),
    may_be_a_value: bool = False,
    steps: Sequence[str] = (),
    values: Sequence[str] = (),
) -> tuple[Domain, list[Node]]:
    """Returns the domain, and the trees of the premises, of `then`, and of any steps and values."""
    prelude = None if over is None else prelude_named(over)
    declarations, let, given = Declarations(prelude), as_lines(let), as_lines(given)
    for name in constants:
        declarations.add_constant(name)
    declarations.add_all(let)
    declarations.sequences.finish()
    given = [*declarations.premises, *given]

    def read(numbered: tuple[int, str]) -> Node:
        is_free = may_be_a_value and numbered[0] == len(given)
        is_value = numbered[0] > len(given) + len(steps)
        wanted = Reader.either if is_free or is_value else Reader.condition
        formula = read_either_way(numbered[1], scope, lambda x: wanted(Reader(x, scope), x.tree))
        if formula.is_random and numbered[0] > len(given) and not is_value:
            formula = _almost_surely(formula)
        if formula.unbound and not is_value:
            stray = text(formula.unbound[0])
            raise InvalidInput(f"{stray} is random; use it inside P(...) or E(...)")
        is_spelt_out = prelude and prelude.array.name in variables_in(formula)
        return recognised(formula, prelude.rules) if prelude and is_spelt_out else formula

    scope = declarations.scope
    formulas = for_each(read, list(enumerate([*given, then, *steps, *values])))
    formulas = _with_logarithm(formulas, declarations.variables)
    require_gradients(formulas)
    conditions = len(given) + 1 + len(steps)
    formulas[:conditions] = (
        each
        if place < len(given) and _has_a_limit(each, declarations.existing)
        else opened(each, declarations.variable_for, is_premise=place < len(given))
        for place, each in enumerate(formulas[:conditions])
    )
    if prelude and not (let or scope.declared or scope.size_names):
        return prelude.domain, formulas
    domain = copy(prelude.domain) if prelude else Domain("the declared variables")
    domain.variables, domain.let = declarations.variables, tuple(declarations.lines)
    domain.declared, domain.laws = tuple(scope.declared), tuple(declarations.laws)
    domain.existing = declarations.existing
    domain.products, domain.chosen = tuple(declarations.products), declarations.chosen
    domain.count_names = counts = only_counted(formulas, domain, scope.size_names)
    domain.size_names = tuple(name for name in scope.size_names if name not in counts)
    return domain, formulas


def require_gradients(formulas: Sequence[Node]) -> None:
    words = (x for x in parts_of_type(Named, *formulas) if x.name in WITH_A_GRADIENT)
    have_one = variables_in(*words)
    for each in distinct_parts(*formulas):
        if applies(each, *GRADIENTS) and (name := text(each.operands[0])) not in have_one:
            raise InvalidInput(
                f"{name} need have no gradient; add the premise smooth({name}, L),"
                f" or convex({name}) for a subgradient"
            )


def _almost_surely(step: Node) -> Node:
    """A step that is a condition on draws holds with probability 1. It is printed as it is."""
    return Named("", Comparison(Chance("P", with_totals(step)), "==", number(1)), (step,))


def _with_logarithm(formulas: list[Node], variables: Mapping[str, kinds.Variable]) -> list[Node]:
    """Gives each order with a tilde its log(2 + Σ(|x| + 1/|x|)), over the numbers that are read."""
    if not any(getattr(each, "is_tilde", False) for each in formulas):
        return formulas
    inputs = {name for each in definitions_in(*formulas) for name in each.inputs}
    read = {*variables_in(*formulas), *inputs}
    terms = [
        _extremity(Variable(name), kind)
        for name, kind in variables.items()
        if name in read and name.isidentifier() and isinstance(kind, Real | Integer)
    ]
    for prelude in PRELUDES.values():
        if prelude.array.name in read:
            terms += [_extremity(size, Integer(1, None)) for size in prelude.array.shape]
    logarithm = applied("log", applied("+", 2, 0, *terms))
    return [
        replace(x, logarithm=logarithm) if isinstance(x, Order) and x.is_tilde else x
        for x in formulas
    ]


def _extremity(x: Node, kind: Real | Integer) -> Node:
    """A number that is large where x is huge, or tiny but not 0. It has a value for every x."""
    if isinstance(kind, Integer):
        is_positive = kind.low is not None and kind.low >= 1
    else:
        is_positive = kind.low is not None and kind.low >= 0
    if is_positive:
        return chained(x, "+", chained(1, "/", x))
    size = applied("abs", x)
    if isinstance(kind, Integer):
        return size
    inverse = Choice(chained(1, "/", size), Comparison(x, "!=", number(0)), number(0))
    return chained(size, "+", inverse)


def as_lines(typed: Sequence[_Line]) -> list[_Line]:
    """The lines of an argument that may also be given as just one."""
    is_one = isinstance(typed, str) or not isinstance(typed, Iterable)
    lines = cast(list[_Line], [typed]) if is_one else list(typed)
    if len(lines) > MAX_LINES:
        raise LimitExceeded(
            f"a statement is limited to {MAX_LINES} declarations, and as many premises"
        )
    return lines


def _has_a_limit(premise: Node, existing: Mapping[str, Existing]) -> bool:
    """Whether a part of it reads a constant, and no variable that is declared after that.

    Such a premise keeps its quantifiers, since a name that was opened would be a later variable.
    """
    return any(
        read <= {*existing[name].earlier, *existing}
        for read in map(variables_in, conjuncts(premise))
        for name in read & existing.keys()
    )
