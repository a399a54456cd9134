"""The lines of `--let`: variables of each kind, random names, and abbreviations."""

import keyword
import re
from collections.abc import Sequence

from lark import Token, Tree

from margincheck.checks import kinds
from margincheck.checks.formula import laws
from margincheck.checks.formula.building import polynomial
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.known_laws import MAX_COUNT
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import (
    CONSTANTS,
    FUNCTIONS,
    Abbreviation,
    Law,
    Scope,
    Terms,
    unknown,
)
from margincheck.checks.formula.syntax import Source, checked_text, plain_name
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Node,
    Random,
    Shape,
    Variable,
    has,
    number,
    shape_of,
)
from margincheck.checks.kinds import ARRAYS, NUMBERS
from margincheck.checks.kinds.axes import Size
from margincheck.checks.kinds.distribution import Atoms, parts_of
from margincheck.checks.language.sequences import FirstTerms
from margincheck.checks.model.domain import Chosen
from margincheck.checks.preludes.prelude import Prelude
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_VARIABLES = 32
_SOME = r"([^:=~]*): ?some (.*)"
KINDS = [*NUMBERS, *(f"{k}({'m, n' if max(x.sizes) else 'n'})" for k, x in ARRAYS.items())]
KINDS += ["distribution", "distribution(d)"]
LAWS = [f"{law}({', '.join([*wanted, '…'])})" for law, wanted in laws.PARAMETERS.items()]


