"""`and` and `or` that keep their order, so that one operand can guard the next."""

from collections.abc import Iterator

import sympy
from sympy.logic.boolalg import BooleanFunction


class AndThen(BooleanFunction):
    pass


class OrElse(BooleanFunction):
    pass


CONJUNCTIONS = (sympy.And, AndThen)
DISJUNCTIONS = (sympy.Or, OrElse)


def conjuncts(*conditions: sympy.Basic) -> Iterator[sympy.Basic]:
    for each in conditions:
        yield from conjuncts(*each.args) if isinstance(each, CONJUNCTIONS) else [each]
