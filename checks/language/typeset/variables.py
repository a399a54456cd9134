"""Declares the names that were described, each after those that it needs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from margincheck.checks.formula.printing import text
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import Scope
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tex.names import symbol_at
from margincheck.checks.formula.tex.translation import UnknownName, translated
from margincheck.checks.formula.tex.vocabulary import spelling_of
from margincheck.checks.formula.tree import Node, Shape, shape_of
from margincheck.checks.language.declarations import Declarations
from margincheck.checks.language.typeset import draws, kinds
from margincheck.checks.language.typeset.cutting import spelt, symbol, tokens_of
from margincheck.checks.language.typeset.descriptions import (
    FIRST_PLACES,
    Description,
    Formula,
    first_term,
)
from margincheck.checks.language.typeset.model import Binding, Sort, Subject
from margincheck.checks.language.typeset.sets import NOT_OF_NUMBERS
from margincheck.theory.errors import InvalidInput

DIMENSION = "dim"  # the size of the arrays whose size the text does not give
_OF_VECTORS = {r"\nabla", r"\langle", r"\|", r"\top", r"\intercal"}
_POINTS = frozenset("uvwxyz")
SAYS_NOTHING_MORE = {"real", "square", "absolute", "on a part of the line"}
SAYS_NOTHING_MORE |= draws.KINDS


class Variables:
    """`let` and `premises` are in the language. `failures` says why a name has no declaration.

    `hints` is the LaTeX of what will be said of the names. It tells a point from a number. If it
    `is_wide`, a name such as m in "m > 0" is not taken to be whole.
    """

    def __init__(
        self,
        described: Mapping[str, Description],
        hints: str,
        declarations: Declarations,
        *,
        is_wide: bool = False,
    ) -> None:
        self.described = dict(described)
        self.declarations = declarations
        self.premises: list[str] = []
        self.guesses: list[str] = []
        self.conventions: list[str] = []
        self.failures: dict[str, str] = {}
        self.guessed: set[str] = set()
        self.kind_of: dict[str, str] = {}
        self.covered: dict[str, set[str]] = {}  # the kinds that a name's declaration makes true
        self.axes: dict[str, list[str]] = {}
        self.spellings: dict[str, set[str]] = {}
        self._hints, self._is_wide = hints, is_wide
        self._narrowed: set[str] = set()
        self._nodes: dict[str, Node] = {}
        self._begun: set[str] = set()
        self._has_vectors = any(each.text in _OF_VECTORS for each in tokens_of(hints)) or any(
            Sort.VECTOR in each.sorts or (Sort.FUNCTION in each.sorts and each.sizes)
            for each in described.values()
        )

    @property
    def scope(self) -> Scope:
        return self.declarations.scope

    @property
    def let(self) -> list[str]:
        return self.declarations.lines

    @property
    def has_a_wider_reading(self) -> bool:
        """Whether a name was taken to be whole, and nothing that was read needs it to be."""
        return bool(self._narrowed) and self._narrowed.isdisjoint(self.scope.size_names)

    def declare_all(self, supplied: Mapping[str, Sequence[str]]) -> None:
        """`supplied` has a user's own lines, each with the names that it declares."""
        self._begun |= {name for names in supplied.values() for name in names}
        waiting = self._added_so_far(list(supplied))
        for is_a_definition in (False, True):
            for own in list(self.described.values()):
                if bool(own.formula) == is_a_definition:
                    self.declare(own.name)
                    waiting = self._added_so_far(waiting)
        for line in waiting:
            self.add(line)
        for name, meaning in self.scope.names.items():
            if name not in self.axes and isinstance(meaning, Node):
                self.axes[name] = list(map(text, shape_of(meaning)))

    def add(self, line: str) -> None:
        self.declarations.add(line)

    def _added_so_far(self, lines: list[str]) -> list[str]:
        """Adds a user's lines up to the first that needs a name of the paper. Returns the rest."""
        for place, line in enumerate(lines):
            try:
                self.add(line)
            except InvalidInput:
                return lines[place:]
        return []

    def declare(self, name: str) -> None:
        if name in self._begun or name in self.scope.names:
            return
        self._begun.add(name)
        try:
            self._declare(self.described[name])
        except InvalidInput as error:
            self.failures[name] = self.reason_for(error)
        else:
            self._note_its_spelling(self.described[name].subject)

    def _note_its_spelling(self, subject: Subject) -> None:
        """A bold x and a plain x get one name, so a statement that has both is in doubt."""
        if subject.length is None and (found := symbol_at(list(tokens_of(subject.tex)), 0)):
            self.spellings.setdefault(subject.name, set()).add(spelling_of(found))

    def reason_for(self, error: InvalidInput) -> str:
        """An unknown name may be one whose own declaration failed."""
        if not isinstance(error, UnknownName):
            return str(error)
        earlier = self.failures.get(error.name) or self.failures.get(error.base)
        return earlier or f"{error.name} is not declared"

    def text(
        self,
        tex: str,
        scope: Scope | None = None,
        parameters: Mapping[str, Shape | None] | None = None,
    ) -> str:
        """The formula in the language. Any name that it needs is declared first."""
        if len(tex) == 1 and isinstance((scope or self.scope).names.get(tex), Node):
            return tex  # as most sizes are
        while True:
            try:
                found = translated(tex, scope or self.scope, parameters)
                break
            except UnknownName as error:
                waiting = {error.name, error.base} & (self.described.keys() - self._begun)
                if scope or not waiting:
                    raise
                for name in waiting:
                    self.declare(name)
        self.guesses += found.guesses
        for name, spellings in found.spellings.items():
            self.spellings.setdefault(name, set()).update(spellings)
        return found.text

    def node(self, typed: str, scope: Scope | None = None) -> Node:
        if scope:
            return _read(typed, scope)
        if typed not in self._nodes:
            self._nodes[typed] = _read(typed, self.scope)
        return self._nodes[typed]

    def guess(self, error: UnknownName) -> bool:
        """Gives a kind to a small letter that the text never brought in. Says whether it did."""
        if error.name in self.described or error.is_called or not _is_a_small_letter(error.name):
            return False
        self.described[error.name] = Description(Subject(error.name, error.name), Binding.ANY)
        self.declare(error.name)
        return error.name in self.scope.names

    def is_an_argument(self, name: str, tex: str) -> bool:
        """Whether the formula applies a function to the name, which then has that one's kind."""
        texts = [symbol(each.text) or each.text for each in tokens_of(tex)]
        functions = {x.name for x in self.described.values() if Sort.FUNCTION in x.sorts}
        return any(
            text in functions and texts[place + 1 : place + 4] == ["(", name, ")"]
            for place, text in enumerate(texts)
        )

    def choice_for(self, own: Description) -> tuple[kinds.Choice, list[str]]:
        """The kind of a name that is neither random nor a function, and its axes."""
        sort, guess = self._sort_of(own)
        shape = self._shape_of(own, sort)
        if shape.axes:
            choice = kinds.of_an_array(own, sort, list(shape.sizes), shape.length)
        elif guess and own.name not in kinds.USUALLY_WHOLE:
            choice = kinds.Choice("real")
        else:
            choice = kinds.of_a_number(own, is_wide=self._is_wide)
            if choice != kinds.of_a_number(own, is_wide=True):
                self._narrowed.add(own.name)
        if guess:
            choice.guess = f"{own.name} is given no kind, and was taken to be {choice.kind}"
            choice.convention = ""
        return choice, shape.axes

    def _declare(self, own: Description) -> None:
        if len(own.sorts - {Sort.POINT}) > 1 or _is_one_and_several(own):
            raise InvalidInput(f"{own.name} seems to name two things")
        if own.formula:
            self._define(own, own.formula)
        elif own.kinds & {"random", "independent"}:
            self._declare_draw(own)
        elif Sort.FUNCTION in own.sorts:
            self._declare_function(own)
        else:
            self._declare_variable(own)

    def _declare_variable(self, own: Description) -> None:
        choice, self.axes[own.name] = self.choice_for(own)
        kind = choice.kind
        if own.binding is Binding.SOME:
            if self.axes[own.name]:
                raise InvalidInput(f"only a number can be said to exist, and {own.name} is none")
            self._declare_sizes_before(own)
            kind = f"some {kind}"
        self.add(f"{own.name}: {kind}")
        self.kind_of[own.name] = kind
        self.conventions += filter(None, [choice.convention])
        if choice.guess:
            self.guesses.append(choice.guess)
            self.guessed.add(own.name)
        self.covered[own.name] = {*choice.covered, "constant"}

    def _declare_sizes_before(self, constant: Description) -> None:
        """A constant that is not called absolute may depend on a size that is never brought in."""
        if "absolute" in constant.kinds:
            return
        for own in list(self.described.values()):
            if own.is_a_size and not own.is_introduced and own.name not in self._begun:
                self.declare(own.name)
                self.conventions.append(f"{constant.name} may depend on {own.name}")

    def _declare_function(self, own: Description) -> None:
        if own.subject.length is not None or own.binding is Binding.SOME:
            raise InvalidInput(f"the language cannot say what {own.name} is")
        if NOT_OF_NUMBERS in own.kinds:
            raise InvalidInput(f"{own.name} is {NOT_OF_NUMBERS}, which the language has not")
        if own.sizes is None:
            sizes = [self._dimension()] if self._has_vectors else []
        else:
            sizes = list(map(self.text, own.sizes))
        self.add(f"{own.name}: function({sizes[0]})" if sizes else f"{own.name}: function")
        if own.sizes is None or "on a part of the line" in own.kinds:
            self.conventions.append(f"{own.name} is taken to be defined everywhere")
        has_a_slope = any(each.premise.startswith("smooth(") for each in own.traits)
        if "differentiable" in own.kinds and not has_a_slope:
            self.add(f"{own.name}_curvature: positive")
            self.premises.append(f"smooth({own.name}, {own.name}_curvature)")
            self.conventions.append(f"the gradient of {own.name} is taken to be Lipschitz")
        self.covered[own.name] = {"differentiable", "continuous"}

    def _declare_draw(self, own: Description) -> None:
        if own.binding is Binding.SOME:
            raise InvalidInput(f"only a number can be said to exist, and {own.name} is random")
        law = draws.law_of(own)
        spread = law.parameters[1] if law and law.name == "gaussian" else ""
        covariance = self._axes_of(self.text(spread)) if spread else []
        sort = next(iter(own.sorts), Sort.NUMBER)
        shape = self._shape_of(own, sort)
        if covariance:
            shape = shape._replace(sizes=covariance[:1])
        if law:
            lines = draws.with_a_named_law(
                own.name, law, shape, self.text, is_a_covariance=bool(covariance)
            )
            others = [x for x in self.described.values() if x is not own and "random" in x.kinds]
            if (others or shape.length) and "independent" not in own.kinds:
                self.conventions.append("the draws are taken to be independent")
        elif "gaussian" in own.kinds:
            raise InvalidInput(f"the mean and variance of {own.name} are not given")
        else:
            lines = self._of_unknown_laws(own, shape)
        for line in lines:
            self.add(line)
        self.axes[own.name] = shape.axes

    def _of_unknown_laws(self, own: Description, shape: draws.Shape) -> list[str]:
        alike = [x for x in self.described.values() if _has_an_unknown_law(x)]
        if alike[1:] and not any(each.is_an_array for each in alike):
            self._begun |= {each.name for each in alike}
            return draws.together(alike)
        if alike[1:] and "independent" not in own.kinds:
            raise InvalidInput(f"{own.name} may depend on another random name")
        return draws.with_any_law(own, shape)

    def _define(self, own: Description, formula: Formula) -> None:
        if formula.is_a_rule:
            self._declare_first_terms(own.name, formula)
        if formula.head == own.name:
            self.add(f"{own.name} = {self.text(formula.tex)}")
            self.axes[own.name] = self._axes_of(own.name)
            return
        head, shape = formula.head, None
        if own.sizes is not None and len(formula.parameters) == 1:
            sizes = list(map(self.text, own.sizes))
            head = f"{head[:-1]}: vector({sizes[0]}))" if sizes else f"{head[:-1]}: real)"
            shape = tuple(map(self.node, sizes))
        elif formula.is_a_rule:
            shape = ()
        parameters = dict.fromkeys(formula.parameters, shape)
        self.add(f"{head} = {self.text(formula.tex, parameters=parameters)}")

    def _declare_first_terms(self, name: str, rule: Formula) -> None:
        firsts = [place for place in FIRST_PLACES if first_term(name, place) in self.described]
        ahead = int(rule.head[-2]) if rule.head[-2].isdecimal() else 0
        letter, written = rule.parameters[0], spelt(rule.tex)
        back = max(lag for lag in (0, 1, 2) if not lag or f"_{letter}-{lag}" in written)
        if len(firsts) != ahead + back:
            raise InvalidInput(f"the first terms of {name} do not fit its rule")
        for place in firsts:
            self.declare(first_term(name, place))
            self.add(f"{name}({place}) = {first_term(name, place)}")

    def _sort_of(self, own: Description) -> tuple[Sort, bool]:
        """Its sort, and whether that is a guess."""
        point = Sort.VECTOR if self._has_vectors else Sort.NUMBER
        if sorts := own.sorts - {Sort.POINT}:
            return sorts.pop(), False
        is_bare = own.is_introduced and not (own.kinds or own.bounds)
        if own.sorts or (is_bare and self.is_an_argument(own.name, self._hints)):
            return point, False
        if own.kinds & kinds.AS_PREMISES[2].keys() and own.name[0].isupper():
            return Sort.MATRIX, False
        if own.is_a_size or own.kinds - SAYS_NOTHING_MORE or own.bounds or "real" in own.kinds:
            return Sort.NUMBER, False
        if own.binding is Binding.SOME:
            return Sort.NUMBER, False
        letter = own.name.partition("_")[0]
        if letter in kinds.USUALLY_WHOLE and own.is_introduced and letter == own.name:
            return Sort.NUMBER, False
        if letter[0].isupper():
            raise InvalidInput(f"it is not said what {own.name} is")
        return (point if letter in _POINTS else Sort.NUMBER), True

    def _shape_of(self, own: Description, sort: Sort) -> draws.Shape:
        count = own.subject.length
        if count == "":
            self.guesses.append(f"the sequence {own.name} never ends, and was cut short")
            count = self._new_size(f"{own.name}_length")
        elif count:
            count = self.text(count)
        if sort is Sort.NUMBER:
            return draws.Shape([], count)
        sizes = list(map(self.text, own.sizes or ())) or [self._dimension()]
        if sort is Sort.MATRIX and not sizes[1:]:
            if not own.kinds & {*kinds.AS_PREMISES[2], "square"}:
                self.conventions.append(f"{own.name} is taken to be square")
            sizes *= 2
        return draws.Shape(sizes, count)

    def _dimension(self) -> str:
        """The size that the text gives its other arrays, if it gives just one."""
        given = {spelt(size): size for x in self.described.values() for size in x.sizes or ()}
        if len(given) == 1:
            with suppress(InvalidInput):
                return self.text(next(iter(given.values())))
        if given:
            raise InvalidInput("the text has several sizes, and does not say which one is meant")
        return self._new_size(DIMENSION)

    def _new_size(self, name: str) -> str:
        if name not in self.scope.names:
            self.add(f"{name}: natural")
        return name

    def _axes_of(self, typed: str) -> list[str]:
        return list(map(text, shape_of(self.node(typed))))


def _read(typed: str, scope: Scope) -> Node:
    with scope.uncounted():
        return Reader(source := Source(typed), scope).either(source.tree)


def _is_a_small_letter(name: str) -> bool:
    return len(name) == 1 and name.islower()


def _has_an_unknown_law(own: Description) -> bool:
    is_random = own.kinds & {"random", "independent"}
    traits = (*own.traits, *own.of_each)
    return bool(is_random) and not own.formula and not any(each.law for each in traits)


def _is_one_and_several(own: Description) -> bool:
    """Whether there are both x_1, …, x_n and an x that is not the vector of those."""
    if own.subject.length is None:
        return False
    whole = {trait.sort for trait in own.traits if trait.sort}
    return bool(whole - {Sort.VECTOR} or (whole and own.sorts - {Sort.NUMBER}))
