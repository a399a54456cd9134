"""Claims: statements as data, each with its origin and the verdict expected."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

from margincheck.checks.formula import laws
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Chance,
    Comparison,
    Node,
    Order,
    definitions_in,
    number,
    variables_in,
)
from margincheck.checks.kinds import Large, Small
from margincheck.checks.model.domain import Domain, Existing
from margincheck.checks.model.origin import Origin
from margincheck.checks.model.result import Evidence, Result, Verdict
from margincheck.checks.operations.exact_numbers import FromFloat
from margincheck.checks.python.creation import Creation, maker_frame, record
from margincheck.checks.python.decimals import meant_constant
from margincheck.theory.errors import InvalidInput


class Using(NamedTuple):
    """A lemma that a proof may use, with formulas for some of its variables."""

    id: str
    values: tuple[tuple[str, Node], ...] = ()
    lemma: "Claim | None" = None  # if a program gave the claim itself, and not its id
    verdict: Result | None = None  # the lemma's own, once a run has it

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {text(value)}" for name, value in self.values)
        return f"{self.id}({values})" if values else self.id


# Each step is described, and is True if it holds for all values. The steps are taken on trust.
Steps: TypeAlias = Callable[[], Mapping[str, object]]


@dataclass(frozen=True, eq=False, repr=False)
class Statement:
    """What every claim has, whether it is deterministic or statistical.

    Parameters
    ----------
    id : str
        One line of text that names it.
    says, title : str
        What it says, in a sentence and in a few words.
    origin : str
        Where it comes from.
    expected : {"held", "proved", "refuted", "consistent"}
        The verdict that passes a gate.
    rests_on : sequence of str
        The ids of the claims that it builds on.

    Examples
    --------
    >>> from margincheck.checks import catalogue
    >>> claim = catalogue()["lower-bound"]
    >>> isinstance(claim, Statement), claim.group
    (True, 'paper')
    """

    id: str
    _: KW_ONLY
    says: str = ""
    title: str = ""
    origin: Origin = field(default_factory=Origin)
    expected: Any = Verdict.HELD
    rests_on: Sequence[str] = ()
    creation: Creation = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self._validate()
        object.__setattr__(self, "creation", record(self))

    def _validate(self) -> None:
        if not isinstance(self.id, str) or not self.id.strip() or not self.id.isprintable():
            raise InvalidInput(f"a claim's id must be one line of text, not {self.id!r}")
        choices = [verdict for verdict in Verdict if verdict is not Verdict.INCONCLUSIVE]
        if self.expected not in choices:
            raise InvalidInput(f"{self.id}: expected must be one of {', '.join(choices)}")
        object.__setattr__(self, "expected", Verdict(self.expected))
        bases = [x.id if isinstance(x, Statement) else x for x in one_or_many(self.rests_on)]
        if not all(isinstance(each, str) for each in bases):
            raise InvalidInput(f"{self.id}: rests_on takes claims or their ids")
        object.__setattr__(self, "rests_on", bases)
        if isinstance(self.origin, str):
            object.__setattr__(self, "origin", Origin(reference=self.origin))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id!r}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        again = self.creation.again
        return (again, ()) if again else super().__reduce_ex__(protocol)

    @property
    def group(self) -> str:
        """The catalogue's folder that it is in, or "own"."""
        found = re.match(r"margincheck\.checks\.claims\.(\w+)", self.creation.module)
        return found[1] if found else "own"

    @property
    def evidence(self) -> Evidence:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Claim(Statement):
    """For every case of `over` that meets each premise of `given`, `then` holds.

    Parameters
    ----------
    id : str
        One line of text that names it.
    says, title : str
        What it says, in a sentence and in a few words.
    origin : str
        Where it comes from.
    expected : {"held", "proved", "refuted", "consistent"}
        The verdict that passes a gate.
    rests_on : sequence of str
        The ids of the claims that it builds on.
    over : Domain
        The cases.
    then : SymPy relation or function
        The conclusion. A function's parameters name the domain's variables, and a plain symbol
        stands for the variable or constant with its name.
    given : sequence of the same
        The premises.
    constants : dict
        Named numbers, which `sharpen` may move.
    proof : callable, optional
        Returns descriptions of steps, each with True if it stands. They must cover the whole
        statement, and are taken on trust.
    steps : sequence of the same as `then`
        Intermediate statements, in order. Each is attacked, and then proved.
    using : sequence of Claim or str
        The lemmas that the prover may use, or their ids.
    cited : str
        Where it is taken from. A proof that uses it then assumes it, and says so.
    unread : sequence of str
        Words of its source that were not read. They may rule out a counterexample, so one is only
        a suspect case, and the verdict is then `inconclusive`.

    Examples
    --------
    >>> from margincheck.checks import check, points
    >>> print(check(Claim("wide", over=points.domain, then=points.m <= points.d)).verdict)
    refuted
    """

    over: Domain
    # These take what a program writes. Once the claim is made, they hold formulas of our own.
    then: Any
    given: Any = ()
    constants: Mapping[str, Any] = field(default_factory=dict)
    proof: Steps | None = None
    steps: Sequence[Any] = ()
    using: Sequence[Any] = ()
    cited: str = ""
    unread: Sequence[str] = ()

    def _validate(self) -> None:
        super()._validate()
        if not isinstance(self.over, Domain):
            raise InvalidInput(f"{self.id}: `over` must be a Domain, not {self.over!r:.60}")
        if not isinstance(self.cited, str):
            raise InvalidInput(f"{self.id}: `cited` must name a source, not {self.cited!r:.60}")
        unread = tuple(one_or_many(self.unread))
        if not all(isinstance(words, str) and words.strip() for words in unread):
            raise InvalidInput(f"{self.id}: `unread` takes words, not {self.unread!r:.60}")
        vars(self)["unread"] = unread
        given = self.given if isinstance(self.given, list | tuple) else [self.given]
        constants = {name: meant_constant(c, name) for name, c in self.constants.items()}
        steps = self.steps if isinstance(self.steps, list | tuple) else [self.steps]
        uses = list(map(as_using, one_or_many(self.using)))
        lemmas = {use.id: use.lemma for use in uses if use.lemma is not None}
        vars(self)["using"] = tuple(use._replace(lemma=lemmas.get(use.id)) for use in uses)
        formulas = [*steps, *given, self.then]
        if not all(isinstance(each, Node) for each in formulas):
            formulas = self._from_python(formulas, constants)
        steps, formulas = tuple(formulas[: len(steps)]), formulas[len(steps) :]
        vars(self).update(given=tuple(formulas[:-1]), then=formulas[-1], constants=constants)
        vars(self)["steps"] = steps
        if early := variables_in(*self.formulas) & self.over.chosen.keys():
            raise InvalidInput(
                f"{min(early)} is declared with `some`, so only steps and `using` may read it"
            )
        for name in self.over.existing.keys() & constants.keys():
            kind = self.over.existing[name].kind
            if not kind.admits(kind.read(constants[name], name), {}):  # type: ignore[arg-type]
                raise InvalidInput(
                    f"{name} is declared with `some`, and cannot be {constants[name]}"
                )
        if self.existing and any(isinstance(each, Order) for each in self.formulas):
            raise InvalidInput(
                "an order has a constant of its own, and cannot stand beside one that is declared"
                " with `some`; write A <= c*B for A == O(B)"
            )
        if unknown := self.variable_names - set(self.over.variables):
            raise InvalidInput(
                f"{self.id} uses {', '.join(sorted(unknown))}, but the domain {self.over.name}"
                f" has only {', '.join(self.over.variables)}"
            )

    def _from_python(
        self, parts: Sequence[object], constants: Mapping[str, Fraction]
    ) -> list[Node]:
        # These load SymPy, which a claim in text does without.
        from margincheck.checks.python.conversion import from_python
        from margincheck.checks.python.proofreading import proofread

        try:
            formulas = [
                part
                if isinstance(part, Node)
                else from_python(part, self.over.variables, constants)
                for part in parts
            ]
            proofread(maker_frame())
        except InvalidInput as error:
            raise InvalidInput(f"{self.id}: {error}") from None
        return formulas

    @property
    def premises(self) -> tuple[Node, ...]:
        return self.given

    @property
    def conclusion(self) -> Node:
        return self.then

    @property
    def formulas(self) -> tuple[Node, ...]:
        """The trees of the premises, and last that of the conclusion."""
        return *self.premises, self.conclusion

    @property
    def all_formulas(self) -> tuple[Node, ...]:
        """Those, and the trees of its steps and of the values that it gives to lemmas."""
        return *self.formulas, *self.steps, *(x for use in self.using for _, x in use.values)

    @cached_property
    def definitions(self) -> list[Definition]:
        # SymPy walks a conjunction in hash order, which differs from run to run.
        return sorted(definitions_in(*self.formulas), key=lambda definition: definition.name)

    @cached_property
    def chances(self) -> list[Chance]:
        return laws.chances_in(*self.formulas)

    @cached_property
    def size_premises(self) -> list[Node]:
        """It speaks only of the cases in which each random array that it reads has entries."""
        return [Comparison(size, ">=", number(1)) for size in laws.sizes_of_draws(*self.formulas)]

    @cached_property
    def variable_names(self) -> set[str]:
        read = {name for each in definitions_in(*self.all_formulas) for name in each.inputs}
        others = {*self.constants, *self.over.chosen, *self.over.existing}
        return (variables_in(*self.all_formulas) - others) | read

    @cached_property
    def existing(self) -> dict[str, Existing]:
        """The constants that it says exist, and that have not been given a value."""
        read = variables_in(*self.all_formulas) - self.constants.keys()
        return {name: each for name, each in self.over.existing.items() if name in read}

    @property
    def is_asymptotic(self) -> bool:
        """Whether it has an order of growth, or reads a variable that is large or small."""
        kinds = (self.over.variables[name] for name in self.variable_names)
        has_order = any(isinstance(each, Order) for each in self.formulas)
        return has_order or any(isinstance(each, Large | Small) for each in kinds)

    @property
    def evidence(self) -> Evidence:
        """What decides its cases. This turns to `float` once a function is seen to use floats."""
        if self.passes_through_floats:
            return Evidence.FLOAT
        bracketed = any(definition.bracketed for definition in self.definitions)
        return Evidence.INTERVAL if bracketed else Evidence.EXACT

    @property
    def passes_through_floats(self) -> bool:
        has_floats = any(isinstance(value, FromFloat) for value in self.constants.values())
        return has_floats or any(definition.in_floats for definition in self.definitions)


