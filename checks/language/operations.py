"""Each operation on arrays, once: its shapes, its exact and float forms, and how it is written."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from margincheck.checks.language import exact_arrays as exact
from margincheck.checks.language import extended
from margincheck.checks.language import float_arrays as floats
from margincheck.theory.arithmetic import arrays

HALF = Fraction(1, 2)


@dataclass(frozen=True)
class Operation:
    """In `signature` each axis is a letter, and a number has none: "mn,n>m" is matrix by vector.

    `rounding` says how large its terms can be, beside which its rounding errors count: as the
    "sum" or the "product" of its operands, as the "first" of them, or as its "own" value.
    `through` is a step that its first operand takes, and that several calls can share.
    """

    name: str
    signature: str
    exact: Callable[..., Any]
    numeric: Callable[..., Any]
    latex: str = ""
    rounding: str = "own"
    is_cubic: bool = False
    is_integer: bool = False
    through: str = ""

    @cached_property
    def takes(self) -> list[str]:
        return self.signature.partition(">")[0].split(",")

    @cached_property
    def gives(self) -> str:
        return self.signature.partition(">")[2]

    @property
    def key(self) -> str:
        return f"{self.name} {self.signature}"


def _entrywise(
    name: str, signatures: str, exactly: Any, numeric: Any, *details: Any
) -> Iterator[Operation]:
    """A number beside an array meets each entry."""
    for signature in signatures.split():
        axes = max(takes := signature.split(","), key=len)

        def on_floats(*values: Any, takes: list[str] = takes, rank: int = len(axes)) -> Any:
            pairs = zip(values, takes, strict=True)
            return numeric(*(floats.lifted(value, rank - len(own)) for value, own in pairs))

        yield Operation(name, f"{signature}>{axes}", exactly, on_floats, *details)


def _of_entries(name: str, exactly: Any, reduction: Any, latex: str) -> Iterator[Operation]:
    for axes in ("n", "mn"):
        numeric = partial(reduction, axis=tuple(range(-len(axes), 0)))
        rounding = "first" if name == "sum" else "own"
        yield Operation(name, f"{axes}>", lambda x: exactly(list(x.flat)), numeric, latex, rounding)


def _arithmetic() -> Iterator[Operation]:
    with_numbers, each = "n,n n, ,n", exact.entrywise
    yield from _entrywise("+", f"{with_numbers} mn,mn", operator.add, np.add, "%s + %s", "sum")
    yield from _entrywise("-", f"{with_numbers} mn,mn", operator.sub, np.subtract, "%s - %s", "sum")
    yield from _entrywise("*", "n, ,n mn, ,mn", operator.mul, np.multiply, r"%s\,%s", "product")
    yield from _entrywise("*", "n,n mn,mn", operator.mul, np.multiply, r"%s \circ %s", "product")
    yield from _entrywise(
        "/", f"{with_numbers} mn,mn mn, ,mn", exact.quotient, floats.quotient, "%s / %s"
    )
    yield from _entrywise("negative", "n mn", operator.neg, np.negative, "-%s", "first")
    yield from _entrywise("^", with_numbers, each(extended.power, 2), _float_power, "{%s}^{%s}")
    yield from _entrywise("abs", "n mn", each(extended.absolute), np.abs, r"|%s|", "first")
    yield from _entrywise("min", with_numbers, each(extended.least, 2), np.minimum)
    yield from _entrywise("max", with_numbers, each(extended.greatest, 2), np.maximum)
    for name, exactly, numeric in (
        ("sqrt", lambda x: extended.power(x, HALF), np.sqrt),
        ("exp", extended.exponential, floats.exponential),
        ("log", extended.logarithm, floats.logarithm),
        (
            "log2",
            partial(extended.logarithm, binary=True),
            lambda x: floats.logarithm(x) / np.log(2),
        ),
        ("floor", extended.floor, np.floor),
        ("ceil", extended.ceiling, np.ceil),
    ):
        yield from _entrywise(name, "n", each(exactly), numeric)
    yield from _of_entries("sum", extended.total, np.sum, r"\sum %s")
    yield from _of_entries("prod", extended.product, np.prod, r"\prod %s")
    yield from _of_entries("min", lambda xs: extended.least(*xs), np.min, "")
    yield from _of_entries("max", lambda xs: extended.greatest(*xs), np.max, "")


def _float_power(base: Any, exponent: Any) -> Any:
    return np.where((base == 0) & (exponent < 0), np.nan, base**exponent)


def _algebra() -> Iterator[Operation]:
    for signature, numeric, latex in (
        ("n,n>", np.vecdot, r"%s \cdot %s"),
        ("mn,n>m", lambda a, v: (a @ v[..., None])[..., 0], r"%s\,%s"),
        ("m,mn>n", lambda v, a: (v[..., None, :] @ a)[..., 0, :], r"{%s}^\top %s"),
        ("lm,mn>ln", np.matmul, r"%s\,%s"),
    ):
        is_cubic = numeric is np.matmul
        yield Operation("@", signature, arrays.product, numeric, latex, "product", is_cubic)
    yield Operation("[]", "n,>", exact.entry, floats.entry(1), "{%s}_{%s}")
    yield Operation("[]", "mn,>n", exact.entry, floats.entry(2), "{%s}_{%s}")
    yield Operation("[]", "mn,,>", exact.entry, floats.entry(2), "{%s}_{%s,%s}")
    yield Operation(".T", "mn>nm", np.transpose, np.matrix_transpose, r"{%s}^\top", "first")
    yield Operation(".T", "n>n", np.transpose, np.positive, "%s", "first")
    yield Operation("^", "nn,>nn", exact.power, floats.power, "{%s}^{%s}", is_cubic=True)
    yield Operation(
        "I", ">nn", lambda n: arrays.identity(int(n)), lambda n: np.eye(int(n)), "I_{%s}"
    )
    yield Operation(
        "outer", "m,n>mn", np.outer, lambda u, v: u[..., None] * v[..., None, :], "", "product"
    )
    yield Operation("diag", "n>nn", arrays.diagonal, lambda v: v[..., None] * np.eye(v.shape[-1]))
    yield Operation("diag", "nn>n", np.diagonal, np.linalg.diagonal)
    trace = lambda matrix: arrays.total(matrix.diagonal())  # noqa: E731
    yield Operation("trace", "nn>", trace, np.linalg.trace, r"\mathrm{tr}(%s)", "first")
    yield Operation("norm", ">", extended.absolute, np.abs, "|%s|", "first")
    yield Operation("norm", "n>", exact.norm, partial(floats.norm, rank=1), r"\|%s\|", "first")
    yield Operation("norm", "mn>", exact.norm, partial(floats.norm, rank=2), r"\|%s\|_F", "first")


def _decompositions() -> Iterator[Operation]:
    cubic = partial(Operation, is_cubic=True)
    yield cubic("inv", "nn>nn", arrays.inverse, floats.inverse)
    yield cubic("det", "nn>", arrays.determinant, floats.determinant)
    yield cubic("rank", "mn>", arrays.rank, floats.rank, is_integer=True)
    yield cubic(
        "sqrtm", "nn>nn", partial(exact.power, exponent=HALF), lambda a: floats.power(a, 0.5)
    )
    yield cubic("expm", "nn>nn", arrays.exponential, floats.matrix_exponential)
    yield cubic("logm", "nn>nn", exact.logarithm, floats.matrix_logarithm)
    yield cubic("shattering_margin", "mn>", exact.shattering_margin, floats.shattering_margin)
    yield cubic("svm_margin", "mn,m>", exact.svm_margin, floats.svm_margin)
    # These three are steps, and are written as their operand.
    yield cubic("", "nn>n", exact.eigenvalues, floats.eigenvalues, "%s", "first")
    yield cubic("", "mn>m", exact.singular_values, floats.singular_values, "%s", "first")
    yield cubic("", "mm>m", exact.semidefinite, floats.spectrum, "%s", "first")
    spectral = partial(Operation, rounding="first")
    at, largest = floats.entry(1), lambda values: values[..., 0]
    yield spectral("eig", "nn,>", exact.entry, at, r"\lambda_{%2}(%1)", through=" nn>n")
    yield spectral("sv", "mn,>", exact.entry, at, r"\sigma_{%2}(%1)", through=" mn>m")
    yield spectral("opnorm", "mn>", lambda x: x[0], largest, r"\|%s\|_2", through=" mn>m")
    yield spectral("tail", "nn,>", exact.tail, floats.tail, through=" mm>m")
    yield Operation(
        "k_gamma",
        "nn,>",
        exact.k_gamma,
        floats.k_gamma,
        "k_{%2}(%1)",
        is_integer=True,
        through=" mm>m",
    )


def _constructions() -> Iterator[Operation]:
    """For the search alone: their names cannot be typed."""
    for axes in ("n", "mn"):
        for name, keeps_short in (("unit rows", False), ("short rows", True)):
            exactly, numeric = (
                partial(x.unit_rows, keeps_short=keeps_short) for x in (exact, floats)
            )
            yield Operation(name, f"{axes}>{axes}", exactly, numeric)
        first = partial(floats.first_place, rank=len(axes))
        yield Operation("first place", f"{axes}>{axes}", exact.first_place, first)


_ALL = (*_arithmetic(), *_algebra(), *_decompositions(), *_constructions())
OPERATIONS = {each.key: each for each in _ALL}


def named(name: str) -> list[Operation]:
    return [each for each in OPERATIONS.values() if each.name == name]
