"""The catalogue's claims that are written in the language: a TOML file beside each section."""

from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

from hypothesis.strategies import SearchStrategy

from margincheck.checks.kinds.cases import cases_of
from margincheck.checks.language.parser import read_claim
from margincheck.checks.language.toml_files import tables, take_statement
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.origin import Origin, Source


def _take_origin(table: dict[str, Any]) -> Origin:
    """Reads a source, with or without a reference, such as "reconstructed (Lemma 3.3)"."""
    source, _, reference = table.pop("origin").partition(" (")
    page, journal = table.pop("page", None), table.pop("journal", "")
    return Origin(Source(source), reference.removesuffix(")"), page, journal)


def claims_beside(
    module: str, cases: Mapping[str, Domain | SearchStrategy[Mapping[str, object]]] = {}
) -> list[Claim]:
    """Reads the lemma file that has this module's name.

    `cases` gives some claims a strategy that meets their premises, or lands on their ties. It may
    leave some of the variables to be drawn as usual. A domain also narrows their ranges.
    """
    claims = []
    for id, table in tables(Path(module).with_suffix(".toml")).items():
        written = read_claim(**take_statement(table), constants=table.get("constants", ()))
        domain = written["over"]
        if isinstance(own := cases.get(id), Domain):
            domain = copy(own)
            domain.let = written["over"].let
        elif own is not None:
            domain = domain.drawn_from(cases_of(domain.variables, own, domain.size_names))
        origin = _take_origin(table)
        claims.append(Claim(id, **{**written, "over": domain}, origin=origin, **table))
    return claims
