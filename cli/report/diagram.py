"""Which result rests on which, in layers from the foundations down to the main result."""

import textwrap
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import Any, TypeAlias

from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.verdicts import grounds
from margincheck.cli.report.content import numbered

_Stop: TypeAlias = tuple[str, int]  # a result, or an edge from it, in one layer
_BOX, _PITCH, _LANE = (120, 44), (128, 88), 16
_SWEEPS = 6
_CHECKED = (grounds.Standing.PROVED, grounds.Standing.DEDUCED)
_FILLS = dict(zip(_CHECKED, ("#d9f0de", "#dfeafb"), strict=True))


def of(results: Sequence[Result]) -> dict[str, Any] | None:
    """The paper's results and the user's own. It is None if none rests on another."""
    by_id = {result.id: (anchor, result) for anchor, result in numbered(results)}
    edges = _dependencies(by_id)
    return _laid_out(edges, by_id) if edges else None


def _bases(result: Result) -> Sequence[str]:
    """What its proof or its deduction uses. With neither, what it says that it builds on."""
    ground = grounds.of_result(result)
    return ground.rests_on if ground.standing in _CHECKED else result.about["rests_on"]


def _dependencies(by_id: Mapping[str, tuple[str, Result]]) -> list[tuple[str, str]]:
    """Between the paper's results and the user's own, with steps through any others left out."""
    bases = {id: [b for b in _bases(r) if b in by_id] for id, (_, r) in by_id.items()}
    shown = {
        id
        for id, (_, result) in by_id.items()
        if result.about["origin"]["source"] != "derived"
        and result.about["group"] != "journal"  # it has tables of its own
        and result.expected is not Verdict.REFUTED
    }
    try:
        order = list(TopologicalSorter(bases).static_order())
    except CycleError:
        return []
    below: dict[str, set[str]] = {}
    for id in order:
        below[id] = {found for base in bases[id] for found in (base, *below[base])}
    direct = {
        id: sorted((below[id] & shown).difference(*(below[other] for other in below[id] & shown)))
        for id in order
        if id in shown
    }
    # A proof's own lemmas always get their arrows, whatever other path leads from them.
    proofs = (id for id in direct if grounds.of_result(by_id[id][1]).standing in _CHECKED)
    direct |= {id: sorted({*direct[id], *(shown & {*bases[id]})}) for id in proofs}
    return [(base, id) for id, found in direct.items() for base in found]


def _laid_out(edges: list[tuple[str, str]], by_id: Mapping[str, Any]) -> dict[str, Any]:
    edges = [(base, id) for base, id in edges if base != id]
    bases = {id: [base for base, above in edges if above == id] for _, id in edges}
    depth = _depths(list(TopologicalSorter(bases).static_order()), edges)
    # An edge that skips layers takes a narrow place in each, so that it passes behind no box.
    routes: list[list[_Stop]] = [
        [
            (base, depth[base]),
            *((base, level) for level in range(depth[base] + 1, depth[id])),
            (id, depth[id]),
        ]
        for base, id in edges
    ]
    places = _places(routes, depth)
    is_checked = {id: grounds.of_result(by_id[id][1]).standing in _CHECKED for id in depth}
    return {
        "box": _BOX,
        "width": round(max(x for x, _ in places.values()) + _PITCH[0] / 2),
        "height": round(max(y for _, y in places.values()) + _PITCH[1] / 2),
        "nodes": [_node(id, places[id, level], *by_id[id]) for id, level in depth.items()],
        "edges": [([places[stop] for stop in route], is_checked[route[-1][0]]) for route in routes],
    }


def _depths(ids: list[str], edges: list[tuple[str, str]]) -> dict[str, int]:
    depth: dict[str, int] = {}
    for id in ids:
        depth[id] = 1 + max((depth[base] for base, above in edges if above == id), default=-1)
    # A result sits just over the first that uses it, which keeps edges short.
    for id in reversed(ids):
        depth[id] = min(
            (depth[above] - 1 for base, above in edges if base == id), default=depth[id]
        )
    return depth


def _places(
    routes: list[list[_Stop]], depth: Mapping[str, int]
) -> Mapping[_Stop, tuple[float, float]]:
    """Each stop moves, again and again, towards the middle of those that it is joined to."""
    links = [link for route in routes for link in pairwise(route)]
    stops = list(dict.fromkeys(stop for link in links for stop in link))
    layers = [[stop for stop in stops if stop[1] == level] for level in sorted(set(depth.values()))]
    width = {(id, level): _PITCH[0] if depth[id] == level else _LANE for id, level in stops}
    widest = max(sum(width[stop] for stop in layer) for layer in layers)
    x = {stop: widest * (i + 0.5) / len(layer) for layer in layers for i, stop in enumerate(layer)}
    for _ in range(_SWEEPS):
        for layer in (*reversed(layers), *layers):
            wish = {s: fmean(x[a if b == s else b] for a, b in links if s in (a, b)) for s in layer}
            left, waiting = 0.0, sum(width[stop] for stop in layer)
            for stop in sorted(layer, key=wish.__getitem__):
                left = min(max(wish[stop] - width[stop] / 2, left), widest - waiting)
                x[stop] = left + width[stop] / 2
                left, waiting = left + width[stop], waiting - width[stop]
    return {stop: (round(x[stop]), (stop[1] + 0.5) * _PITCH[1]) for stop in stops}


def _node(id: str, place: tuple[float, float], anchor: str, result: Result) -> dict[str, Any]:
    standing = grounds.of_result(result).standing
    return {
        "anchor": anchor,
        "place": place,
        "lines": textwrap.wrap(id, 20, max_lines=2, placeholder="…"),
        "standing": standing,
        "fill": _FILLS.get(standing, "#f3f3f5") if result.as_expected else "#fdeceb",
        "in_paper": result.about["origin"]["source"] in ("paper", "confirmed"),
    }
