"""A formula as text, in the language that `margincheck try` reads, and as LaTeX."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.relational import Relational
from sympy.printing.latex import LatexPrinter

from margincheck.checks.language.logic import CONJUNCTIONS, DISJUNCTIONS
from margincheck.checks.language.nodes import (
    Applied,
    Chance,
    Index,
    Named,
    Ordered,
    Quantified,
    Random,
    Range,
)
from margincheck.checks.language.operations import OPERATIONS
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.decimals import rewritten
from margincheck.checks.model.quantity import Quantity, QuantityCall
from margincheck.theory.data import inputs

_IFF, _OR, _AND, _NOT, _RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(9)
_LONGEST_BITS = 10_000
_CALLS = {"ceiling": "ceil", "Min": "min", "Max": "max", "Abs": "abs", "Log2": "log2"}
_OPERATORS = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "@": _PRODUCT, "^": _POWER}
_BIG_SIGNS = {"sum": r"\sum", "prod": r"\prod", "all": r"\forall", "any": r"\exists"}
_BIG_SIGNS |= {"min": r"\min", "max": r"\max"}
_ORDER_SIGNS = {"<<": r"\preceq", ">>": r"\succeq", "==": "=", "!=": r"\ne"}


def text(formula: sympy.Basic, constants: Mapping[str, Fraction] | None = None) -> str:
    return _print(_with_values(formula, constants))[0]


def statement(claim: Claim, *, with_values: bool = True) -> str:
    constants = claim.constants if with_values else None
    conclusion = text(claim.then, constants)
    premises = [_inside(_with_values(premise, constants), _AND) for premise in claim.given]
    formula = f"if {' and '.join(premises)}, then {conclusion}" if premises else conclusion
    words = re.findall(r"\w+", " ".join(claim.over.let))
    values = [f"{name} = {value}" for name, value in (constants or {}).items() if name in words]
    return "; ".join([*(f"let {line}" for line in (*values, *claim.over.let)), formula])


def latex_parts(claim: Claim) -> tuple[list[str], list[str]]:
    """The premises, and the parts of the conclusion, so that a page can give each a line."""
    conclusions = claim.then.args if isinstance(claim.then, CONJUNCTIONS) else [claim.then]
    given, then = (
        [_Latex().doprint(_with_values(part, claim.constants)) for part in parts]
        for parts in (claim.given, conclusions)
    )
    return given, then


def latex(formula: sympy.Basic) -> str:
    return str(_Latex().doprint(formula))


def latex_name(name: str) -> str:
    return r"\mathrm{" + "".join(c if c.isalnum() else r"\_" for c in name) + "}"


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
    if node is sympy.E:
        return "exp(1)", _ATOM
    if isinstance(
        node, Index | Named | Applied | Range | Quantified | Ordered | Random | Chance | sympy.Mod
    ):
        return _of_the_language(node)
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


def _of_the_language(node: Any) -> tuple[str, int]:
    match node:
        case sympy.Mod():
            # Brackets keep it whole, since a product's factors are printed in another order.
            return f"({_inside(node.args[0], _PRODUCT)} % {_inside(node.args[1], _POWER)})", _ATOM
        case Random():
            return node.label, _ATOM
        case Named() if not node.label:
            return _print(node.args[2])
        case Ordered():
            return f" {node.label} ".join(_inside(side, _SUM) for side in node.sides), _RELATION
        case Range() | Quantified():
            first, last = (_inside(end, _SUM) for end in node.ends)
            filters = "".join(f" if {text(each)}" for each in node.filters)
            clause = f"for {node.index.label} in {first}..{last}{filters}"
            return f"{node.label}({text(node.body)} {clause})", _ATOM
        case Applied():
            return _applied(OPERATIONS[node.label].name, node.operands)
    return _applied(node.label, node.args[2:], is_call=True)


def _applied(name: str, operands: Sequence[Any], *, is_call: bool = False) -> tuple[str, int]:
    if is_call or (name.isidentifier() and name != "negative"):
        return name + f"({', '.join(map(text, operands))})" * bool(operands), _ATOM
    first, *others = operands
    if level := _OPERATORS.get(name):
        sign = f" {name} " if name in "+-@" else name
        return _inside(first, level + (name == "^")) + sign + _inside(others[0], level + 1), level
    if name == "negative":
        return f"-{_inside(first, _POWER)}", _SUM
    suffix = f"[{', '.join(map(text, others))}]" if others else name
    return (_inside(first, _ATOM) + suffix, _ATOM) if name else _print(first)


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
    # `a*u @ v` would be read as `(a*u) @ v`.
    above = [
        _inside(f, _PRODUCT + isinstance(f, Applied)) for f in factors if _reciprocal_of(f) is None
    ]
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
            printed = latex_name(definition.name) + (
                f"({', '.join(arguments)})" if arguments else ""
            )
        return f"{{{printed}}}^{{{options['exp']}}}" if "exp" in options else printed

    def _print_Mul(self, expr: Any) -> str:
        """A constant whose value is 1 is left out."""
        factors = [factor for factor in expr.args if factor is not sympy.S.One]
        if len(factors) in (0, len(expr.args)):
            return str(super()._print_Mul(expr))
        return self._at_level(sympy.Mul(*factors, evaluate=False), _PRODUCT)

    def _print_Symbol(self, expr: Any, style: str = "plain") -> str:
        """A word is upright, since italic letters in a row read as a product."""
        typeset = super()._print_Symbol(expr, style)
        return re.sub(r"^[^\W\d_]{2,}", lambda word: latex_name(word[0]), typeset)

    def _print_Index(self, node: Index) -> str:
        return str(self._print(sympy.Symbol(node.label)))

    _print_Random = _print_Index

    def _print_Chance(self, node: Chance) -> str:
        return rf"\mathbb{{{node.label}}}\left[{self._print(node.body)}\right]"

    def _print_Named(self, node: Named) -> str:
        if not node.label:
            return self._at_level(node.args[2], _ATOM)
        arguments = f"({', '.join(map(self._print, node.args[2:]))})" * bool(node.args[2:])
        return self._print(sympy.Symbol(node.label)) + arguments

    def _print_Applied(self, node: Applied) -> str:
        operation = OPERATIONS[node.label]
        least = {"-": _PRODUCT, "+": _SUM}.get(operation.name, _PRODUCT)
        is_bare = (
            operation.name not in ("negative", "sum", "prod") and operation.name.isidentifier()
        )
        levels = [
            _ATOM if operation.latex.startswith("{") else least,
            least + (operation.name == "/"),
        ]
        if operation.name in ("[]", "^", "") or is_bare:
            levels = [_ATOM * (operation.name in ("[]", "^")), 0, 0]
        printed = [self._at_level(*pair) for pair in zip(node.operands, levels, strict=False)]
        if not operation.latex:
            return f"{latex_name(operation.name)}({', '.join(printed)})"
        turns = iter(printed)
        return re.sub(
            "%(.)",
            lambda x: next(turns) if x[1] == "s" else printed[int(x[1]) - 1],
            operation.latex,
        )

    def _print_Range(self, node: Any) -> str:
        first, last = map(self._print, node.ends)
        filters = "".join(rf",\; {self._print(each)}" for each in node.filters)
        limits = rf"{first} \le {self._print(node.index)} \le {last}{filters}"
        return rf"{_BIG_SIGNS[node.label]}_{{{limits}}} {self._at_level(node.body, _PRODUCT)}"

    _print_Quantified = _print_Range

    def _print_Ordered(self, node: Ordered) -> str:
        return f" {_ORDER_SIGNS[node.label]} ".join(map(self._print, node.sides))

    def _print_Log2(self, node: Any, exp: str | None = None) -> str:
        return rf"\log_2{'' if exp is None else f'^{{{exp}}}'}({self._print(node.args[0])})"

    def _at_level(self, node: Any, level: int) -> str:
        printed = self._print(node)
        is_loose = _print(node)[1] < level or (isinstance(node, Range) and level > _PRODUCT)
        return rf"\left({printed}\right)" if is_loose else printed

    def parenthesize(self, item: Any, level: int, *flags: Any, **options: Any) -> str:
        """SymPy asks this for the base of a power."""
        if isinstance(item, Applied | Range):
            return self._at_level(item, _ATOM)
        return str(super().parenthesize(item, level, *flags, **options))

    def _needs_mul_brackets(self, expr: Any, first: bool = False, last: bool = False) -> bool:
        is_open = isinstance(expr, Range) and not last
        return is_open or bool(super()._needs_mul_brackets(expr, first, last))

    def _print_Rational(self, number: Any) -> str:
        """Python refuses to print very long integers."""
        is_long = max(abs(number.p), number.q).bit_length() > _LONGEST_BITS
        return text(number) if is_long else str(super()._print_Rational(number))

    def _print_AndThen(self, expr: Any) -> str:
        return r" \wedge ".join(rf"\left({self._print(part)}\right)" for part in expr.args)

    def _print_OrElse(self, expr: Any) -> str:
        return r" \vee ".join(rf"\left({self._print(part)}\right)" for part in expr.args)
