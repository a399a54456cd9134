"""Saved answers about shattering. A file holds its points, so it can be checked by itself."""

from dataclasses import asdict, dataclass
from fractions import Fraction

import numpy as np

from margincheck.checks.model.domain import as_json
from margincheck.checks.stored import documents
from margincheck.checks.stored.documents import Document
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.data import inputs
from margincheck.theory.data.rows import ExactRows
from margincheck.theory.errors import InvalidInput
from margincheck.theory.shattering.certificates import DiagonalBound, Obstruction
from margincheck.theory.shattering.engine import witnesses
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.margin import ShatteringResult, shattering_margin

FORMAT = "certificate"
_KINDS = {Obstruction: "obstruction", DiagonalBound: "diagonal"}
_RERUN = "it has no short certificate, so the search was run again"


@dataclass(frozen=True)
class Checked:
    """What `replay` found. `confirmed` is None if a search had to be repeated, and did not end."""

    confirmed: bool | None
    statement: str
    reason: str
    searched_again: bool


def as_text(matrix: ExactRows, input: str, result: ShatteringResult) -> str:
    short = result.certificate
    found = documents.document(
        FORMAT,
        input=input,
        gamma=None if result.gamma is None else str(result.gamma),
        shattered=result.shattered,
        margin=result.margin,
        hardest_labelling=result.hardest_labelling,
        kind=_KINDS[type(short)] if short else "search",
        certificate=as_json(asdict(short)) if short else {},
        matrix=as_json(matrix),
    )
    return documents.as_text(found)


def check(found: Document, seconds: float) -> Checked:
    matrix = inputs.rational_matrix(documents.field(found, "matrix", list), "its matrix")
    input, kind = documents.field(found, "input", str), documents.field(found, "kind", str)
    if found.get("gamma") is None:
        return _check_margin(found, matrix, input, seconds)
    gamma = inputs.rational_number(found["gamma"], "its gamma")
    shattered = documents.field(found, "shattered", bool)
    statement = (
        f"the {len(matrix)} points are {'' if shattered else 'not '}shattered at γ = {gamma}"
    )
    if kind == "search":
        again = shattering_margin(matrix, gamma, input=input, seconds=seconds)
        agrees = again.shattered == shattered if again.certified else None
        return Checked(agrees, statement, f"{_RERUN}: {again.reason}", True)
    short = _short(kind, documents.field(found, "certificate", dict), len(matrix))
    inputs.margin_squared(gamma)
    valid = short.shattered == shattered and witnesses.confirms(
        short, Gram.of(matrix, input), gamma**2
    )
    verdict = "passes" if valid else "fails"
    return Checked(valid, statement, f"its certificate {verdict} the exact check", False)


def _check_margin(found: Document, matrix: Matrix, input: str, seconds: float) -> Checked:
    margin = inputs.rational_number(found.get("margin"), "its margin")
    signs = _vector(found, "hardest_labelling", len(matrix))
    again = shattering_margin(matrix, input=input, seconds=seconds)
    agrees = None
    if again.certified:
        # The file holds the margin as a float, and another platform may end on other digits.
        near = abs(margin - Fraction(again.margin)) <= margin / 10**9
        agrees = near and _is_as_hard(signs, again, Gram.of(matrix, input))
    statement = f"the {len(matrix)} points have margin {float(margin):.10g}, at the saved labelling"
    return Checked(agrees, statement, f"{_RERUN}: {again.reason}", True)


def _is_as_hard(signs: Vector, hardest: ShatteringResult, gram: Gram) -> bool:
    if signs == hardest.hardest_labelling:
        return True
    if not set(signs) <= {1, -1}:
        return False
    if hardest.margin_squared == 0:
        from margincheck.theory.shattering.nearest_point import nearest_weights

        flips = rational.diagonal(signs)
        signed = rational.multiply(rational.multiply(flips, rational.from_flint(gram.exact)), flips)
        return nearest_weights(signed, [])[0] <= 0
    both = [signs, hardest.hardest_labelling]
    values = map(rational.dot, both, gram.solved(np.array(both, dtype=float)))  # type: ignore[arg-type]
    return len(set(values)) == 1


def _short(kind: str, fields: Document, length: int) -> Obstruction | DiagonalBound:
    if kind == "diagonal":
        return DiagonalBound(_vector(fields, "diagonal", length))
    if kind != "obstruction":
        raise InvalidInput(f"its kind is {kind!r:.40}; it must be obstruction, diagonal or search")
    signs = tuple(int(x) if x.denominator == 1 else 0 for x in _vector(fields, "labelling", length))
    return Obstruction(signs, _vector(fields, "weights", length))


def _vector(fields: Document, name: str, length: int) -> Vector:
    entries = documents.field(fields, name, list)
    if len(entries) != length:
        raise InvalidInput(f"its {name} has {len(entries)} entries, for {length} points")
    return tuple(inputs.rational_number(x, f"an entry of its {name}") for x in entries)
