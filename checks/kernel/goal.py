"""What the prover is asked: premises and a conclusion, on variables of known kinds."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from itertools import count
from typing import TypeAlias

from margincheck.checks import kinds
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.laws import sizes_of_draws
from margincheck.checks.formula.opening import unopened
from margincheck.checks.formula.patterns import Rule, facts_behind, recognised
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.scope import MAX_SIDE, Terms
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Comparison,
    Index,
    Logic,
    Node,
    Order,
    Random,
    Range,
    Recurrence,
    Shape,
    Variable,
    conjuncts,
    definitions_in,
    distinct_parts,
    has,
    number,
    shape_of,
    variables_in,
)
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.plain import may_be_empty, plain
from margincheck.checks.kernel.stated import Stated
from margincheck.checks.kinds.arrays import OF_SIGNS, USED_IN_CHAINS
from margincheck.checks.kinds.axes import Size
from margincheck.checks.kinds.several import Stacked
from margincheck.checks.model.domain import Case, Domain
from margincheck.checks.preludes import PRELUDES, points, spectra
from margincheck.checks.preludes.prelude import Prelude, read, rules_of
from margincheck.theory.arithmetic import rational
from margincheck.theory.errors import InvalidInput

LARGEST_MATRIX = 2 * MAX_SIDE  # that is built from a solver's spectrum
MATRIX = Variable("[matrix]", spectra.PRELUDE.array.shape * 2)


Numbers: TypeAlias = Mapping[str, kinds.Real | kinds.Integer]
Arrays: TypeAlias = Mapping[str, kinds.Array]
Names: TypeAlias = Mapping[str, Node | Terms | Definition]


@dataclass(frozen=True)
class Goal:
    """No case meets the formulas before the last, and fails the last. All of them are plain.

    `numbers` and `arrays` have the kind of each variable, and `names` all that a proof may write.

    `array` is "points", "spectrum" or None. If a claim's own matrix was read as one of those,
    `matrix` is its name and `side` that of its size.
    """

    formulas: tuple[Node, ...]
    numbers: Numbers
    arrays: Arrays
    names: Names
    array: str | None = None
    matrix: str = ""
    side: str = ""
    logarithm: Node | None = None  # of the claim's orders that have a tilde
    introduced: tuple[str, ...] = ()  # the variables that the steps of a proof have added
    choices: Mapping[str, Hashable] = field(
        default_factory=dict
    )  # what each chosen array stands for
    spellings: frozenset[str] = frozenset()  # the facts by which its text was read as words
    steps: Mapping[str, Node] = field(default_factory=dict)  # the claim's, by their text
    # For the audit: the claim's formulas and steps as typed, the kinds of all its arrays, read or
    # not, and the premises that the goal takes those kinds to imply.
    typed: tuple[Node, ...] = ()
    typed_steps: tuple[Node, ...] = ()
    declared: Mapping[str, kinds.Array] = field(default_factory=dict)
    implied: tuple[Node, ...] = ()
    own_premises: int = 0  # so many of the first premises are the claim's, and no proof's

    @property
    def given(self) -> tuple[Node, ...]:
        return self.formulas[:-1]

    @property
    def then(self) -> Node:
        return self.formulas[-1]

    @property
    def is_asymptotic(self) -> bool:
        has_limits = any(isinstance(x, kinds.Large | kinds.Small) for x in self.numbers.values())
        return has_limits or any(has(each, Order) for each in self.formulas)

    def says_the_same(self, other: "Goal") -> bool:
        has_same_kinds = (self.numbers, self.arrays) == (other.numbers, other.arrays)
        is_on_same_cases = has_same_kinds and (self.array, self.choices) == (
            other.array,
            other.choices,
        )
        return is_on_same_cases and self.formulas == other.formulas

    def assuming(self, *conditions: Node) -> "Goal":
        return replace(self, formulas=(*self.given, *map(plain, conditions), self.then))

    def asking(self, then: Node) -> "Goal":
        """The same premises with another conclusion. `a implies b` fails only where `a` holds."""
        if isinstance(then, Logic) and then.word == "implies":
            return self.assuming(then.operands[0]).asking(then.operands[1])
        return replace(self, formulas=(*self.given, plain(then)))

    def using(self, positions: Iterable[int]) -> "Goal":
        """The goal with only some of its premises."""
        return replace(self, formulas=(*(self.given[i] for i in positions), self.then))

    def with_variable(self, variable: Variable, kind: kinds.Variable) -> "Goal":
        """An array has entries, so one of n - 1 comes with the premise that n is more than 1."""
        if (name := variable.name) in self.names:
            raise InvalidInput(f"{name} is no new name")
        wider = replace(
            self, names={**self.names, name: variable}, introduced=(*self.introduced, name)
        )
        if isinstance(kind, kinds.Array):
            sizes = (written("n >= 1", n=x) for x in variable.shape if isinstance(x, Apply))
            return replace(wider, arrays={**self.arrays, name: kind}).assuming(*sizes)
        return replace(wider, numbers={**self.numbers, name: kind})

    def shape(self, name: str) -> Shape:
        return _shape(self.names, name)

    def new_name(self, stem: str) -> str:
        taken = {*self.names, *(getattr(x, "name", "") for x in distinct_parts(*self.formulas))}
        return next(x for n in count() if (x := f"{stem}{n or ''}") not in taken)

    @property
    def definitions(self) -> list[Definition]:
        return definitions_in(*self.formulas)

    def cases_with(self, spectrum: Sequence[Fraction], numbers: Case) -> Iterator[Case]:
        """The claim's case that has this spectrum, if it can be written out."""
        if not self.matrix:
            yield {**numbers, "spectrum": spectrum}
        elif len(spectrum) <= LARGEST_MATRIX:
            yield {**numbers, self.side: len(spectrum), self.matrix: rational.diagonal(spectrum)}


