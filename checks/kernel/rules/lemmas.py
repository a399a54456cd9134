"""The rule that uses a fact or a lemma, with formulas in the place of its variables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from margincheck.checks import kinds
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import are_equal, described
from margincheck.checks.formula.laws import (
    DRAW,
    drawn_array_of,
    is_declared,
    is_of_a_product,
    one_entry,
    sizes_of_draws,
)
from margincheck.checks.formula.patterns import Rule
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Node,
    Order,
    Random,
    Variable,
    definitions_in,
    distinct_parts,
    number,
    rewritten,
    shape_of,
    variables_in,
)
from margincheck.checks.kernel.encoding.finite_means import has_finite_mean
from margincheck.checks.kernel.goal import Goal, bounding_sizes, names_in
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.plain import has_value, never_fails, opposite, plain
from margincheck.checks.kernel.rules.rules import Applied, rule, whenever
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.kinds.several import Stacked
from margincheck.checks.preludes import PRELUDES
from margincheck.checks.preludes.prelude import Prelude
from margincheck.theory.errors import InvalidInput


@rule
def fact(goal: Goal, lemma: Fact, values: Mapping[str, Node]) -> Applied:
    """The conclusion never fails where the values are of their kinds, and meet the premises."""
    own = blanks_of(lemma)
    if unknown := values.keys() - own.keys():
        raise InvalidInput(f"{lemma.id} has no variable {min(unknown)}")
    _require_its_words(goal, lemma, values)
    values = with_sizes(lemma, values)
    if missing := own.keys() - values.keys():
        raise InvalidInput(f"{lemma.id} needs a value for {min(missing)}")
    for name, blank in own.items():
        shape = tuple(substituted(each, values) for each in shape_of(blank))
        if not are_equal(shape, shape_of(values[name])) or values[name].is_condition:
            raise InvalidInput(f"{name} of {lemma.id} must be {described(shape)}")
    for name in lemma.chosen:
        goal = _with_choice(goal, lemma, name, values)
    variables = {name: x for name, x in values.items() if name in lemma.domain.variables}
    conditions = [
        each
        for name, value in variables.items()
        for each in membership(value, lemma.domain.variables[name], goal)
    ]
    conditions += _same_laws([x for x in own.values() if isinstance(x, Random)], values)

    def filled(node: Node) -> Node:
        return values.get(node.name, node) if isinstance(node, Variable | Random) else node

    conditions += [written("n >= 1", n=rewritten(size, filled)) for size in _bounding_sizes(lemma)]
    *premises, conclusion = (rewritten(each, filled) for each in lemma.assumed)
    if any(isinstance(each, Random) and is_declared(each) for each in own.values()):
        _require_finite_means(lemma, [*premises, conclusion])
    known = whenever([*conditions, *premises], never_fails(conclusion))
    return Applied(goal.assuming(known), values=values, guards=conditions)


def with_sizes(lemma: Fact, values: Mapping[str, Node]) -> dict[str, Node]:
    """The values, and those of the lemma's sizes that follow from their shapes."""
    own, found = blanks_of(lemma), dict(values)
    for name, value in values.items():
        for size, length in zip(_sizes(own[name]), _sizes(value), strict=False):
            if isinstance(size, Variable):
                found.setdefault(size.name, length)
    return found


def _with_choice(goal: Goal, lemma: Fact, name: str, values: Mapping[str, Node]) -> Goal:
    """Lets an array of the goal be one that the lemma says exists.

    Nothing may be known or asked of it yet, unless it already stands for just that.
    """
    (_, kind, earlier), array = lemma.chosen[name], values[name]
    if not isinstance(array, Variable) or not _are_alike(goal.arrays.get(array.name), kind):
        raise InvalidInput(f"{name} of {lemma.id} needs a name of its kind, declared with `some`")
    inputs = [values[each] for each in earlier if each in values]
    if goal.choices.get(array.name) == (meaning := (lemma.id, name, *inputs)):
        return goal
    formulas = (*goal.formulas, *inputs)
    by_words = (each for word in definitions_in(*formulas) for each in word.inputs)
    if array.name in {*variables_in(*formulas), *by_words, *goal.choices, goal.array}:
        raise InvalidInput(f"{array.name} is already in use, so {lemma.id} cannot choose it")
    return replace(goal, choices={**goal.choices, array.name: meaning})


def _are_alike(one: kinds.Array | None, other: kinds.Array) -> bool:
    """Whether two kinds of array differ in their sizes at most."""
    if one is None or type(one) is not type(other):
        return False
    if isinstance(one, Stacked) and isinstance(other, Stacked):
        return not (one.of_matrices or other.of_matrices) and _are_alike(one.each, other.each)
    return (one.low, one.high) == (other.low, other.high)


@rule
def meaning(goal: Goal, word: Node) -> Applied:
    """A word of a prelude is what its definition in the language says."""
    rules = (rule for x in PRELUDES.values() if x.array.name == goal.array for rule in x.rules)
    backwards = (Rule(each.meaning, each.pattern, each.blanks) for each in rules if not each.fact)
    if (spelt := next(filter(None, (x.applied_to(word) for x in backwards)), None)) is None:
        raise InvalidInput("only a word of the goal's prelude has a definition")
    return Applied(goal.assuming(never_fails(written("a == b", a=word, b=spelt))))


