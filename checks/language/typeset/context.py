"""Hypotheses as declarations and premises, and formulas read under those."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace

from lark import ParseTree

from margincheck.checks.formula import printing
from margincheck.checks.formula.scope import FunctionVariable, Scope
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tex.translation import UnknownName
from margincheck.checks.formula.tree import Node, Variable
from margincheck.checks.language.declarations import Declarations
from margincheck.checks.language.kind_names import bound_kind
from margincheck.checks.language.statements import require_gradients
from margincheck.checks.language.typeset import kinds
from margincheck.checks.language.typeset.cutting import cut, symbol, tokens_of
from margincheck.checks.language.typeset.descriptions import (
    INDICES,
    Description,
    Gathered,
    as_premise,
)
from margincheck.checks.language.typeset.model import (
    NATURAL,
    WHOLE,
    Binding,
    Hypothesis,
    Relation,
    Subject,
    Trait,
    Undeclared,
    introduced_by,
)
from margincheck.checks.language.typeset.sets import BOUNDED, NOT_OF_NUMBERS
from margincheck.checks.language.typeset.variables import SAYS_NOTHING_MORE, Variables
from margincheck.theory.errors import InvalidInput

# What is said of a name with a formula, and need not be supposed.
_OF_ANY_FORMULA = (BOUNDED, NOT_OF_NUMBERS, "differentiable", "continuous", "constant")

# The kinds that a name may have inside a premise's "for all".
_PLAIN_KINDS = {"real", "whole", "positive", "nonnegative", "psd", "pd", "symmetric", "weights"}


class Context:
    """All that some hypotheses suppose.

    `unread` has each one that could not be read, with the reason. Leaving a premise out only makes
    a statement stronger, so a pass still stands, and a counterexample does not.
    """

    def __init__(
        self,
        hypotheses: Sequence[Hypothesis],
        hints: str = "",
        supplied: Mapping[str, Sequence[str]] | None = None,
        earlier: Declarations | None = None,
        *,
        is_wide: bool = False,
    ) -> None:
        gathered = Gathered(hypotheses)
        relations = " ".join(str(each.relation) for each in hypotheses if each.relation)
        self.variables = Variables(
            gathered.described,
            f"{hints} {relations}",
            earlier or Declarations(None),
            is_wide=is_wide,
        )
        self.variables.declare_all(supplied or {})
        own = {name for names in (supplied or {}).values() for name in names}
        self.unread = [x.unread for x in gathered.unread if not (x.names and x.names <= own)]
        self._premises: list[str] = []
        for description in list(self.variables.described.values()):
            if description.name in self.variables.failures:
                self.unread.append(self.variables.failures[description.name])
            elif description.name in self.variables.scope.names:
                self._add_traits(description)
        for hypothesis in gathered.conditions:
            self._add_condition(as_premise(hypothesis))
        self._premises = list(map(self._of_one_draw, self._premises))

    @property
    def premises(self) -> list[str]:
        return list(dict.fromkeys([*self.variables.premises, *self._premises]))

    def condition(
        self, tex: str, under: Sequence[Hypothesis] = (), *, is_sure: bool, may_guess: bool
    ) -> str:
        """The formula in the language, for all values of the names that `under` brings in.

        If it `is_sure`, one that reads random names is said to hold with probability 1.
        """
        under = list(under)
        while True:
            try:
                return self._quantified(tex, under, is_sure=is_sure)
            except UnknownName as error:
                if error.name in INDICES and self._length_for(error.name, tex):
                    if error.name not in introduced_by(under):
                        under.append(Hypothesis((Subject(error.name, error.name),)))
                        continue
                elif may_guess and self.variables.guess(error):
                    continue
                raise Undeclared(self.variables.reason_for(error)) from None

    def value(self, tex: str) -> str:
        try:
            return self.variables.text(tex)
        except UnknownName as error:
            raise Undeclared(self.variables.reason_for(error)) from None

    def require_readable(self, text: str) -> None:
        """Refuses a gradient or a random name that the language would refuse here.

        Any other fault shows when the claim is made, so a long proof is not read twice.
        """
        if not (self._has_draws or "grad(" in text):
            return
        node = self.variables.node(text)
        if node.unbound:
            raise InvalidInput(f"{printing.text(node.unbound[0])} is random, and is in no P or E")
        if "grad(" in text:
            require_gradients([node, *map(self.variables.node, self.premises)])

    @contextmanager
    def apart(self) -> Iterator[None]:
        """The guesses that are made meanwhile are forgotten afterwards."""
        variables = self.variables
        guesses, spellings = list(variables.guesses), deepcopy(variables.spellings)
        try:
            yield
        finally:
            variables.guesses, variables.spellings = guesses, spellings

    def _of_one_draw(self, premise: str) -> str:
        """What holds of each of several draws from one law is said of a single one.

        The search can then build laws that meet it.
        """
        if not (found := re.fullmatch(r"all\((.*) for (\w+) in 1\.\.(\w+)\)", premise)):
            return premise
        body, index, length = found.groups()
        for name in self.variables.described:
            if f"{name} ~ {name}_law({length})" not in self.variables.let:
                continue
            said = re.sub(rf"\b{name}\[{index}\]", f"{name}_any", body)
            if not re.search(rf"\b({name}|{index})\b", said) and said != body:
                if f"{name}_any" not in self.variables.scope.names:
                    self.variables.add(f"{name}_any ~ {name}_law")
                return said
        return premise

    def _add_condition(self, hypothesis: Hypothesis) -> None:
        assert hypothesis.relation
        relation = hypothesis.relation
        name = hypothesis.subjects[0].name if hypothesis.subjects else ""
        is_its_bound = name in self.variables.described and (
            relation in self.variables.described[name].bounds
        )
        if is_its_bound and kinds.is_implied(relation, self.variables.kind_of.get(name, "")):
            return
        try:
            text = self.condition(str(relation), hypothesis.under, is_sure=True, may_guess=True)
            self._add_premise(text)
        except InvalidInput as error:
            self.unread.append(f"${relation}$: {error}")

    def _add_traits(self, own: Description) -> None:
        """Says in premises all of a description that its declaration does not."""
        covered = SAYS_NOTHING_MORE | self.variables.covered.get(own.name, set())
        for traits, is_of_each in ((own.traits, False), (own.of_each, True)):
            for trait in traits:
                self.variables.guesses += filter(None, [trait.guess])
                try:
                    self._add_trait(own, trait, covered, is_of_each=is_of_each)
                except InvalidInput as error:
                    self.unread.append(f"what is said of {own.name}: {error}")

    def _add_trait(
        self, own: Description, trait: Trait, covered: set[str], *, is_of_each: bool
    ) -> None:
        axes = self.variables.axes.get(own.name, [])
        if trait.law and own.formula:
            raise InvalidInput("it has both a formula and a law")
        if is_of_each and not axes and (trait.premise or set(trait.kinds) - covered):
            raise InvalidInput("it has no entries")
        is_a_function = isinstance(self.variables.scope.names[own.name], FunctionVariable)
        is_a_function |= bool(own.formula and own.formula.head != own.name)
        forms = {} if is_a_function else kinds.AS_PREMISES[min(len(axes) - is_of_each, 2)]
        templates = list(filter(None, [trait.premise]))
        for kind in (each for each in trait.kinds if each not in covered):
            if kind in forms:
                templates.append(forms[kind])
            elif not (own.formula and kind in _OF_ANY_FORMULA):
                raise InvalidInput(f"the language cannot say that it is {kind}")
        slots = [self._slot(tex) for tex in trait.slots]
        for template in templates:
            if not is_of_each:
                self._add_premise(self._surely(template.format(*slots, x=own.name)))
                continue
            index = next(each for each in (*INDICES, "place") if each not in self._names)
            scope = self._with(self.variables.scope, index, "natural")
            text = self._surely(template.format(*slots, x=f"{own.name}[{index}]"), scope)
            self._add_premise(f"all({text} for {index} in 1..{axes[0]})")

    @property
    def _names(self) -> set[str]:
        return {*self.variables.scope.names, *self.variables.described}

    def _slot(self, tex: str) -> str:
        name = symbol(tex)
        if name and name in self.variables.scope.names:
            return name
        text = self.value(tex)
        return f"({text})" if " " in text else text

    @property
    def _has_draws(self) -> bool:
        return any("~" in line for line in self.variables.let)

    def _surely(self, text: str, scope: Scope | None = None) -> str:
        is_random = self._has_draws and self.variables.node(text, scope).is_random
        return f"P({text}) == 1" if is_random else text

    def _add_premise(self, text: str) -> None:
        if not self.variables.node(text).is_condition:
            raise InvalidInput("it is no condition")
        self._premises.append(text)

    def _quantified(self, tex: str, under: Sequence[Hypothesis], *, is_sure: bool) -> str:
        variables = self.variables
        if not under:
            text = variables.text(tex)
            return self._surely(text) if is_sure else text
        local = Gathered(under)
        if local.unread or any(each.formula for each in local.described.values()):
            raise InvalidInput("the values that it is for cannot be read")
        bound = introduced_by(under) | (local.described.keys() - self._names)
        scope, clauses = variables.scope, []
        conditions = [each.relation for each in local.conditions if each.relation]
        for own in (each for each in local.described.values() if each.name in bound):
            values, kind = self._values_of(own, tex, scope)
            scope = self._with(scope, own.name, kind)
            clauses.append(f"for {own.name} in {values}")
            if values == kind:
                conditions = [
                    x for x in conditions if x not in own.bounds or not kinds.is_implied(x, kind)
                ]
            else:
                conditions = [x for x in conditions if x not in _ends_of(own).values()]
            for trait in own.traits:
                if trait.premise or trait.law or set(trait.kinds) - _PLAIN_KINDS:
                    raise InvalidInput(f"the values of {own.name} cannot be read")
                if "nonnegative" in trait.kinds and kind in ("real", "integer"):
                    clauses.append(f"if {own.name} >= 0")
        filters = [f"if {variables.text(str(each), scope)}" for each in conditions]
        text = variables.text(tex, scope)
        text = self._surely(text, scope) if is_sure else text
        return f"all({' '.join([text, *clauses, *filters])})"

    def _values_of(self, own: Description, tex: str, scope: Scope) -> tuple[str, str]:
        """What stands after `in` for a bound name, and its kind."""
        length, ends = self._length_for(own.name, tex), _ends_of(own)
        if length:
            own = replace(own, traits=[*own.traits, NATURAL if not own.bounds else WHOLE])
        choice, _ = self.variables.choice_for(replace(own, binding=Binding.ANY))
        if choice.guess and not self.variables.is_an_argument(own.name, tex):
            self.variables.guesses.append(choice.guess)
        if choice.convention:
            self.variables.guesses.append(choice.convention)
        if choice.kind not in ("natural", "integer"):
            return choice.kind, choice.kind
        first = self.variables.text(ends[r"\ge"].right, scope) if r"\ge" in ends else "1"
        last = self.variables.text(ends[r"\le"].right, scope) if r"\le" in ends else length
        if not last or (choice.kind == "integer" and r"\ge" not in ends and not length):
            return choice.kind, choice.kind
        return f"{first}..{last}", "natural"

    def _length_for(self, index: str, tex: str) -> str | None:
        """The length of the axis that the formula reads at this index, if there is one."""
        for array, subscript in _subscripts(tex):
            places = cut(subscript, {","}).pieces
            letters = [symbol(each.text) for each in tokens_of(subscript)]
            positions = list(map(symbol, places)) if places[1:] else letters
            axes = self.variables.axes.get(array, [])
            if index in positions and all(positions) and positions.index(index) < len(axes):
                return axes[positions.index(index)]
        return None

    def _with(self, scope: Scope, name: str, kind: str) -> Scope:
        """A copy of the scope, in which the name is of that kind."""

        def size(tree: ParseTree, source: Source, *, is_side: bool) -> Node:
            return self.variables.node(source.of(tree), scope)

        source = Source(kind)
        names = {**scope.names, name: Variable(name, bound_kind(source.tree, source, size).shape)}
        return replace(scope, names=names, own_names={*scope.own_names, name}, size_names=[])


def _ends_of(own: Description) -> dict[str, Relation]:
    return {each.sign: each for each in own.bounds if each.sign in (r"\ge", r"\le")}


def _subscripts(tex: str) -> list[tuple[str, str]]:
    """Each letter that has a subscript, with that subscript."""
    found, listed = [], tokens_of(tex)
    for place, token in enumerate(listed[1:-1], 1):
        if token.text != "_":
            continue
        letter = next((x for x in listed[place - 1 :: -1] if x.text != "}"), token)
        first = listed[place + 1]
        closing = next((x for x in listed[place + 1 :] if x.text == "}"), first)
        subscript = tex[first.end : closing.start] if first.text == "{" else first.text
        found.append((symbol(letter.text) or "", subscript))
    return found
