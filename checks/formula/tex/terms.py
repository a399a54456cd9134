"""A translated part of a formula, and the ways to join two of them that their shapes decide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from margincheck.checks.formula.building import are_equal, described
from margincheck.checks.formula.printing import Binding, text
from margincheck.checks.formula.tex.errors import either
from margincheck.checks.formula.tree import Index, Node, Shape, Variable
from margincheck.theory.errors import InvalidInput

# The size of an I, a vector of ones or a unit vector, until a neighbour gives it one.
OPEN_SIZE = Variable("§")


@dataclass(frozen=True)
class Reach:
    """A large sign, or an E, whose body has no bracket to end it."""

    word: str
    body: str
    clauses: str
    indices: Mapping[str, Index]
    other_reading: str = ""  # given if its last factors lack the index, and so may stand outside


@dataclass(frozen=True)
class Term:
    """Text in the language, with what LaTeX needs to know of it.

    The language has one kind of vector, so only `is_row` tells xᵀ from x.
    """

    text: str
    binding: Binding = Binding.ATOM
    shape: Shape = ()
    names: frozenset[str] = field(default_factory=frozenset)  # those that it reads from outside
    is_row: bool = False
    is_condition: bool = False
    is_symbol: bool = False  # it is one name, entry or numeral
    is_run: bool = False  # it is a product with no other signs than * and /
    bracketed: "Term | None" = None  # what stands inside, if it is in brackets
    reach: Reach | None = None  # the large sign that it ends with
    matrix: "Term | None" = None  # the one that it is an entry of

    @property
    def is_number(self) -> bool:
        return not self.shape and not self.is_condition

    @property
    def is_numeral(self) -> bool:
        return self.text.replace(".", "").isdecimal()

    @property
    def is_vector(self) -> bool:
        return len(self.shape) == 1

    @property
    def is_matrix(self) -> bool:
        return len(self.shape) == 2

    @property
    def is_square(self) -> bool:
        return self.is_matrix and are_equal(self.shape[:1], self.shape[1:])

    @property
    def described(self) -> str:
        if self.is_condition:
            return "a condition"
        if OPEN_SIZE in self.shape:
            return "an identity matrix" if self.is_matrix else "a vector"
        if self.is_vector:
            return "a row" if self.is_row else "a column"
        return described(self.shape)

    @property
    def plain(self) -> str:
        """Its text without brackets around the whole."""
        return self.bracketed.plain if self.bracketed else self.text

    def inside(self, least: int) -> str:
        """Its text as an operand, in brackets if it binds less tightly than it must."""
        return self.text if self.binding >= least else f"({self.text})"


def made(
    written: str,
    binding: Binding,
    *operands: Term,
    shape: Shape = (),
    is_row: bool = False,
    is_condition: bool = False,
) -> Term:
    """A term that reads the names that its operands read."""
    if OPEN_SIZE.name in written and OPEN_SIZE not in shape:
        raise unsized()
    names = frozenset[str]().union(*(each.names for each in operands))
    return Term(written, binding, shape, names, is_row, is_condition)


def unsized() -> InvalidInput:
    return InvalidInput(r"nothing beside this I, 1 or e gives its size; write I_n or \mathbf{1}_n")


def called(name: str, *arguments: Term, shape: Shape = (), is_row: bool = False) -> Term:
    written = f"{name}({', '.join(each.plain for each in arguments)})"
    return made(written, Binding.ATOM, *arguments, shape=shape, is_row=is_row)


def numeral(written: str | int) -> Term:
    return Term(str(written), is_symbol=True)


def in_brackets(inner: Term) -> Term:
    written = f"({inner.plain})"
    return replace(
        inner,
        text=written,
        binding=Binding.ATOM,
        is_symbol=False,
        bracketed=inner,
        reach=None,
        matrix=None,
    )


def like(model: Term, written: str, binding: Binding, *others: Term) -> Term:
    """A term with the shape of the first operand."""
    return made(written, binding, model, *others, shape=model.shape, is_row=model.is_row)


def require_values(*terms: Term) -> None:
    for each in terms:
        if each.is_condition:
            raise InvalidInput(f"`{each.text}` is a condition, and a value must stand here")


def require_numbers(what: str, *terms: Term) -> None:
    for each in terms:
        if not each.is_number:
            raise InvalidInput(f"{what} takes a number, and `{each.text}` is {each.described}")


def require_conditions(*terms: Term) -> None:
    for each in terms:
        if not each.is_condition:
            raise InvalidInput(f"`{each.text}` is {each.described}, and not a condition")


def sized(term: Term, size: Node) -> Term:
    """The same term, in which each I that has no size gets this one."""
    if OPEN_SIZE not in term.shape or size is OPEN_SIZE:
        return term
    written = term.text.replace(OPEN_SIZE.name, text(size))
    inner = term.bracketed and sized(term.bracketed, size)
    return replace(term, text=written, shape=(size,) * len(term.shape), bracketed=inner)


def alike(terms: Sequence[Term]) -> list[Term]:
    """Terms that are added or compared. They give each other a size, and must lie the same way."""
    require_values(*terms)
    if len({each.is_row for each in terms if each.is_vector}) > 1:
        raise InvalidInput("a row and a column meet here; transpose one of them")
    sizes = {len(x.shape): x.shape[0] for x in terms[::-1] if x.shape and OPEN_SIZE not in x.shape}
    return [sized(each, sizes.get(len(each.shape), OPEN_SIZE)) for each in terms]


def widest(terms: Sequence[Term]) -> Term:
    return max(terms, key=lambda each: len(each.shape))


def added(signs: Sequence[str], terms: Sequence[Term]) -> Term:
    """The sum of the terms. The sign of the first is part of it."""
    if len(terms) == 1:
        return terms[0]
    first, *others = terms = alike(terms)
    rest = (f" {s} {x.inside(Binding.PRODUCT)}" for s, x in zip(signs, others, strict=True))
    return like(widest(terms), first.inside(Binding.PRODUCT) + "".join(rest), Binding.SUM, *terms)


def negated(term: Term) -> Term:
    """As in the language, the minus of a product goes to its first factor."""
    require_values(term)
    binding = Binding.PRODUCT if term.binding == Binding.PRODUCT else Binding.NEGATIVE
    found = like(term, f"-{term.inside(Binding.PRODUCT)}", binding)
    return replace(found, reach=term.reach, is_run=term.is_run)


def scaled(left: Term, sign: str, right: Term) -> Term:
    """A product or a quotient of numbers, or one that goes entry by entry."""
    left, right = alike([left, right])
    joins_the_run = sign != "/" and right.is_run and not right.text.startswith("-")
    least = Binding.PRODUCT if joins_the_run else Binding.POWER
    written = left.inside(Binding.PRODUCT) + sign + right.inside(least)
    found = like(widest([left, right]), written, Binding.PRODUCT, left, right)
    return replace(found, is_run=sign != "·" and (left.is_run or left.binding != Binding.PRODUCT))


def divided(above: Term, below: Term) -> Term:
    if below.is_matrix:
        raise InvalidInput("nothing is divided by a matrix; write its inverse as A^{-1}")
    return scaled(above, "/", below)


def multiplied(left: Term, right: Term) -> Term:
    """What two factors side by side mean."""
    require_values(left, right)
    if not (left.shape and right.shape):
        return scaled(left, "*", right)
    if left.is_vector and not left.is_row and right.is_row:
        if (OPEN_SIZE in left.shape) != (OPEN_SIZE in right.shape):
            raise unsized()
        return called("outer", left, right, shape=left.shape + right.shape)
    left, right = sized(left, right.shape[0]), sized(right, left.shape[-1])
    if right.is_row or (left.is_vector and not left.is_row):
        raise InvalidInput(
            f"{left.described} times {right.described} has no meaning; a transpose may be missing"
        )
    return contracted(left, right, is_row=left.is_row and right.is_matrix)


def contracted(left: Term, right: Term, *, is_row: bool = False) -> Term:
    written = f"{left.inside(Binding.PRODUCT)} @ {right.inside(Binding.POWER)}"
    shape = left.shape[:-1] + right.shape[1:]
    return made(written, Binding.PRODUCT, left, right, shape=shape, is_row=is_row)


def inner_product(left: Term, right: Term) -> Term:
    if left.is_vector and right.is_vector:
        return in_brackets(contracted(sized(left, right.shape[0]), sized(right, left.shape[0])))
    if left.is_matrix and right.is_matrix:
        return called("sum", scaled(left, "*", right))
    raise InvalidInput("an inner product takes two vectors, or two matrices")


def transposed(term: Term) -> Term:
    if term.is_vector:
        # Its brackets were not printed for a function that may stand before it.
        return replace(term, is_row=not term.is_row, is_symbol=False, reach=None)
    if not term.is_matrix:
        raise InvalidInput(f"`{term.text}` is {term.described}, and has no transpose")
    return made(f"{term.inside(Binding.ATOM)}.T", Binding.ATOM, term, shape=term.shape[::-1])


def to_the_power(base: Term, exponent: Term) -> Term:
    """The language's own ^, which goes entry by entry on a vector."""
    require_values(base, exponent)
    written = f"{base.inside(Binding.ATOM)}^{exponent.inside(Binding.NEGATIVE)}"
    return like(widest([base, exponent]), written, Binding.POWER, base, exponent)