class Declarations:
    """The names of one statement, and the kind of each variable. They start with a prelude's."""

    def __init__(self, prelude: Prelude | None) -> None:
        self.scope = prelude.scope() if prelude else Scope()
        self.variables = dict(prelude.domain.variables) if prelude else {}
        self.laws: list[str] = []
        self.chosen: dict[str, Chosen] = {}
        self.unfinished: dict[str, FirstTerms] = {}  # the sequences that have no rule yet
        self._fixed_names = {*self.variables, *self.scope.naturals}

    def add(self, line: str) -> None:
        typed = checked_text(line)
        if found := re.fullmatch(_SOME, typed):
            kind, shape = self._kind(Source(found[2]))
            for name in map(plain_name, found[1].split(",")):
                self._add_chosen(name, kind, shape)
        elif found := re.fullmatch(r"([^:=~]*):(.*)", typed):
            source = Source(found[2])
            add = self._add_law if _call(source)[0] == "distribution" else self._add_variable
            kind, shape = self._kind(source)
            for name in found[1].split(","):
                add(plain_name(name), kind, shape)
        elif found := re.fullmatch(r"([^:=~]*)~(.*)", typed):
            shape, law, parameters = self._law(Source(found[2]))
            for name in map(plain_name, found[1].split(",")):
                self.name(name, Random(name, shape, law, parameters))
        elif found := re.fullmatch(r"([^:=~(<>!]*)(?:\(([^)]*)\))? ?=(?!=)(.*)", typed):
            name, place, source = plain_name(found[1]), (found[2] or "").strip(), Source(found[3])
            if place.isdecimal() or name in self.unfinished:
                self._add_to_sequence(name, place, source)
            else:
                names = [] if found[2] is None else list(map(plain_name, found[2].split(",")))
                self._add_abbreviation(name, names, source)
        else:
            raise InvalidInput(
                f"cannot read the declaration {line[:80]!r}; write it as 'a, b: real' or"
                " 'r = a + b', and give a premise with --if"
            )

    def name(self, name: str, meaning: Node | Law | Terms | Abbreviation) -> None:
        _require_name(name)
        if name in self.scope.own_names or name in self._fixed_names:
            raise InvalidInput(f"{name} already names something in this statement; choose another")
        self.scope.own_names.add(name)
        self.scope.names[name] = meaning

    def _kind(self, source: Source) -> tuple[kinds.Variable, Shape]:
        word, arguments = _call(source)
        if word in NUMBERS and source.tree.data == "name":
            return NUMBERS[word], ()
        if word == "distribution" and len(arguments) <= 1:
            shape = tuple(self._size(each, source, is_side=True) for each in arguments)
            return Atoms(tuple(map(_axis, shape))), shape
        if word in ARRAYS and len(arguments) == max(axes := ARRAYS[word].sizes) + 1:
            sizes = [self._size(each, source, is_side=len(axes) == 2) for each in arguments]
            shape = tuple(sizes[axis] for axis in axes)
            return ARRAYS[word].make(tuple(map(_axis, shape))), shape
        raise InvalidInput(
            f"{source.text!r} is no kind of variable; choose from {', '.join(KINDS)}"
        )

    def _law(self, source: Source) -> tuple[Shape, str, tuple[Node, ...]]:
        law, given = _call(source)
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
        for name in _names_in(tree, "name"):
            if name not in self.scope.names:
                self._add_variable(name, kind, ())

    def _add_variable(self, name: str, kind: kinds.Variable, shape: Shape) -> None:
        self.name(name, Variable(name, shape))
        if len(self.scope.declared) >= MAX_VARIABLES:
            raise LimitExceeded(f"a statement is limited to {MAX_VARIABLES} variables")
        self.scope.declared.append(name)
        if kind in (NUMBERS["natural"], NUMBERS["large"]):
            self.scope.naturals.add(name)
        self.variables[name] = kind

    def _add_chosen(self, name: str, kind: kinds.Variable, shape: Shape) -> None:
        if not isinstance(kind, kinds.Array) or isinstance(kind, Atoms):
            raise InvalidInput(f"{name} is declared with `some`, which takes a vector or a matrix")
        self.name(name, variable := Variable(name, shape))
        self.chosen[name] = Chosen(variable, kind, (*self.variables, *self.chosen))

    def _add_law(self, name: str, kind: kinds.Variable, width: Shape) -> None:
        assert isinstance(kind, Atoms)
        count, atoms, weights = parts_of(name)
        shape = (Variable(count),)
        self.name(name, Law(Variable(atoms, shape + width), Variable(weights, shape)))
        if len(self.scope.declared) >= MAX_VARIABLES:
            raise LimitExceeded(f"a statement is limited to {MAX_VARIABLES} variables")
        self.variables[count] = NUMBERS["natural"]
        self.variables[atoms] = Atoms((count, *kind.axes))
        self.variables[weights] = kinds.Probabilities((count,))
        self.scope.declared += [count, atoms, weights]
        self.scope.size_names.append(count)
        self.laws.append(name)

    def _add_to_sequence(self, name: str, place: str, source: Source) -> None:
        if name not in self.unfinished:
            self.unfinished[name] = FirstTerms(name, int(place))
            self.name(name, Terms(self.unfinished[name].refuse))
        if place.isdecimal():
            self.unfinished[name].add(int(place), Reader(source, self.scope).value(source.tree))
        else:
            self.scope.names[name] = self.unfinished.pop(name).with_rule(place, source, self.scope)

    def _add_abbreviation(self, name: str, parameters: Sequence[str], source: Source) -> None:
        scope = self.scope
        for parameter in parameters:
            _require_name(parameter)
        if len(set(parameters)) < len(parameters):
            raise InvalidInput(f"two parameters of {name} have one name")
        known = {
            *scope.names,
            *parameters,
            *FUNCTIONS,
            *CONSTANTS,
            *_names_in(source.tree, "clause"),
        }
        for used in _names_in(source.tree, "name", "call"):
            if used not in known:
                advice = f"for a recurrence, give {name}(0) = ... first"
                advice = advice if used == name and parameters else str(unknown(used, scope.names))
                raise InvalidInput(f"{name} may use earlier names only: {advice}")
        if not parameters:
            before = scope.parts_read
            Reader(source, scope).either(source.tree)
            scope.parts_read = before
        self.name(name, Abbreviation(tuple(parameters), source, dict(scope.names)))


def is_a_choice(line: str) -> bool:
    """Whether a declaration has `some`, and so belongs to a proof and not to its statement."""
    return bool(re.fullmatch(_SOME, line))


def _call(source: Source) -> tuple[str, list[Tree[Token]]]:
    """The word and the arguments of a kind or a law."""
    if source.tree.data not in ("name", "call"):
        return "", []
    first, *others = source.tree.children
    return plain_name(str(first)), [each for each in others if isinstance(each, Tree)]


def _names_in(tree: Tree[Token], *rules: str) -> list[str]:
    return [plain_name(x.children[0]) for x in tree.iter_subtrees_topdown() if x.data in rules]


def _axis(length: Node) -> str:
    is_formula = isinstance(length, Apply)
    return Size(text(length), polynomial(length) or {}) if is_formula else text(length)


def _require_name(name: str) -> None:
    if not name.isidentifier() or (keyword.iskeyword(name) and name != "lambda"):
        raise InvalidInput(f"{name!r} cannot be a name; use letters, digits and _")
