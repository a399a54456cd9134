"""The lines of `--let`: variables of each kind, random names, and abbreviations."""

import keyword
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count

from lark import Token, Tree

from margincheck.checks import kinds
from margincheck.checks.formula import laws, layouts
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.known_laws import MAX_COUNT
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import (
    CONSTANTS,
    FUNCTIONS,
    Abbreviation,
    FunctionVariable,
    Law,
    Meaning,
    Scope,
    Several,
    unknown,
)
from margincheck.checks.formula.syntax import Source, checked_text, is_latex, names_in, plain_name
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Named,
    Node,
    OverKind,
    Random,
    Shape,
    Variable,
    has,
    number,
    shape_of,
)
from margincheck.checks.kinds import NUMBERS
from margincheck.checks.kinds.distribution import Atoms, AtomsOfEntries, parts_of
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.kinds.several import Stacked
from margincheck.checks.language.kind_names import axes_of, bound_kind, call_in, read_kind
from margincheck.checks.language.latex_input import deserves_a_second_reading
from margincheck.checks.language.law_names import product_law, written_law
from margincheck.checks.language.sequences import Sequences
from margincheck.checks.model.domain import Chosen, Existing
from margincheck.checks.preludes.prelude import Prelude
from margincheck.theory.errors import InvalidInput, LimitExceeded
from margincheck.theory.piecewise.table import OF_A_NUMBER, OF_A_VECTOR

MAX_VARIABLES, MAX_CONSTANTS = 32, 4
_SOME = r"([^:=~]*): ?some (.*)"
_OF_A_KIND = r"([^:=~(]*)\(([^:=~()]*):([^=]*)\) ?=(?!=)(.*)"  # as in f(x: real) = ...
_NAME_IN_LATEX = r"[^:=~]*\w('|\^\*|_\*)[^:=~]*[:=~]"  # as in x', x^*: real
LAWS = [f"{law}({', '.join([*wanted, '…'])})" for law, wanted in laws.PARAMETERS.items()]
LAWS += ["chi2(k)"]