def raised(base: Term, exponent: Term) -> Term:
    if base.is_vector:
        entrywise = to_the_power(base, exponent).text
        of_the_norm = to_the_power(called("norm", base), exponent).text
        raise either(entrywise, of_the_norm, r"write v^{\circ 2} or \|v\|^2")
    if base.is_matrix and exponent.text == "-1":
        return called("inv", base, shape=base.shape)
    return to_the_power(base, exponent)


def entry(array: Term, places: Sequence[Term]) -> Term:
    require_numbers("a subscript", *places)
    if len(places) > len(array.shape):
        raise InvalidInput(f"`{array.text}` is {array.described}, and has no such entry")
    written = f"{array.inside(Binding.ATOM)}[{', '.join(each.plain for each in places)}]"
    found = made(written, Binding.ATOM, array, *places, shape=array.shape[len(places) :])
    return replace(found, is_symbol=array.is_symbol, matrix=array if places[1:] else None)


def logic(word: str, operands: Sequence[Term]) -> Term:
    if len(operands) == 1:
        return operands[0]
    require_conditions(*operands)
    binding = Binding[word.upper()]
    written = f" {word} ".join(each.inside(binding + 1) for each in operands)
    return made(written, binding, *operands, is_condition=True)


def compared(sides: Sequence[Term], signs: Sequence[str]) -> Term:
    sides = alike(sides)
    for left, sign, right in zip(sides, signs, sides[1:], strict=False):
        if sign in ("<", "<=", ">", ">=") and (array := widest([left, right])).shape:
            advice = r"\preceq or \succeq" if array.is_matrix else r"\forall i \in [n]"
            raise InvalidInput(f"{sign} is for numbers, and not {array.described}; write {advice}")
    if {"≺", "≻"} & set(signs):
        links = zip(sides, signs, sides[1:], strict=False)
        return logic("and", [_of_matrices(*link) for link in links])
    rest = (f" {s} {x.inside(Binding.SUM)}" for s, x in zip(signs, sides[1:], strict=True))
    written = sides[0].inside(Binding.SUM) + "".join(rest)
    return made(written, Binding.COMPARISON, *sides, is_condition=True)


def _of_matrices(left: Term, sign: str, right: Term) -> Term:
    """The language has no strict order of matrices, so it is said with a determinant."""
    if sign not in ("≺", "≻"):
        return compared([left, right], [sign])
    larger, smaller = (left, right) if sign == "≻" else (right, left)
    gap = larger.inside(Binding.SUM)
    if smaller.text != "0":
        gap += f" - {smaller.inside(Binding.PRODUCT)}"
    written = f"{compared([larger, smaller], ['>>']).text} and det({gap} + ({gap}).T) > 0"
    return made(written, Binding.AND, left, right, is_condition=True)


def chosen(then: Term, condition: Term, otherwise: Term) -> Term:
    require_conditions(condition)
    then, otherwise = alike([then, otherwise])
    written = f"{then.inside(Binding.IFF)} if {condition.plain} else {otherwise.text}"
    return like(then, written, Binding.CHOICE, condition, otherwise)
