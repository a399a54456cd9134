"""A proof tree in a few lines that a person can read."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from margincheck.checks.kernel.rules.written_steps import Tree

_LONGEST = 90  # characters of a formula
_LONGEST_RUN = 4  # of steps of one kind that have a line each
_BY_ORDERS = "the orders of magnitude of its parts, which is linear arithmetic"
_TEXTS = {
    "tangent": "the tangent log w ≤ w − 1, at w = {at}",
    "rises": "the sign of its derivative: {function} rises as {index} goes from {low} to {high}",
    "every_vector": "{matrix} is semidefinite, by its value on any vector {index}",
    "every_index": "at any {index} from {first} to {last}: {statement}",
    "induction": "induction on {index} from {first} to {last}: {statement}",
    "meaning": "the definition of {word}",
    "attained": "{extreme} is met at some index {index}",
    "equal": "{right} in the place of {left}",
    "logarithms": "{left} and {right} are in the order of their logarithms",
    "next_term": "the rule of the sequence, for {term}",
    "at_value": "{extreme}, at {at}",
    "every_value": "at any value {index}: {extreme}",
    "any_positive": "for any positive {index}, and so for {at}: {statement}",
    "same_law": "{draw} has the law of {other}, in {mean}",
    "exchange": "the mean of a sum is the sum of the means, in {mean}",
    "independent": "independence of the terms, in {mean}",
    "two_outcomes": "the two outcomes of {draw}, in {mean}",
}


def lines_of(tree: Tree, depth: int = 0) -> list[str]:
    """A line for each step that says something, with the proofs of its own goals under it."""
    found, indent = [], "  " * depth
    for name, run in groupby(tree["steps"], _kind_of):
        if len(steps := list(run)) > _LONGEST_RUN and name:
            found.append(f"{indent}{name}, {len(steps)} times")
            continue
        for step in steps:
            if line := _line(step["rule"], step["with"]):
                found.append(indent + line)
            for proof in step["proofs"]:
                found += lines_of(proof, depth + 1 if line else depth)
    if tree.get("by_orders") and not depth:
        found.append(_BY_ORDERS)
    for part in (each for each in tree["parts"] if "certificate" in each):
        counts = [len(each["squares"]) for each in _sums(part["certificate"])]
        roots = (x["root"] for each in _sums(part["certificate"]) for x in each["squares"])
        if (
            counts[0] > 2
            and "each" not in part["certificate"]
            and not any(places for root in roots for places, _ in root)
        ):
            found.append(f"{indent}a sum of {sum(counts)} inequalities, each with its multiplier")
        elif sum(counts) > 2:
            line = f"a sum of {sum(counts)} squares, with signs from the premises"
            if len(counts) > 1:
                line += f", over {len(counts)} cases"
            found.append(indent + line)
    return found if depth else list(dict.fromkeys(found))


def _kind_of(step: Tree) -> str:
    """What a long run of such steps is called. It is empty if each is to have its own line."""
    if step["rule"] == "square" and list(step["with"]) == ["left"]:
        return "the square of a combination of the arrays"
    return str(step["with"].get("lemma", ""))


def steps_in(tree: Tree) -> Iterator[Mapping[str, Any]]:
    for step in tree["steps"]:
        yield step
        yield from (inner for proof in step["proofs"] for inner in steps_in(proof))


def reasons_by_orders(tree: Tree) -> bool:
    """Whether some part of it is closed by orders of magnitude, and so holds only far out."""
    inner = (proof for step in steps_in(tree) for proof in step["proofs"])
    return any(each.get("by_orders") for each in (tree, *inner))


def _line(rule: str, typed: Mapping[str, Any]) -> str:
    if rule == "fact":
        values = ", ".join(
            f"{name} = {_short(x)}" for name, x in typed["values"].items() if x != name
        )
        return f"{typed['lemma']}, at {values}" if values else str(typed["lemma"])
    if rule == "have" and (
        found := re.fullmatch(r"abs\(.*\) <= \(?([\d/]+)\)?\*.*", typed["statement"])
    ):
        return f"with the constant {found[1]}: {_short(typed['statement'])}"
    texts = {key: _short(text) for key, text in typed.items() if isinstance(text, str)}
    over = "the sum over {index} from {first} to {last}" if "index" in texts else "the mean"
    weights = " and ".join(texts[key] for key in ("weight", "second_weight") if key in texts)
    pair = "Cauchy–Schwarz for {left} and {right}" if "right" in texts else "the square of {left}"
    forms = {
        "square": pair,
        "multiplied": "the equation times {before}"
        if "before" in texts
        else "the equation times {after}",
        "cauchy_schwarz": f"{pair}, in {over}",
        "termwise": f"term by term, in {over}: {{term}} {'>' if typed.get('strictly') else '≥'} 0",
    }
    line = (_TEXTS | forms).get(rule, "").format(**texts)
    return f"{line}, weighted by {weights}" if weights else line


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def _sums(certificate: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    if "squares" in certificate:
        yield certificate
    yield from (found for each in certificate.get("each", ()) for found in _sums(each))
