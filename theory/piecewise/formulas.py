"""Such a function as a formula in x."""

from collections.abc import Sequence
from fractions import Fraction

from margincheck.theory.arithmetic import arrays
from margincheck.theory.data.inputs import as_text
from margincheck.theory.piecewise.symbolic import Piece, PiecewiseFunction, Spline


def formula(function: PiecewiseFunction, *, of_a_number: bool) -> str:
    """At a kink, the branch that it takes has the slope that the function's `gradient` gives."""
    count = len(function.splines)
    names = ["x"] if of_a_number else [f"x[{place + 1}]" for place in range(count)]
    rows = list(map(function.turned, arrays.identity(count)))
    terms, constant = [], Fraction(0)
    for spline, row in zip(function.splines, rows, strict=True):
        inner, shift = _sum(list(zip(row, names, strict=True))), row @ function.centre
        name = inner if inner in names else f"({inner})"
        if spline.cuts:
            terms.append(_by_pieces(spline, name, shift))
        else:
            own = _moved(spline.pieces[0], shift)
            terms.append(_polynomial(own._replace(constant=Fraction(0)), name))
            constant += own.constant
    planes = []
    for plane in function.planes:
        slopes = function.turned(arrays.array(plane.slopes))
        offset = plane.offset - slopes @ function.centre
        planes.append(_sum([*zip(slopes, names, strict=True), (offset, "")]))
    terms.append(f"max({', '.join(planes)})" if planes[1:] else "0")
    terms = [each for each in (*terms, _sum([(constant, "")])) if each != "0"] or ["0"]
    if len(terms) == 1:
        return terms[0]
    return " + ".join(f"({each})" if " if " in each else each for each in terms).replace(
        "+ -", "- "
    )


def _by_pieces(spline: Spline, name: str, shift: Fraction) -> str:
    *branches, last = (_polynomial(_moved(piece, shift), name) for piece in spline.pieces)
    tests = (f" if {name} < {as_text(cut + shift)} else " for cut in spline.cuts)
    return "".join(branch + test for branch, test in zip(branches, tests, strict=True)) + last


def _moved(piece: Piece, shift: Fraction) -> Piece:
    """The piece as a polynomial in y + shift."""
    return Piece(piece.value(-shift), piece.slope(-shift), piece.square)


def _polynomial(piece: Piece, name: str) -> str:
    return _sum([(piece.square, f"{name}^2"), (piece.linear, name), (piece.constant, "")])


def _sum(terms: Sequence[tuple[Fraction, str]]) -> str:
    found = ""
    for factor, name in (each for each in terms if each[0]):
        above, _, below = as_text(abs(factor)).partition("/")
        term = name if name and above == "1" else "*".join(filter(None, [above, name]))
        found += (" - " if factor < 0 else " + ") + term + (f"/{below}" if below else "")
    return "-" + found[3:] if found.startswith(" - ") else found[3:] or "0"
