"""A formula as text, in the language that `margincheck try` reads, and as LaTeX."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.relational import Relational
from sympy.printing.latex import LatexPrinter

from margincheck.checks.language.logic import CONJUNCTIONS, DISJUNCTIONS
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.decimals import rewritten
from margincheck.checks.model.quantity import Quantity, QuantityCall
from margincheck.theory.data import inputs

_IFF, _OR, _AND, _NOT, _RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(9)
_LONGEST_BITS = 10_000
_CALLS = {"ceiling": "ceil", "Min": "min", "Max": "max", "Abs": "abs"}


def text(formula: sympy.Basic, constants: Mapping[str, Fraction] | None = None) -> str:
    return _print(_with_values(formula, constants))[0]


def statement(claim: Claim, *, with_values: bool = True) -> str:
    constants = claim.constants if with_values else None
    conclusion = text(claim.then, constants)
    premises = [_inside(_with_values(premise, constants), _AND) for premise in claim.given]
    return f"if {' and '.join(premises)}, then {conclusion}" if premises else conclusion


def latex_parts(claim: Claim) -> tuple[list[str], list[str]]:
    """The premises, and the parts of the conclusion, so that a page can give each a line."""
    conclusions = claim.then.args if isinstance(claim.then, CONJUNCTIONS) else [claim.then]
    given, then = (
        [_Latex().doprint(_with_values(part, claim.constants)) for part in parts]
        for parts in (claim.given, conclusions)
    )
    return given, then


def _with_values(formula: sympy.Basic, constants: Mapping[str, Fraction] | None) -> sympy.Basic:
    if not constants:
        return formula

    def valued(node: Any) -> Any:
        is_constant = node.is_Symbol and not isinstance(node, Quantity) and node.name in constants
        return sympy.Rational(constants[node.name]) if is_constant else node

    return rewritten(formula, valued)


def _inside(node: sympy.Basic, level: int) -> str:
    printed, own_level = _print(node)
    return printed if own_level >= level else f"({printed})"


def _print(node: Any) -> tuple[str, int]:
    """The text of a node, and how tightly it binds.

    SymPy's own printer regroups unevaluated quotients, which can change where they are defined.
    """
    if node.is_Symbol:
        return node.name, _ATOM
    if node.is_Atom:
        atom = inputs.as_text(Fraction(node.p, node.q)) if node.is_Rational else str(node)
        return atom, _SUM if atom[0] == "-" else _PRODUCT if "/" in atom else _ATOM
    if isinstance(node, Relational):
        return f"{_inside(node.lhs, _SUM)} {node.rel_op} {_inside(node.rhs, _SUM)}", _RELATION
    for kinds, word, level in (
        (CONJUNCTIONS, " and ", _AND),
        (DISJUNCTIONS, " or ", _OR),
        (sympy.Equivalent, " iff ", _IFF),
        (sympy.Implies, " implies ", _IFF),
    ):
        if isinstance(node, kinds):
            return word.join(_inside(part, level + 1) for part in node.args), level
    if isinstance(node, sympy.Not):
        return f"not {_inside(node.args[0], _NOT)}", _NOT
    if node.is_Add:
        return _sum(node), _SUM
    if node.is_Mul or _reciprocal_of(node) is not None:
        return _product(sympy.Mul.make_args(node))
    if node.is_Pow and node.exp == sympy.S.Half:
        return f"sqrt({_print(node.base)[0]})", _ATOM
    if node.is_Pow:
        return f"{_inside(node.base, _ATOM)}^{_inside(node.exp, _ATOM)}", _POWER
    name = _CALLS.get(type(node).__name__, type(node).__name__)
    return f"{name}({', '.join(_print(argument)[0] for argument in node.args)})", _ATOM


def _sum(node: sympy.Add) -> str:
    # SymPy keeps a sum's number first, where a reader expects it last.
    terms = [_print(term) for term in sorted(node.args, key=lambda term: bool(term.is_Number))]
    first, *rest = (printed for printed, _ in terms)
    return first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in rest)


def _product(factors: tuple[Any, ...]) -> tuple[str, int]:
    factors = tuple(factor for factor in factors if factor is not sympy.S.One) or factors[:1]
    if factors[0].is_Number and factors[0] < 0 and len(factors) > 1:
        rest = factors[1:] if factors[0] == -1 else (-factors[0], *factors[1:])
        printed, level = _product(rest)
        return f"-{printed}" if level >= _PRODUCT else f"-({printed})", _SUM
    above = [_inside(f, _PRODUCT) for f in factors if _reciprocal_of(f) is None]
    below = [_inside(f, _POWER) for f in map(_reciprocal_of, factors) if f is not None]
    return "/".join(["*".join(above) or "1", *below]), _PRODUCT


def _reciprocal_of(node: Any) -> sympy.Basic | None:
    if not (node.is_Pow and node.exp.is_Number and node.exp < 0):
        return None
    return node.base if node.exp == -1 else sympy.Pow(node.base, -node.exp, evaluate=False)


class _Latex(LatexPrinter):
    def _print(self, expr: Any, **options: Any) -> str:
        if not isinstance(expr, Quantity | QuantityCall):
            return str(super()._print(expr, **options))
        definition = expr.definition
        arguments = [self._print(argument) for argument in expr.args]
        if definition.latex:
            printed = re.sub(
                "%s", lambda _: arguments.pop(0) if arguments else "", definition.latex
            )
        else:
            name = "".join(c if c.isalnum() else r"\_" for c in definition.name)
            printed = rf"\mathrm{{{name}}}" + (f"({', '.join(arguments)})" if arguments else "")
        return f"{{{printed}}}^{{{options['exp']}}}" if "exp" in options else printed

    def _print_Rational(self, number: Any) -> str:
        """Python refuses to print very long integers."""
        is_long = max(abs(number.p), number.q).bit_length() > _LONGEST_BITS
        return text(number) if is_long else str(super()._print_Rational(number))

    def _print_AndThen(self, expr: Any) -> str:
        return r" \wedge ".join(rf"\left({self._print(part)}\right)" for part in expr.args)

    def _print_OrElse(self, expr: Any) -> str:
        return r" \vee ".join(rf"\left({self._print(part)}\right)" for part in expr.args)
