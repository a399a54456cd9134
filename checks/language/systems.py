"""Sequences that read each other. One sequence of vectors holds all their entries."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from margincheck.checks.formula import layouts
from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Earlier,
    Index,
    Named,
    Node,
    Recurrence,
    number,
    shape_of,
)


class Member(NamedTuple):
    """Its rule has an `Earlier` for each term that it reads. One with a lag of 0 is of a member
    that comes before it."""

    name: str
    start: int
    firsts: tuple[Node, ...]
    rule: Node


def terms_of_system(members: Sequence[Member], index: Index) -> list[Callable[[Node], Node]]:
    """For each member, the function that gives its term at a place."""
    name, shapes = " and ".join(x.name for x in members), [shape_of(x.firsts[0]) for x in members]
    start = min(each.start for each in members)
    firsts = tuple(map(layouts.packed, _first_terms(members, index, start)))
    terms: dict[Node, Node] = {}
    for lag in range(1, len(firsts) + 1):
        earlier = Earlier(name, lag, shape_of(firsts[0]))
        for position, each in enumerate(members):
            own = Earlier(each.name, lag, shapes[position])
            terms[own] = layouts.unpacked(earlier, shapes, position)
    rules = []
    for each, shape in zip(members, shapes, strict=True):
        rules.append(bound_to(each.rule, terms))
        terms[Earlier(each.name, 0, shape)] = rules[-1]
    whole = Recurrence(name, start, firsts, index, layouts.packed(rules), number(0))

    def term(position: int, at: Node) -> Node:
        member, place = members[position], at
        if member.start > start:
            place = written("at if at >= start else -1", at=at, start=member.start)
        return Named(member.name, layouts.unpacked(whole.term(place), shapes, position), (at,))

    return [partial(term, position) for position in range(len(members))]


def _first_terms(members: Sequence[Member], index: Index, start: int) -> list[list[Node]]:
    """The members' terms at each place, up to where every one of them follows its rule."""
    known: dict[tuple[str, int], Node] = {}
    places = range(start, max(each.start + len(each.firsts) for each in members))
    for place in places:
        for each in members:
            if place < each.start:
                known[each.name, place] = applied("*", 0, each.firsts[0])  # it is never read
            elif place < each.start + len(each.firsts):
                known[each.name, place] = each.firsts[place - each.start]
            else:
                read = (x for x in each.rule.unbound if isinstance(x, Earlier))
                values: dict[Node, Node] = {x: known[x.name, place - x.lag] for x in read}
                known[each.name, place] = bound_to(each.rule, {**values, index: number(place)})
    return [[known[each.name, place] for each in members] for place in places]
