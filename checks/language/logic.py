"""`and` and `or` that keep their order, so that one operand can guard the next."""

import sympy
from sympy.logic.boolalg import BooleanFunction


class AndThen(BooleanFunction):
    pass


class OrElse(BooleanFunction):
    pass


CONJUNCTIONS = (sympy.And, AndThen)
DISJUNCTIONS = (sympy.Or, OrElse)