class Declarations:
    """The names of one statement, and the kind of each variable. They start with a prelude's."""

    def __init__(self, prelude: Prelude | None) -> None:
        self.scope = prelude.scope() if prelude else Scope()
        self.scope.kind_reader = bound_kind
        self.variables = dict(prelude.domain.variables) if prelude else {}
        self.lines: list[str] = []  # in the language, however they were typed
        self.premises: list[str] = []  # what a line such as x \in [0, 1] says beyond a kind
        self.laws: list[str] = []
        self.chosen: dict[str, Chosen] = {}
        self.existing: dict[str, Existing] = {}
        self._constants: set[str] = set()
        self.products: list[str] = []
        self.sequences = Sequences(self.scope)
        self._fixed_names = {*self.variables, *self.scope.naturals}

    def add_all(self, lines: Sequence[str]) -> None:
        lines = list(map(checked_text, lines))
        if any(map(is_latex, lines)):
            from margincheck.checks.language.latex_lines import with_places_in_brackets

            lines = with_places_in_brackets(lines)
        for line in lines:
            self.add(line)

    def add(self, line: str) -> None:
        """Every line passes through here, whether it is in the language or in LaTeX."""
        typed = checked_text(line)
        if is_latex(typed):
            from margincheck.checks.language.typeset.lines import is_a_hypothesis, suppose

            if is_a_hypothesis(typed):
                self.premises += suppose(typed, self)
                return
        if is_latex(typed) or re.match(_NAME_IN_LATEX, typed):
            self._add(self._translated(typed, may_guess=True))
            return
        try:
            self._add(typed)
        except InvalidInput as refusal:
            if not deserves_a_second_reading(typed, refusal):
                raise
            try:
                self._add(self._translated(typed, may_guess=False))
            except InvalidInput:
                raise refusal from None

    def _translated(self, tex: str, *, may_guess: bool) -> str:
        from margincheck.checks.language.latex_lines import line_in_the_language

        return line_in_the_language(tex, self.scope, may_guess=may_guess)

    def _add(self, typed: str) -> None:
        if found := re.fullmatch(_SOME, typed):
            source = Source(found[2])
            kind, shape, _ = read_kind(source.tree, source, self._size)
            for name in _listed(found[1]):
                if isinstance(kind, kinds.Array):
                    self._add_chosen(name, kind, shape)
                else:
                    self._add_existing(name, kind)
        elif found := re.fullmatch(_OF_A_KIND, typed):
            name, parameter = map(plain_name, found.group(1, 2))
            self._add_abbreviation(name, [parameter], Source(found[4]), self._taken(found[3]))
        elif found := re.fullmatch(r"([^:=~]*):(.*)", typed):
            self._add_variables(_listed(found[1]), Source(found[2]))
        elif found := re.fullmatch(r"([^:=~]*)~(.*)", typed):
            draw = self._draws_from(Source(found[2]))
            for name in _listed(found[1]):
                self.name(name, draw(name))
        elif found := re.fullmatch(r"([^:=~(<>!]*)(?:\(([^)]*)\))? ?=(?!=)(.*)", typed):
            name, place, source = plain_name(found[1]), (found[2] or "").strip(), Source(found[3])
            if place.isdecimal() or self.sequences.lacks_a_rule(name):
                self._add_to_sequence(name, place, source)
            elif found[2] is None:
                self._add_value(name, source)
            else:
                self._add_abbreviation(name, _listed(found[2]), source)
        else:
            raise InvalidInput(
                f"cannot read the declaration {typed[:80]!r}; write it as 'a, b: real' or"
                " 'r = a + b', and give a premise with --if"
            )
        self.lines.append(typed)

    def name(self, name: str, meaning: Meaning) -> None:
        _require_name(name)
        if name in self.scope.own_names or name in self._fixed_names:
            raise InvalidInput(f"{name} already names something in this statement; choose another")
        self.scope.own_names.add(name)
        self.scope.names[name] = meaning

    def variable_for(self, binder: OverKind) -> Variable:
        """A new variable that stands for a bound name. No text can read it."""
        taken = {*self.scope.names, *self.variables}
        names = (f"{binder.index.name}{number or ''}" for number in count())
        name = next(each for each in names if each not in taken)
        assert isinstance(binder.kind, kinds.Variable)
        self._hold({name: binder.kind})
        return Variable(name, binder.index.shape)

    def _add_variables(self, names: Sequence[str], source: Source) -> None:
        word, arguments = call_in(source.tree)
        if (word, len(arguments)) in (("distribution", 0), ("distribution", 1), ("product", 1)):
            width = tuple(self._size(each, source, is_side=True) for each in arguments)
            for name in names:
                self._add_law(name, width, is_product=word == "product")
            return
        if word == "function" and len(arguments) <= 1:
            argument = tuple(self._size(each, source, is_side=True) for each in arguments)
            for name in names:
                self._add_function(name, argument)
            return
        kind, shape, height = read_kind(source.tree, source, self._size)
        for name in names:
            self._add_variable(name, kind, shape)
            if height is not None:
                self.scope.names[name] = Several(Variable(name, shape), height)

    def _add_function(self, name: str, argument: Shape) -> None:
        shape = (*argument, number(OF_A_VECTOR)) if argument else (number(1), number(OF_A_NUMBER))
        self.name(name, FunctionVariable(Variable(name, shape), argument))
        self._hold({name: FunctionTable(axes_of(shape))})

    def _taken(self, typed: str) -> Shape:
        """The shape of an abbreviation's parameter, from the name of its kind."""
        source = Source(typed)
        if call_in(source.tree)[0] not in ("real", "vector"):
            raise InvalidInput(f"a parameter is real or vector(d), and not {source.text!r}")
        return read_kind(source.tree, source, self._size).shape

    def _draws_from(self, source: Source) -> Callable[[str], Node]:
        """A function that gives a draw from this law, by its name."""
        law, given = call_in(source.tree)
        if law == "chi2" and law not in self.scope.names and len(given) in (1, 2):
            most = 0 if given[1:] else MAX_COUNT
            sizes = [self._size(x, source, is_side=not most, most=most) for x in given]
            return partial(_chi_squared, shape=tuple(sizes[::-1]))
        shape, law, parameters = self._law(source)
        return lambda name: Random(name, shape, law, parameters)

    def _law(self, source: Source) -> tuple[Shape, str, tuple[Node, ...]]:
        law, given = call_in(source.tree)
        if isinstance(declared := self.scope.names.get(law), Law):
            if len(given) > 1:
                raise InvalidInput(f"{law} takes at most one size, the number of draws")
            draws = tuple(self._size(each, source, is_side=False) for each in given)
            parameters: Shape = declared.atoms, declared.weights, *(draws or [number(1)])
            return (
                draws + shape_of(declared.atoms)[1:],
                laws.DRAWS if draws else laws.DRAW,
                parameters,
            )
        wanted = laws.PARAMETERS.get(law, "")
        if law in laws.PARAMETERS and len(wanted) <= len(given) <= len(wanted) + 2:
            pairs, sizes = zip(wanted, given, strict=False), given[len(wanted) :]
            parameters = tuple(self._parameter(*pair, source) for pair in pairs)
            shape = tuple(self._size(x, source, is_side=len(sizes) == 2) for x in sizes)
            return shape, law, parameters
        if law == "N":
            raise InvalidInput(r"write a normal law as 'Z ~ gaussian', or as 'Z \sim N(0, 1)'")
        raise InvalidInput(
            f"{source.text!r} is no law; choose from {', '.join(LAWS)}, with no size for a"
            " number, one for a vector and two for a matrix; or declare it first, as in"
            f" '{law or 'D'}: distribution'"
        )

    def _parameter(self, role: str, tree: Tree[Token], source: Source) -> Node:
        if role == "n":
            try:
                return self._size(tree, source, is_side=False, most=MAX_COUNT)
            except LimitExceeded:
                raise LimitExceeded(
                    f"a binomial is limited to {MAX_COUNT} trials, and {source.of(tree)} is more"
                ) from None
        if tree.data == "name":
            self._add_new_names(tree, kinds.Real(0, 1))
        chance = Reader(source, self.scope).value(tree)
        is_number = not (shape_of(chance) or chance.unbound or has(chance, Chance))
        if not (is_number and 0 <= (constant(chance) or 0) <= 1):
            raise InvalidInput(
                f"{source.of(tree)} cannot be a probability; give a number from 0 to 1"
            )
        return chance

    def _size(self, tree: Tree[Token], source: Source, *, is_side: bool, most: int = 0) -> Node:
        self._add_new_names(tree, NUMBERS["natural"])
        size = Reader(source, self.scope).value(tree)
        return self.scope.as_size(size, source.of(tree), is_side=is_side, most=most)

    def _add_new_names(self, tree: Tree[Token], kind: kinds.Variable) -> None:
        for name in names_in(tree, "name"):
            if name not in self.scope.names:
                self._add_variable(name, kind, ())

    def _add_variable(self, name: str, kind: kinds.Variable, shape: Shape) -> None:
        self.name(name, Variable(name, shape))
        self._hold({name: kind})
        if kind in (NUMBERS["natural"], NUMBERS["large"]):
            self.scope.naturals.add(name)

    def _hold(self, variables: Mapping[str, kinds.Variable]) -> None:
        """Adds the variables that hold the value of one name."""
        if len(self.scope.declared) >= MAX_VARIABLES:
            raise LimitExceeded(f"a statement is limited to {MAX_VARIABLES} variables")
        self.scope.declared += variables
        self.variables |= variables

    def _add_existing(self, name: str, kind: kinds.Real | kinds.Integer) -> None:
        if isinstance(kind, kinds.Large | kinds.Small) or kind == NUMBERS["integer"]:
            raise InvalidInput(f"write {name} as some positive, some natural or some real")
        if len(self.existing) >= MAX_CONSTANTS:
            raise LimitExceeded(f"a statement is limited to {MAX_CONSTANTS} numbers with `some`")
        if name in self.existing or name not in self._constants:
            self.name(name, Variable(name))
        self.existing[name] = Existing(kind, tuple(self.scope.declared))

    def add_constant(self, name: str) -> None:
        """A name that is given a value. It may also be declared with `some`."""
        try:
            self.name(name, Variable(name))
        except InvalidInput:
            raise InvalidInput(
                f"{name!r} cannot name a constant; choose a new name, such as c"
            ) from None
        self._constants.add(name)

    def _add_chosen(self, name: str, kind: kinds.Array, shape: Shape) -> None:
        if isinstance(kind, Stacked):
            raise InvalidInput(
                f"{name} is declared with `some`, which takes one number or one array"
            )
        self.name(name, variable := Variable(name, shape))
        self.chosen[name] = Chosen(variable, kind, (*self.variables, *self.chosen))

    def _add_law(self, name: str, width: Shape, *, is_product: bool) -> None:
        size, atoms, weights = parts_of(name)
        length, axes = Variable(size), axes_of(width)
        own: dict[str, kinds.Variable] = {size: NUMBERS["natural"]}
        if is_product:
            shape = (*width, length)
            self.name(name, product_law(Variable(atoms, shape), Variable(weights, shape)))
            own[atoms] = AtomsOfEntries((*axes, size))
            own[weights] = Stacked((*axes, size), 0, None, kinds.Probabilities((size,)))
        else:
            self.name(name, Law(Variable(atoms, (length, *width)), Variable(weights, (length,))))
            own[atoms], own[weights] = Atoms((size, *axes)), kinds.Probabilities((size,))
        self._hold(own)
        self.scope.size_names.append(size)
        (self.products if is_product else self.laws).append(name)

    def _add_to_sequence(self, name: str, place: str, source: Source) -> None:
        if not self.sequences.lacks_a_rule(name):
            self.name(name, self.sequences.begin(name, int(place)))
        if place.isdecimal():
            self.sequences.add_first_term(name, int(place), source)
        else:
            self.sequences.add_rule(name, place, source)

    def _add_value(self, name: str, source: Source) -> None:
        """`name = ...` gives a law, several matrices, or else an abbreviation."""
        reader, (word, arguments) = Reader(source, self.scope), call_in(source.tree)
        if word == "law" and word not in self.scope.names:
            self.name(name, written_law(list(map(reader.value, arguments))))
            return
        if source.tree.data == "literal":
            with self.scope.uncounted():
                entries = [reader.value(x) for x in source.tree.children if isinstance(x, Tree)]
            if len(shape_of(entries[0])) == 2:
                self.name(name, layouts.several(name, entries))
                return
        self._add_abbreviation(name, [], source)

    def _add_abbreviation(
        self, name: str, parameters: Sequence[str], source: Source, argument: Shape | None = None
    ) -> None:
        scope = self.scope
        for parameter in parameters:
            _require_name(parameter)
        if len(set(parameters)) < len(parameters):
            raise InvalidInput(f"two parameters of {name} have one name")
        known = {*scope.names, *parameters, *FUNCTIONS, *CONSTANTS, *source.names("clause")}
        for used in source.names("name", "call"):
            if used not in known:
                advice = f"for a recurrence, give {name}(0) = ... first"
                advice = advice if used == name and parameters else str(unknown(used, scope.names))
                raise InvalidInput(f"{name} may use earlier names only: {advice}")
        if not parameters:
            with scope.uncounted():
                Reader(source, scope).either(source.tree)
        self.name(name, Abbreviation(tuple(parameters), source, dict(scope.names), argument))


def is_a_choice(line: str) -> bool:
    """Whether a line has an array with `some`, and so belongs to a proof, not its statement."""
    return bool((found := re.fullmatch(_SOME, line)) and found[2].strip() not in NUMBERS)


def _listed(names: str) -> list[str]:
    return list(map(plain_name, names.split(",")))


def _chi_squared(name: str, shape: Shape) -> Node:
    """Sums of squared Gaussians. Those have the draw's name, and are not printed."""
    gaussians = Random(name, shape, "gaussian", ())
    return Named(name, written("diag(g @ g.T)" if shape[1:] else "g @ g", g=gaussians))


def _require_name(name: str) -> None:
    if not name.isidentifier() or (keyword.iskeyword(name) and name != "lambda"):
        raise InvalidInput(f"{name!r} cannot be a name; use letters, digits and _")
