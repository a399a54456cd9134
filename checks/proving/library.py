"""The facts that a proof may assume. They are in facts.toml, and the catalogue attacks them."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.tree import (
    Logic,
    Node,
    Word,
    definitions_in,
    distinct_parts,
    rewritten,
    variables_in,
)
from margincheck.checks.language.parser import read_statement
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.preludes import points
from margincheck.checks.proving.goal import Goal
from margincheck.checks.proving.plain import plain

_FILE = Path(__file__).with_name("facts.toml")


@dataclass(frozen=True)
class Fact:
    """For all values of `variables`, the formulas before the last imply the last."""

    id: str
    domain: Domain
    formulas: tuple[Node, ...]
    details: Mapping[str, Any]  # what the catalogue says of it
    is_automatic: bool = (
        True  # a fact of a prelude, which is stated wherever a goal reads its words
    )

    @property
    def variables(self) -> tuple[str, ...]:
        return self.domain.declared

    @cached_property
    def plain(self) -> tuple[Node, ...]:
        return tuple(map(plain, self.formulas))

    def arguments_of(self, definition: Definition) -> list[str]:
        """Lists the fact's own variables at which it reads this word."""
        uses = (
            x
            for x in distinct_parts(*self.formulas)
            if isinstance(x, Word) and x.definition is definition
        )
        return sorted(variables_in(*uses) & set(self.variables))

    def bears_on(self, goal: Goal) -> bool:
        """Whether the fact may help. One about the set's kγ only slows down other goals."""
        if not self.is_automatic or goal.array not in self.domain.arrays:
            return False
        is_idle = points.set_k in {*definitions_in(*self.formulas)} - {*goal.definitions}
        return not is_idle


@cache
def facts() -> list[Fact]:
    found = []
    for id, table in tomllib.loads(_FILE.read_text(encoding="utf-8")).items():
        typed = {name: table.pop(name, ()) for name in ("let", "then")}
        typed["over"] = table.pop("over", None)
        domain, formulas = read_statement(**typed, given=table.pop("if", ()))
        formulas = [rewritten(x, _in_any_order) if domain.over else x for x in formulas]
        found.append(Fact(id, domain, tuple(formulas), table, is_automatic=bool(domain.over)))
    return found


def is_a_fact(claim: Claim) -> bool:
    """Facts lie at the bottom of every proof, so none may help to prove another."""
    return any((claim.id, claim.formulas) == (fact.id, fact.formulas) for fact in facts())


def _in_any_order(node: Node) -> Node:
    """Makes no part of an `and` guard the next, since the prover assumes each by itself."""
    is_junction = isinstance(node, Logic) and node.word in ("and", "or")
    return Logic(node.word, node.operands, False) if is_junction else node  # type: ignore[attr-defined]
