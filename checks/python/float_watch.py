"""Whether a function's answer passed through floats.

Its code is read for inexact functions and float literals. A user's function also gets numbers
that notice when they meet a float, wherever that happens.
"""

import dis
import inspect
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from fractions import Fraction
from functools import partial
from types import CodeType, FunctionType, ModuleType

import numpy as np

_INEXACT_LIBRARIES = {"math", "cmath", "numpy", "scipy", "sklearn", "mpmath", "decimal"}
# The functions of those libraries that keep whole numbers and Fractions exact.
_EXACT_NAMES = {
    *("ceil", "floor", "trunc", "comb", "perm", "factorial", "gcd", "lcm", "isqrt", "isinf"),
    *("array", "asarray", "shape", "transpose", "diag", "outer", "dot", "matmul", "trace"),
    *("sum", "prod", "cumsum", "sort", "min", "max", "abs", "absolute", "all", "any", "bool"),
}
_INEXACT_METHODS = {"evalf"}
_OWN, _THEORY = "margincheck.", "margincheck.theory."
_met_floats: ContextVar[list[bool]] = ContextVar("met_floats")


def is_ours(function: object) -> bool:
    return str(getattr(_unwrapped(function), "__module__", "")).startswith(_OWN)


def mentions_floats(function: object, seen: set[FunctionType] | None = None) -> bool:
    """Whether the function's code or its helpers' uses floats. Libraries are not read."""
    function, seen = _unwrapped(function), set() if seen is None else seen
    if not isinstance(function, FunctionType):
        return _is_inexact(function)
    in_library = "site-packages" in function.__code__.co_filename and not is_ours(function)
    if seen and (in_library or str(function.__module__).startswith(_THEORY)):
        return _is_inexact(function)
    if function in seen:
        return False
    seen.add(function)
    names = {"float": float, **function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            names[name] = cell.cell_contents
    used = [*_used_by(function.__code__, names), *(function.__defaults__ or ())]
    return any(mentions_floats(each, seen) for each in used)


def _unwrapped(function: object) -> object:
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__wrapped__", function) if callable(function) else function


def _used_by(code: CodeType, names: dict[str, object]) -> Iterator[object]:
    """Constants, and what each dotted name stands for."""
    latest: object = None
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(latest, ModuleType):
            latest = getattr(latest, step.argval, None)
            continue
        # `float("inf")` is exact, and so is `isinstance(x, float)`.
        yield None if latest is float and step.opname != "LOAD_FAST" else latest
        latest = None
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME"):
            latest = names.get(step.argval)
        elif (step.opname == "IMPORT_NAME" and step.argval.split(".")[0] in _INEXACT_LIBRARIES) or (
            step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _INEXACT_METHODS
        ):
            yield float
        elif isinstance(step.argval, CodeType):
            yield from _used_by(step.argval, names)
        elif step.opname == "LOAD_CONST":
            yield step.argval


def _is_inexact(used: object) -> bool:
    if isinstance(used, float | np.floating):
        return math.isfinite(used)
    if isinstance(used, np.ndarray):
        return used.dtype.kind in "fc"
    if not callable(used):
        return False
    library = "numpy" if isinstance(used, np.ufunc) else getattr(used, "__module__", None)
    inexact = str(library).split(".")[0] in _INEXACT_LIBRARIES
    return used is float or (inexact and getattr(used, "__name__", "") not in _EXACT_NAMES)


def watched_call(
    function: Callable[..., object], arguments: Sequence[object]
) -> tuple[object, bool]:
    """What the function returns, and whether an argument met a float on the way."""
    met: list[bool] = []
    token = _met_floats.set(met)
    try:
        returned = function(*map(_watched, arguments))
    finally:
        _met_floats.reset(token)
    return _plain(returned), bool(met)


def _notice() -> None:
    """Records that a watched number met a float, unless that happened inside `theory`.

    The code there only searches in floats, and then decides exactly.
    """
    caller = inspect.currentframe()
    while caller is not None and caller.f_globals is globals():
        caller = caller.f_back
    if caller is None or not str(caller.f_globals.get("__name__")).startswith(_THEORY):
        _met_floats.get([]).append(True)


class _WatchedFraction(Fraction):
    __slots__ = ()


class _WatchedInt(int):
    __slots__ = ()


def _watched(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(_watched, value))
    if type(value) is Fraction:
        return _WatchedFraction(value)
    if type(value) is int:
        return _WatchedInt(value)
    return value


def _plain(value: object) -> object:
    if type(value) is _WatchedFraction:
        return Fraction(value)
    if type(value) is _WatchedInt:
        return int(value)
    return value


def _watching(
    operation: Callable[..., object], *, reflected: bool = False
) -> Callable[..., object]:
    def apply(*operands: object) -> object:
        plain = [_plain(x) for x in (operands[::-1] if reflected else operands)]
        if not all(isinstance(x, int | Fraction | float) for x in plain):
            return NotImplemented
        result = operation(*plain)
        if any(isinstance(x, float) and math.isfinite(x) for x in (*plain, result)):
            _notice()
        return _watched(result)

    return apply


for _kind, _base in ((_WatchedFraction, Fraction), (_WatchedInt, int)):
    for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod"):
        setattr(_kind, f"__{_name}__", _watching(getattr(operator, _name)))
        setattr(_kind, f"__r{_name}__", _watching(getattr(operator, _name), reflected=True))
    for _name in ("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs"):
        setattr(_kind, f"__{_name}__", _watching(getattr(operator, _name)))
    for _name, _method in {
        "pow": _watching(pow),
        "rpow": _watching(pow, reflected=True),
        "float": _watching(float),
        "repr": lambda self: repr(_plain(self)),
        "hash": _base.__hash__,
    }.items():
        setattr(_kind, f"__{_name}__", _method)
