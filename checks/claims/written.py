"""The catalogue's claims that are written in the language: a TOML file beside each section."""

import re
import tomllib
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

from margincheck.checks.language.parser import read_claim
from margincheck.checks.model.claim import Claim, Origin, Source
from margincheck.checks.model.domain import Domain


def tables(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"), parse_float=str)


def claims_beside(module: str, cases: Mapping[str, Domain] = {}) -> list[Claim]:
    """Reads the lemma file that has this module's name.

    `cases` gives some claims a domain whose strategy meets their premises, or lands on their ties.
    """
    claims = []
    for id, table in tables(Path(module).with_suffix(".toml")).items():
        typed = {"over": table.pop("over", None), "then": table.pop("then")}
        typed |= {"let": table.pop("let", ()), "given": table.pop("if", ())}
        typed |= {key: table.pop(key, ()) for key in ("steps", "using")}
        written = read_claim(**typed, constants=table.get("constants", ()))
        domain = copy(cases.get(id, written["over"]))
        domain.let = written["over"].let
        source, reference = re.fullmatch(r"(.*?)(?: \((.*)\))?", table.pop("origin")).groups("")  # type: ignore[union-attr]
        origin = Origin(Source(source), reference)
        claims.append(Claim(id, **{**written, "over": domain}, origin=origin, **table))
    return claims