def one_or_many(given: object) -> list[Any]:
    """The items of an argument that may also be given as just one."""
    if isinstance(given, Iterable) and not isinstance(given, str | Using):
        return list(given)
    return [given]


def as_using(lemma: object) -> Using:
    if isinstance(lemma, Using):
        return lemma
    if isinstance(lemma, str):
        return Using(lemma)
    if isinstance(lemma, Claim):
        return Using(lemma.id, lemma=lemma)
    raise InvalidInput(f"`using` takes claims with a formula, or their ids, and not {lemma!r:.60}")


def variant(
    claim: Claim,
    *,
    premises: Iterable[Node] | None = None,
    conclusion: Node | None = None,
    **changes: object,
) -> Claim:
    """A changed copy for a search's own use. No gate collects it, and nothing is checked."""
    values = {each.name: getattr(claim, each.name) for each in fields(claim)} | changes
    values["creation"] = replace(claim.creation, again=None)
    if premises is not None:
        values["given"] = tuple(premises)
    if conclusion is not None:
        values["then"] = conclusion
    other = object.__new__(Claim)
    vars(other).update(values)
    return other


def without_unread(claim: Claim) -> Claim:
    """Leaves out the declared variables that it never reads, so that none hampers a search."""
    domain = claim.over.without_unread(claim.variable_names)
    return claim if domain is claim.over else variant(claim, over=domain)