def blanks_of(lemma: Fact) -> dict[str, Variable | Random]:
    """The variables and random names that an instance fills in. A prelude's array is the goal's."""
    found = names_in(*lemma.formulas, *_bounding_sizes(lemma))
    names = (name for name in found if name.isidentifier() and name != _array_of(lemma))
    return {name: x for name in names if isinstance(x := found[name], Variable | Random)}


def _prelude_of(lemma: Fact) -> Prelude | None:
    return next((each for each in PRELUDES.values() if each.is_part_of(lemma.domain)), None)


def _array_of(lemma: Fact) -> str | None:
    return prelude.array.name if (prelude := _prelude_of(lemma)) else None


def _bounding_sizes(lemma: Fact) -> list[Node]:
    """The sizes such as n - 1, by which a lemma speaks only of some n.

    Each declared array counts, read or not, and each random one that it reads.
    """
    declared = bounding_sizes(lemma.domain.arrays.values(), _prelude_of(lemma))
    return list(dict.fromkeys([*sizes_of_draws(*lemma.formulas), *declared]))


def _require_finite_means(lemma: Fact, instance: Sequence[Node]) -> None:
    """A lemma on every law speaks only of the laws under which its means are finite."""
    for mean in distinct_parts(*map(plain, instance)):
        if isinstance(mean, Chance) and not has_finite_mean(mean, lambda _: ""):
            raise InvalidInput(f"{lemma.id} needs {text(mean)[:60]} to be finite")


def _require_its_words(goal: Goal, lemma: Fact, values: Mapping[str, Node]) -> None:
    """A word reads the goal's own array and γ, whatever an instance says."""
    inputs = {name for each in definitions_in(*lemma.formulas) for name in each.inputs}
    array = _array_of(lemma)
    if array not in (None, goal.array) or (inputs and not array):
        raise InvalidInput(f"{lemma.id} is over {array or 'cases of its own'}, and this is not")
    for name in inputs - {array}:
        if values.get(name, Variable(name)) is not Variable(name):
            raise InvalidInput(f"{name} of {lemma.id} is read by its words, and cannot be changed")


def _sizes(node: Node) -> list[Node]:
    if isinstance(node, Random) and not is_declared(node):
        return [*node.shape, *node.parameters]
    return list(shape_of(node))


def membership(value: Node, kind: kinds.Variable, goal: Goal) -> Iterator[Node]:
    """Yields the conditions under which a value is of a kind."""
    if value.unbound:
        raise InvalidInput("a value that is random can only stand for a draw")
    own = goal.arrays.get(value.name) if isinstance(value, Variable) else None
    if isinstance(kind, FunctionTable) != isinstance(own, FunctionTable):
        raise InvalidInput("a function stands for a function, and for nothing else")
    if isinstance(kind, FunctionTable) or (isinstance(kind, Stacked) and _are_alike(own, kind)):
        yield has_value(value)
        return
    if isinstance(kind, kinds.Array):
        if kind.formula is None:
            raise InvalidInput("a lemma has an array of a kind that the language cannot say")
        yield has_value(value)
        if _are_alike(own, kind):
            return
        if kind.formula:
            yield written(" and ".join(kind.formula), x=value, n=shape_of(value)[0])
        return
    is_whole = isinstance(kind, kinds.Integer)
    yield written("-oo < x < oo and x == floor(x)" if is_whole else "-oo < x < oo", x=value)
    if isinstance(kind, kinds.Large | kinds.Small):
        yield opposite(Order(value, "O" if is_whole else "Omega", number(1)))
    for end, sign in zip((kind.low, kind.high), (">=", "<=") if is_whole else "><", strict=True):
        if end is not None:
            bound = goal.names[end] if isinstance(end, str) else number(end)
            assert isinstance(bound, Node)
            yield written(f"x {sign} b", x=value, b=bound)


def _same_laws(draws: list[Random], values: Mapping[str, Node]) -> list[Node]:
    """Each draw must become another of its law. The only draw from a law may be any function."""
    if [each.law for each in draws] == [DRAW] and not is_of_a_product(draws[0]):
        value = values[draws[0].name]
        is_finite = has_value(value) if shape_of(value) else written("-oo < x < oo", x=value)
        return [written("p == 1", p=Chance("P", is_finite))]
    if len(draws) == 1 and _is_an_entry_like(value := values[draws[0].name], draws[0], values):
        return [written("p == 1", p=Chance("P", has_value(value)))]
    laws: dict[Node, Node] = {}  # the atoms of the goal's law that each declared law becomes

    def has_the_same_law(draw: Random, value: Node) -> bool:
        if not isinstance(value, Random) or value.law != draw.law:
            return False
        if is_of_a_product(draw) and not is_of_a_product(value):
            return False
        if is_declared(draw):
            return laws.setdefault(draw.parameters[0], value.parameters[0]) is value.parameters[0]
        return tuple(substituted(x, values) for x in draw.parameters) == value.parameters

    new = [values[each.name] for each in draws]
    for draw, value in zip(draws, new, strict=True):
        if not has_the_same_law(draw, value) or new.count(value) > 1:
            raise InvalidInput(f"{draw.name} must be a draw of its own, from the same kind of law")
    return []


def _is_an_entry_like(value: Node, draw: Random, values: Mapping[str, Node]) -> bool:
    """Whether it is an entry of a random vector, and has the built-in law of the lemma's draw."""
    vector = drawn_array_of(value)
    if is_declared(draw) or vector is None or (entry := one_entry(vector)) is None:
        return False
    parameters = tuple(substituted(each, values) for each in draw.parameters)
    return (entry.law, entry.parameters) == (draw.law, parameters)
