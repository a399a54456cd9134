"""Reads a step of a proof, as a file has it, into terms, and applies its rule to those.

A rule is sound whatever terms it is given, so no proof rests on how they were printed.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import FunctionVariable, Meaning, Scope
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tree import Index, Node, Order, Variable, Word, shape_of
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kernel.rules import chance, equations, lemmas, quantifiers  # noqa: F401
from margincheck.checks.kernel.rules.rules import RULES, Applied
from margincheck.checks.kinds import Integer
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.language.kind_names import bound_kind
from margincheck.theory.errors import InvalidInput

Tree: TypeAlias = Mapping[str, Any]  # a proof or one of its steps, in the form of JSON
_ENDS, _SWITCHES = ("first", "last", "low", "high"), ("surely", "strictly", "proving")
_WITH_ORDERS = ("have", "constant_of")


def applied_step(goal: Goal, step: Tree, library: Mapping[str, Fact]) -> Applied:
    rule, typed = step["rule"], step["with"]
    if (rule == "fact") != ("lemma" in typed):
        raise InvalidInput("only the rule `fact` takes a lemma")
    if rule == "fact":
        values = {name: term_of(text, goal) for name, text in typed["values"].items()}
        found = lemmas.fact(goal, library[typed["lemma"]], values)
    else:
        found = RULES[rule](goal, **_arguments(goal, rule, typed))
    for each in (found.goal, *found.sides):
        if any(formula.unbound for formula in each.formulas):
            raise InvalidInput(f"a step by the rule `{rule}` leaves a name unbound")
    return found


def term_of(text: str, goal: Goal, index: Index | None = None) -> Node:
    """Reads a text with the goal's names. The text of a claim's step gives that step's own term."""
    if index is None and text in goal.steps:
        return goal.steps[text]
    names = {**goal.names, index.name: index} if index else dict(goal.names)
    if isinstance(goal.arrays.get(text), FunctionTable) and isinstance(own := names[text], Node):
        return own
    sizes = (x for each in names.values() if isinstance(each, Node) for x in shape_of(each))
    naturals = {x.definition.name for x in sizes if isinstance(x, Word)}
    naturals |= {n for n, x in goal.numbers.items() if isinstance(x, Integer) and (x.low or 0) > 0}
    meanings = {name: _meaning(each, goal) for name, each in names.items()}
    scope = Scope(meanings, naturals=naturals, kind_reader=bound_kind, logarithm=goal.logarithm)
    return plain(Reader(source := Source(text), scope).either(source.tree))


def _meaning(named: Meaning, goal: Goal) -> Meaning:
    """The table of a function is read as that function."""
    if isinstance(named, Variable) and isinstance(x := goal.arrays.get(named.name), FunctionTable):
        return FunctionVariable(named, () if x.of_a_number else named.shape[:1])
    return named


def _arguments(goal: Goal, rule: str, typed: Tree) -> dict[str, Node | bool]:
    # The index of `equal` is a blank for either side of the equation.
    shape = shape_of(term_of(typed["left"], goal)) if rule == "equal" else ()
    index = Index(typed["index"], shape=shape) if "index" in typed else None
    arguments: dict[str, Node | bool] = {"index": index} if index else {}
    for key, text in typed.items():
        if key in _SWITCHES:
            arguments[key] = text is True
        elif key != "index":
            arguments[key] = term = term_of(text, goal, None if key in _ENDS else index)
            if key != "extreme" and term.is_condition != (key == "statement"):
                raise InvalidInput(f"{text[:60]} does not fit as the {key} of a step")
            # By induction, n would be O(1): each step's constant may be larger than the last.
            if isinstance(term, Order) and rule not in _WITH_ORDERS:
                raise InvalidInput(f"the rule `{rule}` takes no order of growth")
    return arguments
