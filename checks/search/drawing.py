"""Drawing from a Hypothesis strategy so that the seed alone decides what is drawn."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pkgutil import resolve_name
from typing import TypeVar
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.strategies import SearchStrategy

from margincheck.theory.threads import shared

_Drawn = TypeVar("_Drawn")
_PROVIDERS = "hypothesis.internal.conjecture.providers"


def for_each_draw(
    strategy: SearchStrategy[_Drawn], visit: Callable[[_Drawn], None], count: int, seed: int
) -> None:
    """Hypothesis shrinks a draw on which `visit` raises, and then raises that again."""
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
        verbosity=Verbosity.quiet,
    )
    with _without_local_constants():
        hypothesis.seed(seed)(settings(hypothesis.given(strategy)(visit)))()


@contextmanager
def _without_local_constants() -> Iterator[None]:
    """Hypothesis mixes in literals from whichever local modules are imported, with no setting.

    If its private names change, draws stay valid, and only depend on those modules too.
    """
    _forget_constants()
    try:
        with _no_module_is_read():
            yield
    finally:
        _forget_constants()


def _forget_constants() -> None:
    with suppress(ImportError, AttributeError):
        resolve_name(f"{_PROVIDERS}:CONSTANTS_CACHE").cache.clear()


@shared
def _no_module_is_read() -> AbstractContextManager[object]:
    try:
        resolve_name(f"{_PROVIDERS}:_get_local_constants")
        empty = resolve_name("hypothesis.internal.constants_ast:Constants")
    except (ImportError, AttributeError):
        return nullcontext()
    return mock.patch(f"{_PROVIDERS}._get_local_constants", empty)
