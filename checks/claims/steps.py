"""Steps of a proof that SymPy either establishes for all values or does not."""

import sympy


def identical(left: sympy.Expr, right: sympy.Expr) -> bool:
    return bool(sympy.simplify(left - right) == 0)


def gap(relation: sympy.Basic) -> sympy.Expr:
    """The larger side of an inequality less the smaller."""
    return relation.gts - relation.lts


def positive(expression: sympy.Expr) -> bool:
    """Whether SymPy shows that it is positive, from the symbols' assumptions alone."""
    return bool(sympy.factor(sympy.expand(expression)).is_positive)
