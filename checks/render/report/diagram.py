"""Which result rests on which, in layers from the foundations down to the main result."""

import textwrap
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from statistics import fmean
from typing import Any

from margincheck.checks.model.result import Verdict
from margincheck.checks.render.report.content import numbered
from margincheck.checks.render.report.document import Entry

_BOX, _PITCH = (108, 44), (118, 78)
_SWEEPS = 6


def of(entries: Sequence[Entry]) -> dict[str, Any] | None:
    """The paper's results and the user's own, with steps through any others left out."""
    by_id = {entry.result.id: (anchor, entry) for anchor, entry in numbered(entries)}
    bases = {
        id: [b for b in entry.about["rests_on"] if b in by_id] for id, (_, entry) in by_id.items()
    }
    shown = {
        id
        for id, (_, entry) in by_id.items()
        if entry.about["origin"]["source"] != "derived"
        and entry.result.expected is not Verdict.REFUTED
    }
    try:
        order = list(TopologicalSorter(bases).static_order())
    except CycleError:
        return None
    below: dict[str, set[str]] = {}
    for id in order:
        below[id] = {found for base in bases[id] for found in (base, *below[base])}
    direct = {
        id: sorted((below[id] & shown).difference(*(below[other] for other in below[id] & shown)))
        for id in order
        if id in shown
    }
    edges = [(base, id) for id, found in direct.items() for base in found]
    if not edges:
        return None
    places = _places([id for id in direct if any(id in edge for edge in edges)], edges)
    return {
        "box": _BOX,
        "width": round(max(x for x, _ in places.values()) + _PITCH[0] / 2),
        "height": round(max(y for _, y in places.values()) + _PITCH[1] / 2),
        "nodes": [_node(*by_id[id], place) for id, place in places.items()],
        "edges": [(*places[base], *places[id]) for base, id in edges],
    }


def _places(ids: list[str], edges: list[tuple[str, str]]) -> Mapping[str, tuple[float, float]]:
    depth: dict[str, int] = {}
    for id in ids:
        depth[id] = 1 + max((depth[base] for base, above in edges if above == id), default=-1)
    # A result sits just over the first that uses it, which keeps edges short.
    for id in reversed(ids):
        depth[id] = min(
            (depth[above] - 1 for base, above in edges if base == id), default=depth[id]
        )
    layers = [[id for id in ids if depth[id] == level] for level in sorted(set(depth.values()))]
    widest = max(map(len, layers))
    column = {id: float(index) for layer in layers for index, id in enumerate(layer)}
    for _ in range(_SWEEPS):
        for layer in (*reversed(layers), *layers):
            wish = {
                id: fmean(column[a if b == id else b] for a, b in edges if id in (a, b))
                for id in layer
            }
            least = 0.0
            for index, id in enumerate(sorted(layer, key=wish.__getitem__)):
                column[id] = min(max(wish[id], least), widest - len(layer) + index)
                least = column[id] + 1
    return {
        id: (round((column[id] + 0.5) * _PITCH[0]), (depth[id] + 0.5) * _PITCH[1]) for id in ids
    }


def _node(anchor: str, entry: Entry, place: tuple[float, float]) -> dict[str, Any]:
    result = entry.result
    return {
        "anchor": anchor,
        "place": place,
        "lines": textwrap.wrap(result.id, 17, max_lines=2, placeholder="…"),
        "verdict": result.verdict,
        "as_expected": result.as_expected,
        "in_paper": entry.about["origin"]["source"] == "paper",
    }