def goals_of(claim: Stated) -> list[Goal]:
    """The ways to read a claim. One matrix is also read as a spectrum, or as points."""
    if claim.passes_through_floats:
        raise NoMethod("it passes through floats")
    for size in set(sizes_of_draws(*claim.all_formulas)) - set(sizes_of_draws(*claim.formulas)):
        if may_be_empty(size):
            raise NoMethod(f"only a step reads a draw that needs {text(size)} >= 1")
    domain = claim.over.without_unread(claim.variable_names)
    formulas = [with_constants(each, claim) for each in claim.formulas]
    variables = {n: x for n, x in domain.variables.items() if n in claim.variable_names}
    numbers = {n: x for n, x in variables.items() if not isinstance(x, kinds.Array)}
    arrays = {n: x for n, x in domain.arrays.items() if n in variables_in(*claim.all_formulas)}
    chosen = {name: each.kind for name, each in domain.chosen.items()}
    prelude = next((x for x in PRELUDES.values() if x.is_part_of(domain)), None)
    names = names_in(*(with_constants(x, claim) for x in claim.all_formulas))
    names |= names_in(*(each.variable for each in domain.chosen.values()))
    implied = [*_implied_by_kinds(names, arrays), *_of_the_chosen(names, chosen)]
    unread = (kind for name, kind in domain.arrays.items() if name not in arrays)
    sizes = (x for x in bounding_sizes(unread, prelude) if variables_in(x) <= numbers.keys())
    implied += [written("n >= 1", n=size) for size in sizes]
    goal = _goal([*implied, *formulas], numbers, arrays | chosen, names, prelude)
    goal = replace(goal, spellings=spelling_facts(prelude, claim.all_formulas))
    steps = steps_of(claim)
    goal = replace(goal, steps=_by_text(steps), typed_steps=steps, typed=tuple(formulas))
    goal = replace(
        goal, declared=domain.arrays, implied=tuple(implied), own_premises=len(goal.given)
    )
    tildes = (x.logarithm for x in claim.all_formulas if isinstance(x, Order) and x.logarithm)
    goal = replace(goal, logarithm=next(map(plain, tildes), None))
    is_one_matrix = len(domain.arrays) == 1 and not (prelude or claim.steps or claim.using)
    as_prelude = _as_prelude(domain, formulas, numbers) if is_one_matrix and arrays else None
    return [as_prelude, goal] if as_prelude else [goal]


def with_constants(formula: Node, claim: Stated) -> Node:
    """A formula of the claim, with the values of its named constants."""
    if variables_in(formula) & (claim.over.existing.keys() - claim.constants.keys()):
        raise NoMethod("it knows nothing of a constant that has no value yet")
    return substituted(formula, {name: number(value) for name, value in claim.constants.items()})


def steps_of(claim: Stated) -> tuple[Node, ...]:
    return tuple(unopened(with_constants(each, claim)) for each in claim.steps)


def _by_text(steps: Sequence[Node]) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for step in map(plain, steps):
        if found.setdefault(text(step), step) is not step:
            raise NoMethod("two of its steps differ, and yet are printed alike")
    return found


def names_in(*formulas: Node) -> dict[str, Node | Terms]:
    """The variables, random names and sequences of the formulas."""
    found = [
        x
        for x in distinct_parts(*map(plain, formulas))
        if isinstance(x, Variable | Random | Recurrence)
    ]
    for draw in (x for x in found if isinstance(x, Random)):
        if any(x.name == draw.name and x is not draw for x in found):
            raise NoMethod(f"it needs the name {draw.name} for a draw of its own")
    return {x.name: Terms(x.term) if isinstance(x, Recurrence) else x for x in found}


def _shape(names: Names, name: str) -> Shape:
    return shape_of(found) if isinstance(found := names.get(name), Node) else ()


