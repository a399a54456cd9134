"""Drawing from a Hypothesis strategy so that the seed alone decides what is drawn."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants
from hypothesis.strategies import SearchStrategy


def for_each_draw(
    strategy: SearchStrategy[Any], visit: Callable[[Any], None], count: int, seed: int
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
    """Hypothesis mixes in literals from whichever local modules are imported, with no setting."""
    providers.CONSTANTS_CACHE.cache.clear()
    try:
        with mock.patch.object(providers, "_get_local_constants", Constants):
            yield
    finally:
        providers.CONSTANTS_CACHE.cache.clear()
