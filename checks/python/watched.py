"""A quantity whose function may pass through floats without saying so."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from margincheck.checks.formula.definition import Definition
from margincheck.checks.python import float_watch


@dataclass(frozen=True, eq=False, kw_only=True)
class WatchedDefinition(Definition):
    """A definition whose code is read for floats, and whose calls are watched for them."""

    _met_floats: set[bool] = field(default_factory=set, init=False, repr=False)

    @property
    def in_floats(self) -> bool:
        return self.tests_floats or bool(self._met_floats) or self._mentions_floats

    @cached_property
    def is_ours(self) -> bool:
        return float_watch.is_ours(self.exact)

    def call(self, *values: object) -> object:
        if self.is_ours:
            return self.exact(*values)
        returned, met_floats = float_watch.watched_call(self.exact, values)
        if met_floats or (isinstance(returned, float | np.floating) and math.isfinite(returned)):
            self._met_floats.add(True)
        return returned

    @cached_property
    def _mentions_floats(self) -> bool:
        return float_watch.mentions_floats(self.exact)