def _goal(
    formulas: Sequence[Node],
    numbers: Numbers,
    arrays: Arrays,
    names: Names,
    prelude: Prelude | None,
) -> Goal:
    own = {**{name: Variable(name) for name in numbers}, **names}
    if prelude:
        unread = prelude.domain.variables.keys() - {prelude.array.name}
        own = {name: x for name, x in prelude.names.items() if name not in unread} | own
    *given, then = map(plain, formulas)
    array = prelude.array.name if prelude else None
    return Goal((*conjuncts(*given), then), numbers, arrays, own, array)


def _implied_by_kinds(names: Names, arrays: Arrays) -> Iterator[Node]:
    """What the kinds say, beyond what the encoding knows of each letter."""
    for name, kind in arrays.items():
        if name.isidentifier():
            yield from _further_conditions(Variable(name, _shape(names, name)), kind)
        sizes = (each for each in _shape(names, name) if isinstance(each, Apply))
        yield from (written("n >= 1", n=size) for size in sizes)


def bounding_sizes(arrays: Iterable[kinds.Array], prelude: Prelude | None) -> Iterator[Node]:
    """Yields the sizes such as n - 1 of these kinds of array, which rule out some n."""
    words = {text(length): length for length in prelude.array.shape} if prelude else {}
    for axis in (axis for kind in arrays for axis in kind.axes):
        if isinstance(axis, Size) and min(axis.terms.values()) < 0:
            terms = (
                applied("*", factor, 1, *(words.get(name, Variable(name)) for name in names))
                for names, factor in axis.terms.items()
            )
            yield applied("+", *terms)


def _of_the_chosen(names: Names, chosen: Arrays) -> Iterator[Node]:
    """A chosen array is no part of the statement, so its size says nothing of the cases."""
    for name, kind in chosen.items():
        for condition in _further_conditions(Variable(name, _shape(names, name)), kind):
            yield written("n < 1 or c", n=_shape(names, name)[0], c=condition)


def _further_conditions(array: Node, kind: kinds.Array) -> Iterator[Node]:
    if isinstance(kind, Stacked) and not kind.of_matrices:
        row, (count, length) = applied("[]", array, index := Index("i")), shape_of(array)
        texts = kind.each.formula or ()
        for text_of_a_row in (*texts, *(["x @ x == n"] if OF_SIGNS in texts else [])):
            yield Range("all", index, number(1), count, (), written(text_of_a_row, x=row, n=length))
    for condition in kind.conditions:
        if condition not in USED_IN_CHAINS:
            yield written(condition, x=array, n=shape_of(array)[0])


def spelling_facts(prelude: Prelude | None, formulas: Sequence[Node]) -> frozenset[str]:
    """The ids of the facts by which parts of the formulas were taken for a prelude's words."""
    return facts_behind(formulas, prelude.rules) if prelude else frozenset()


def _as_prelude(domain: Domain, formulas: Sequence[Node], numbers: Numbers) -> Goal | None:
    """Reads a psd matrix as its spectrum, and any other as points, if only their words read it."""
    ((name, kind),) = domain.arrays.items()
    is_psd = type(kind) in (kinds.Covariance, kinds.Definite)
    is_matrix = is_psd or (type(kind) is kinds.Array and len(kind.axes) == 2)
    if any(isinstance(x, Size) for x in kind.axes) or not is_matrix or name not in domain.declared:
        return None
    prelude = spectra.PRELUDE if is_psd else points.PRELUDE
    values: dict[str, Node] = {name: (matrix := MATRIX if is_psd else prelude.array)}
    premises = [read("eigenvalue(d) > 0", prelude.names)] if type(kind) is kinds.Definite else []
    for axis, length in zip(kind.axes, prelude.array.shape, strict=False):
        if axis in values or axis.isdecimal():
            premises.append(Comparison(length, "==", values.get(axis) or number(int(axis))))
        else:
            values[axis] = length
    rules = _matrix_rules() if is_psd else prelude.rules
    spelt = [recognised(substituted(each, values), rules) for each in formulas]
    if matrix.name in variables_in(*spelt):
        return None
    formulas = list(map(plain, spelt))
    numbers = {each: own for each, own in numbers.items() if each not in values}
    goal = _goal([*premises, *formulas], numbers, {}, names_in(*formulas), prelude)
    goal = replace(goal, typed=tuple(spelt), declared=domain.arrays, implied=tuple(premises))
    goal = replace(goal, own_premises=len(goal.given))
    return replace(goal, matrix=name, side=kind.axes[0], spellings=facts_behind(spelt, rules))


@cache
def _matrix_rules() -> list[Rule]:
    return rules_of(spectra.OF_A_MATRIX, spectra.PRELUDE.names | {"S": MATRIX})
