"""Audits a goal's conditions on unknowns.

On each case, every unknown gets the value of the formula that it stands for. Each part of the goal
must then have the value, the truth or the lack of either that its encoding gives it. All that the
solvers are told besides must hold.
"""

from collections.abc import Sequence

from flint import arb

from margincheck.checks.formula.tree import Node, shape_of
from margincheck.checks.kernel.audit import script
from margincheck.checks.kernel.audit.case import Case, Missing
from margincheck.checks.kernel.audit.comparing import BITS, described, differ, shown
from margincheck.checks.kernel.audit.failure import AuditFailed
from margincheck.checks.kernel.audit.true_values import Known, TrueValues
from margincheck.checks.kernel.encoding.conditions import Condition, every, negation, some
from margincheck.checks.kernel.encoding.numbers import Truth
from margincheck.checks.kernel.encoding.problem import Instance, Problem, parts_of
from margincheck.checks.kernel.encoding.terms import Term
from margincheck.theory.arithmetic import algebraic

_SCRIPTS = 3  # cases on which the solvers' own text is audited too


def audit_encoding(problem: Problem, chosen: Sequence[Instance], cases: Sequence[Case]) -> None:
    """`chosen` has the instances of facts that the solvers were given."""
    chains, forms = problem.encoding.shared.chains, problem.encoding.arrays.forms
    arrays = [(x, own, chains.formula(form, shape_of(x))) for x, (own, form) in forms.items()]
    for number, case in enumerate(cases):
        with algebraic.at_precision(BITS):
            audit = _OnOneCase(problem, case)
            for array in arrays:
                audit.of_array(*array)
            audit.of_parts()
            audit.of_what_is_assumed(chosen)
            if 0 < number <= _SCRIPTS or len(cases) == 1:
                audit.of_the_script(chosen)


class _OnOneCase:
    def __init__(self, problem: Problem, case: Case) -> None:
        self._problem, self._case = problem, case
        self._values = TrueValues(problem.unknowns, case)

    def of_parts(self) -> None:
        encoding = self._problem.encoding
        for node, alternatives in encoding.values.items():
            self._of_number(node, alternatives)
        for node, truth in encoding.truths.items():
            self._of_condition(node, truth)
        self._of_the_whole()

    def of_what_is_assumed(self, chosen: Sequence[Instance]) -> None:
        unknowns, values = self._problem.unknowns, self._values
        scalings = {each.condition for each in self._problem.scalings}
        for condition in unknowns.definitions:
            if condition not in scalings and values.is_met(condition) is False:
                self._fail(f"the solvers are told {self._problem.assertion(condition)[:200]}")
        for place, unknown in enumerate(unknowns.all):
            value = values.at(place)
            if unknown.is_whole and value is not None and not arb(value).contains_integer():
                self._fail(f"{unknown.name} is taken for a whole number")
        for instance in chosen:
            if values.is_met(instance.condition) is False:
                self._fail(f"an instance of {instance.fact} is assumed")

    def of_the_script(self, chosen: Sequence[Instance]) -> None:
        """Writes the solvers' text for what is so on this case, in the place of a failure.

        The unknowns' true values must then meet each line of that text.
        """
        problem, is_met = self._problem, self._values.is_met
        actual: list[Condition] = []
        for holds, fails in map(problem.encoding.truth, problem.goal.formulas):
            actual += (x for x in (holds, fails, negation(some(holds, fails))) if is_met(x))
        parts = [each for each in parts_of(every(*actual)) if is_met(each) is not False]
        if not parts:
            self._fail("a condition is split into parts that are taken to cover it")
        text = problem.text(parts[0], chosen, relaxed=self._case.seed % 2 == 0)
        if line := script.first_broken(text, self._scaled_values()):
            self._fail(f"the solvers' text has {line[:200]}")

    def _scaled_values(self) -> dict[str, Known]:
        """The values by their names, moved to where the problem takes some of them to be 1."""
        unknowns = self._problem.unknowns.all
        values = [self._values.at(place) for place in range(len(unknowns))]
        for place, weights, _ in self._problem.scalings:
            if (size := values[place]) is None:
                return dict.fromkeys(each.name for each in unknowns)
            degree = abs(weights[place])
            factor = size if degree == 1 or size == 1 else arb(size).root(degree)
            factor = factor if weights[place] < 0 else 1 / factor
            pairs = zip(values, weights, strict=True)
            values = [x * factor**weight if x is not None and weight else x for x, weight in pairs]
        return {unknown.name: value for unknown, value in zip(unknowns, values, strict=True)}

    def of_array(self, node: Node, has_value: Condition, formula: Node) -> None:
        if (found := self._case.find(node)) is Missing.UNDECIDED:
            return
        is_met = self._values.is_met(has_value)
        if is_met is not None:
            encoded = self._case.find(formula) if is_met else Missing.NO_VALUE
            if differ(found, encoded) or (is_met and found is Missing.NO_VALUE):
                self._disagree(node, described(encoded))

    def _of_number(
        self, node: Node, alternatives: Sequence[tuple[Condition, Term | float]]
    ) -> None:
        if (found := self._case.find(node)) is Missing.UNDECIDED:
            return
        answers = [self._values.is_met(condition) for condition, _ in alternatives]
        if found is not Missing.NO_VALUE and all(each is False for each in answers):
            self._disagree(node, "has no value")
        for is_met, (_, value) in zip(answers, alternatives, strict=True):
            if is_met:
                encoded = self._values.of_term(value) if isinstance(value, Term) else value
                is_finite = isinstance(value, Term)
                # Even a term of undecided value is a finite number.
                lacks_one = is_finite and isinstance(found, float | Missing)
                if lacks_one or differ(found, encoded):
                    self._disagree(node, "is a finite number" if lacks_one else described(encoded))

    def _of_condition(self, node: Node, truth: Truth) -> None:
        if (found := self._case.find(node)) is Missing.UNDECIDED:
            return
        for answer, condition in ((True, truth.holds), (False, truth.fails)):
            is_met = self._values.is_met(condition)
            if is_met is not None and is_met != (found is answer):
                word = "hold" if answer else "fail"
                self._disagree(node, f"{word}s" if is_met else f"does not {word}")

    def _of_the_whole(self) -> None:
        problem = self._problem
        *premises, conclusion = map(self._case.find, problem.goal.formulas)
        if all(each is True for each in premises):
            if self._values.is_met(problem.premises.holds) is False:
                self._fail("the premises are taken not to hold")
            if conclusion is False and self._values.is_met(problem.fails) is False:
                self._fail("the goal is taken not to fail")

    def _disagree(self, node: Node, encoded: str) -> None:
        found = described(self._case.find(node))
        raise AuditFailed(f"{shown(node)} {found} {self._case}, but its encoding {encoded}")

    def _fail(self, what: str) -> None:
        raise AuditFailed(f"{what}, which is wrong {self._case}")
