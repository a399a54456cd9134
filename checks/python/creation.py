"""Remembers the claims that a module makes as it loads, so that none goes unrun in silence."""

import inspect
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any, Protocol, TypeVar

_REGISTER = "__margincheck_claims__"
_GATES = ("claims*.py", "*_claims.py", "test_*.py", "*_test.py")
_MODEL = "margincheck.checks.model", __name__
# A claim that is made while another is being checked belongs to no file, and no gate should run it.
_MACHINERY = "margincheck.checks.running", "margincheck.checks.verdicts"
_IS_REGISTERING = ContextVar("is_registering", default=True)
# A claim that a running program makes belongs to no file of claims. These are the module names of
# such programs; a worker of pytest-xdist is called `__channelexec__`.
_PROGRAMS = (None, "__main__", "__channelexec__")


@dataclass(eq=False)
class Creation:
    """Where a claim was made. `place` is its file and its number there, the same in every run."""

    place: tuple[str, int] | None = None
    module: str = ""
    # It was checked, or was the template of another claim, so no gate has to run it.
    used: bool = False
    # Makes the claim anew from its text, if it has one. That is how it is pickled.
    again: Callable[[], object] | None = None
    siblings: Sequence[Any] = ()  # the claims of the same file

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "siblings": ()}

    def sibling(self, id: str) -> Any:
        return next((claim for claim in self.siblings if claim.id == id), None)


class Made(Protocol):
    """A claim, as far as this module needs to know."""

    @property
    def creation(self) -> Creation: ...


_Kind = TypeVar("_Kind")
_Claim = TypeVar("_Claim", bound=Made)


def maker_frame() -> FrameType:
    """The frame that called the claim's class."""
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(_MODEL):
        frame = frame.f_back
    return frame


@contextmanager
def unregistered() -> Iterator[None]:
    """For claims that are read from a file or from flags. No module is sought as their maker."""
    token = _IS_REGISTERING.set(False)
    try:
        yield
    finally:
        _IS_REGISTERING.reset(token)


def record(claim: Made) -> Creation:
    """Adds the claim to the register of the module that is loading, if a module is."""
    if not _IS_REGISTERING.get():
        return Creation()
    maker = maker_frame()
    if maker.f_globals.get("__name__") == "dataclasses":
        # `replace` is copying a claim, which counts as a use of the original.
        original = maker.f_locals["obj" if "obj" in maker.f_locals else "self"]
        original.creation.used = True
    frame: FrameType | None = maker
    while frame and frame.f_code.co_name != "<module>":
        if str(frame.f_globals.get("__name__")).startswith(_MACHINERY):
            return Creation()
        frame = frame.f_back
    if not frame or frame.f_globals.get("__name__") in _PROGRAMS:
        return Creation()
    register = frame.f_globals.setdefault(_REGISTER, [])
    register.append(claim)
    place = os.path.realpath(frame.f_code.co_filename), len(register)
    return Creation(place, frame.f_globals["__name__"], siblings=register)


def identity(claim: Made) -> Hashable:
    """A key that is the same for one claim that is reached twice, even if its file ran twice."""
    return claim.creation.place or id(claim)


def made_by(module: ModuleType) -> list[Any]:
    return list(vars(module).get(_REGISTER, ()))


def held_in(value: Any, kind: type[_Kind], seen: set[int] | None = None) -> Iterator[_Kind]:
    """The instances of `kind` in nested containers and classes."""
    seen = set() if seen is None else seen
    # isinstance would wake the lazy proxies that some projects keep at the top level.
    own = type(value)
    if issubclass(own, kind):
        yield value
    elif id(value) not in seen:
        seen.add(id(value))
        if issubclass(own, type | SimpleNamespace):
            value = vars(value).values()
        elif issubclass(own, dict):
            value = [*value, *value.values()]
        elif not issubclass(own, list | tuple | set | frozenset):
            return
        for item in list(value):
            yield from held_in(item, kind, seen)


def named_by(module: ModuleType, kind: type[_Kind]) -> list[_Kind]:
    names: Mapping[str, object] = vars(module)
    return list(held_in([v for name, v in names.items() if not name.startswith("__")], kind))


def claims_of(module: ModuleType, kind: type[_Claim]) -> list[_Claim]:
    """Lists the claims that the module names, and those that it made and has not used."""
    unused = [claim for claim in made_by(module) if not claim.creation.used]
    return list(dict.fromkeys([*named_by(module, kind), *unused]))


def of_helpers(modules: Iterable[object], chosen: Iterable[Made]) -> tuple[list[Any], list[Any]]:
    """Unchosen claims of imported modules: those that are forgotten, and those passed over.

    A module's claims are passed over if another of them was chosen, or it is a gate of its own.
    """
    known = set(map(identity, chosen))
    forgotten: list[Made] = []
    passed_over: list[Made] = []
    for module in modules:
        if type(module) is ModuleType and not module.__name__.startswith("margincheck"):
            made = made_by(module)
            left = [c for c in made if not c.creation.used and identity(c) not in known]
            is_gate = any(map(Path(left[0].creation.place[0]).match, _GATES)) if left else False
            if is_gate or len(left) < len(made):
                passed_over += left
            else:
                forgotten += left
    return forgotten, passed_over
