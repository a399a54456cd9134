"""What an operation's entry holds. Everything that is known about an operation is in its entry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pkgutil import resolve_name
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

# A letter for each axis. Within one entry, axes with the same letter must have the same length.
Axes: TypeAlias = tuple[str, ...]
NUMBER: Axes = ()
VECTOR: Axes = ("n",)
MATRIX: Axes = ("m", "n")
SQUARE: Axes = ("n", "n")


class Rounding(Enum):
    """How large a float result's rounding error can be, so that the search can ignore it."""

    OWN = auto()  # in proportion to the result itself
    FIRST = auto()  # as large as that of the first operand
    SUM = auto()  # the operands' errors add up
    PRODUCT = auto()  # in proportion to the product of the operands, whatever cancels
    RELATIVE = auto()  # the operands' relative errors add up


class Whole(Enum):
    """When the result is known to be a whole number."""

    NEVER = auto()
    ALWAYS = auto()
    IF_OPERANDS_ARE = auto()


class Sign(Enum):
    """What is known of the sign of the result, or of each of its entries."""

    ANY = ""
    NEVER_NEGATIVE = ">= 0"
    POSITIVE = "> 0"


class Bound(Enum):
    """How large the result can be, up to a factor that depends on the shapes alone."""

    UNKNOWN = auto()
    CONSTANT = auto()
    LARGEST_OPERAND = auto()
    FIRST_OPERAND = auto()  # whatever the others are
    PRODUCT = auto()  # of the operands
    POWER_OF_FIRST = auto()


class EntryBound(Enum):
    """A bound on each entry of the result, with no unknown factor. Sampling relies on it.

    Here the size of an operand is the largest absolute value of its entries.
    """

    UNKNOWN = auto()
    SUM_OF_SIZES = auto()  # of all the operands
    SIZE_OF_FIRST = auto()
    SIZE_OF_FIRST_TIMES_COUNT = auto()  # times the number of that operand's entries
    SQUARE_OF_SECOND = auto()  # 8·a·(a + b)², where a is 1 plus the first's size and b the second's


class Reordering(Enum):
    """What becomes of the result when the entries along its first operand's axes are reordered."""

    UNKNOWN = auto()
    IGNORED = auto()  # it stays the same, whichever axes are reordered
    ROWS_IGNORED = auto()  # it stays the same if only the rows are
    # If all the axes are reordered in one way, so are those of the result. A number stays the same.
    FOLLOWS_ALL_AXES = auto()


class SearchLimit(NamedTuple):
    """How long the search makes one axis of one operand. A length that is typed may be more.

    Draws from a law repeat its atoms, and a `product` has many atoms in few dimensions. Such an
    operand costs less for its length, and has the limit `most_if_derived`.
    """

    operand: int
    axis: int
    what: str
    most: int
    most_if_derived: int


class Theorem(NamedTuple):
    """A textbook's fact, on the real numbers x and y.

    The prover matches it by pattern, and a proof that uses it lists its id.
    """

    id: str
    title: str
    says: str
    then: str


# One operand's part of a gradient. None is for one that moves only in jumps, as an index does.
Pullback: TypeAlias = Callable[..., Any] | None

EVERYWHERE = ""  # as a domain: there is a value wherever the operands have finite ones


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Operation:
    """An operation has up to three forms, which share no code.

    `exact` decides: it takes exact values, and raises Undefined where there is no value. `floats`
    searches: it takes many cases along the leading axes, and gives NaN where there is no value or
    where rounding leaves too few digits. `intervals` encloses many random draws at once.

    `gradients` lets the search climb. It has a function for each operand, which is given the
    gradient by the result, then the result, and then the operands, all as in `floats`. That returns
    the gradient by its operand. An operation on any number of operands gives those for two. One
    whose result is always whole needs none, and neither does a function that has `derivatives`.

    In `latex`, #1 stands for the first operand, and &1 for the same in brackets unless it is a
    single name. Without it, the operation is typeset as a call, unless formula/latex.py has a rule
    for it. The reader of LaTeX must know each notation.

    The prover assumes `domain`, `sign`, `whole` and `bound`, and its audit holds them to `exact`.
    `domain` is a condition on the operands x and y, or None where the language has no short one.
    """

    name: str
    exact: Callable[..., Any]
    floats: Callable[..., Any]
    intervals: Callable[..., Any] | None = None
    gradients: tuple[Pullback, ...] = ()
    latex: str = ""
    rounding: Rounding = Rounding.OWN
    whole: Whole = Whole.NEVER
    domain: str | None = None
    sign: Sign = Sign.ANY
    bound: Bound = Bound.UNKNOWN
    entry_bound: EntryBound = EntryBound.UNKNOWN
    facts: tuple[Theorem, ...] = ()
    definition: str = ""  # in x and y, where they are numbers; the prover reads this in its place
    advice: str = ""  # for a user whose operands do not fit
    beyond_the_prover: str = ""  # if the prover cannot read it, what its refusal calls the subject

    def __repr__(self) -> str:
        return f"<operation {self.name!r}>"

    def __reduce__(self) -> tuple[Callable[[int], "Operation"], tuple[int]]:
        package = resolve_name(__package__)
        return package.numbered, (package.ALL.index(self),)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Function(Operation):
    """A function of numbers. Given a vector, it applies to each entry.

    `derivatives` has a formula for each operand, in terms of x and y. The search finds the
    rounding error from those. `estimates` are conditions on x and the value f, which the prover
    assumes where it reasons by orders of growth.
    """

    operands: int | None = 1  # None is two or more
    derivatives: tuple[str, ...] = ()
    estimates: tuple[str, ...] = ()
    is_transcendental: bool = False
    on_matrices: bool = False  # whether it applies to each entry of a matrix too
    exact_takes_arrays: bool = False


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ArrayOperation(Operation):
    """An operation that takes whole arrays, of the shapes in `takes`.

    An axis of `gives` may also be a number, a sum or a product of letters, or #2 for the value of
    the second operand.

    `first_step` is applied to the first operand beforehand. Several calls can share its result, as
    eig(A, 1) and eig(A, 2) share the eigenvalues. It has no name, and is not printed. The entry's
    `entry_bound` is then in terms of that step's result.
    """

    takes: tuple[Axes, ...]
    gives: Axes
    is_cubic: bool = False  # its work grows with the cube of a matrix's side
    work: Callable[..., float] | None = None  # for one case, in entries, from its float operands
    error: Callable[..., Any] | None = None  # the scale of its rounding, from its float operands
    largest: tuple[int, ...] = ()  # the limits on the lengths of its first operand, if it has any
    searched: tuple[SearchLimit, ...] = ()
    first_step: "ArrayOperation | None" = None
    allows_infinity: bool = False
    reordering: Reordering = Reordering.UNKNOWN


def past_its_limit(operation: Operation, lengths: Sequence[Any]) -> str:
    """Says which limit a first operand with these lengths is past. It is empty if there is none."""
    largest: Sequence[int] = getattr(operation, "largest", ())
    if all(length <= most for length, most in zip(lengths, largest, strict=False)):
        return ""
    return f"{operation.name} is limited to {largest[0]} functions on {largest[1]} points"


def unchanged(upstream: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """The gradient by an operand that the result moves with, one for one."""
    return upstream


def lifted(numbers: ArrayLike, rank: int) -> np.ndarray:
    """Adds `rank` axes of length 1 at the end, so that numbers broadcast against arrays."""
    return np.asarray(numbers)[(..., *[None] * rank)]
