"""The catalogue's claims that are written in the language: a TOML file beside each section."""

from collections.abc import Mapping
from copy import copy
from pathlib import Path

from hypothesis.strategies import SearchStrategy

from margincheck.checks.kinds.cases import cases_of
from margincheck.checks.language.parser import read_claim
from margincheck.checks.language.toml_files import tables, take_statement
from margincheck.checks.model.claim import Claim, Origin, Source
from margincheck.checks.model.domain import Domain


def _origin(text: str) -> Origin:
    """Reads a source, with or without a reference, such as "reconstructed (Lemma 5.4)"."""
    source, _, reference = text.partition(" (")
    return Origin(Source(source), reference.removesuffix(")"))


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
        origin = _origin(table.pop("origin"))
        claims.append(Claim(id, **{**written, "over": domain}, origin=origin, **table))
    return claims
