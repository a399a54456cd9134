"""Whether any case can meet a goal. Z3 searches, and cvc5 or a certificate confirms that none can.

Z3 starts with no facts, and gets only those that its models break. That keeps each problem small.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from margincheck.checks.kernel.certificates import Certificate
from margincheck.checks.kernel.encoding.conditions import Condition
from margincheck.checks.kernel.encoding.problem import Instance, Problem, parts_of
from margincheck.checks.kernel.solvers import Reply, Solvers
from margincheck.checks.proving.certifying.products import by_products

_FACTS_AT_A_TIME = 2
# The finder asks again what the search for a counterexample asked. Where Z3's quick ways had no
# answer then, they are not tried again.
_UNANSWERED: dict[tuple[str, bool, int], Reply] = {}
_MOST_UNANSWERED = 200


@dataclass(frozen=True)
class Answer:
    """Z3's last reply, with the instances of facts that it had been given."""

    goal: Condition
    reply: Reply
    chosen: Sequence[Instance]
    relaxed: bool

    @property
    def is_impossible(self) -> bool:
        return self.reply.answer == "unsat"

    @property
    def model(self) -> list[Fraction] | None:
        """A value for each unknown. It meets the facts, which does not yet make it a case."""
        has_model = self.reply.answer == "sat" and not self.relaxed
        return list(self.reply.values) if has_model else None


class Prover:
    def __init__(self, problem: Problem, deadline: float = math.inf) -> None:
        self.problem, self.solvers = problem, Solvers(deadline)
        self._assertions = {each: problem.assertion(each.condition) for each in problem.instances}

    def search(self, goal: Condition, *, is_quick: bool = False) -> list[Answer]:
        """An answer for each way to meet the goal, up to the first that is not impossible.

        Each is tried over the reals, where the solvers are complete, and then with whole numbers.
        """
        answers, ways = [], 2 if is_quick else None
        for part in parts_of(goal):
            answer = self._solved(part, self.problem.instances, relaxed=True, ways=ways)
            # With no whole numbers, a second try would only repeat the work that just ran out.
            has_wholes = any(unknown.is_whole for unknown in self.problem.unknowns.all)
            is_final = answer.is_impossible or not (has_wholes or answer.reply.answer == "sat")
            answers.append(answer if is_final else self.example(part, answer.chosen, ways))
            if answers[-1].model:
                break
        return answers

    def example(
        self, goal: Condition, start: Sequence[Instance], ways: int | None = None
    ) -> Answer:
        return self._solved(goal, self.problem.instances, start, relaxed=False, ways=ways)

    def closed(self, answers: Sequence[Answer]) -> list[dict[str, object]] | None:
        """How each part of a goal is ruled out, as a proof's tree has it, if each is.

        A certificate is looked for where Z3 has no answer, or cvc5 does not confirm it.
        """
        if all(answer.is_impossible for answer in answers):
            answers = self._with_fewest_facts(list(map(self._with_fewest_instances, answers)))
        parts = []
        for answer in answers:
            places = list(map(self.problem.instances.index, answer.chosen))
            if answer.reply.answer == "sat" or (way := self._confirmation(answer)) is None:
                return None
            parts.append({"relaxed": answer.relaxed, "instances": places, **way})
        return parts

    def closed_by_products(self) -> list[dict[str, object]] | None:
        """The same, with no solver, if the conditions only have to be added up."""
        parts: list[dict[str, object]] = []
        for part in parts_of(self.problem.fails):
            if (found := self._by_products(self.problem.conditions(part, ()))) is None:
                return None
            parts.append({"relaxed": True, "instances": [], "certificate": found})
        return parts

    def _by_products(self, conditions: Sequence[Condition]) -> Certificate | None:
        if False in conditions:
            return {"squares": [], "multiples": []}
        known = enumerate(self.problem.unknowns.all)
        return by_products(
            conditions, [place for place, each in known if not each.is_atom], self.solvers
        )

    def _confirmation(self, answer: Answer) -> dict[str, object] | None:
        """What confirms that the goal is impossible, or None if nothing does.

        That is a certificate, or an empty dictionary where cvc5 agrees with Z3.
        """
        text = self.problem.text(answer.goal, answer.chosen, relaxed=answer.relaxed)

        def agrees(ways: int | None) -> bool:
            return answer.is_impossible and self.solvers.cvc5(text, ways).answer == "unsat"

        # On a few numbers a certificate is quicker than cvc5's slow ways.
        if agrees(None if self.problem.array else 2 if self.problem.has_atoms else 1):
            return {}
        from margincheck.checks.proving.certifying.splitting import Certifier

        conditions = self.problem.conditions(answer.goal, answer.chosen)
        if self.problem.has_atoms and (found := self._by_products(conditions)):
            return {"certificate": found}
        effort = 1 if self.problem.array or self.problem.has_atoms else 3
        if found := Certifier(conditions, effort, self.solvers.deadline).certificate():
            return {"certificate": found}
        return {} if agrees(None) else None

    def _solved(
        self,
        goal: Condition,
        allowed: Sequence[Instance],
        start: Sequence[Instance] = (),
        *,
        relaxed: bool,
        ways: int | None = None,
    ) -> Answer:
        chosen = list(start)
        while True:
            others = [each for each in allowed if each not in chosen]
            text = self.problem.text(goal, chosen, relaxed=relaxed)
            names = [] if relaxed else [unknown.name for unknown in self.problem.unknowns.all]
            assertions = [self._assertions[each] for each in others]
            reply = self._z3(text, relaxed, assertions, names, ways)
            if not reply.broken:
                return Answer(goal, reply, chosen, relaxed)
            chosen += [others[position] for position in reply.broken[:_FACTS_AT_A_TIME]]

    def _z3(
        self, text: str, relaxed: bool, others: list[str], names: list[str], ways: int | None
    ) -> Reply:
        if ways is None:
            reply = self.solvers.z3(text, relaxed, others, names)
            _UNANSWERED.clear()  # the quick ways will now be given this answer
            return reply
        if (text, relaxed, ways) in _UNANSWERED:
            return _UNANSWERED[text, relaxed, ways]
        reply = self.solvers.z3(text, relaxed, others, names, ways)
        if reply.answer not in ("sat", "unsat") and not self.solvers.stopped_by:
            if len(_UNANSWERED) >= _MOST_UNANSWERED:
                _UNANSWERED.clear()
            _UNANSWERED[text, relaxed, ways] = reply
        return reply

    def _with_fewest_instances(self, answer: Answer) -> Answer:
        for spare in reversed(answer.chosen):
            rest = [each for each in answer.chosen if each != spare]
            smaller = self._solved(answer.goal, rest, rest, relaxed=answer.relaxed, ways=1)
            answer = smaller if smaller.is_impossible else answer
        return answer

    def _with_fewest_facts(self, answers: list[Answer]) -> list[Answer]:
        """Drops each fact for which further instances of the others can stand in."""
        for spare in _facts_of(answers):
            kept = set(_facts_of(answers)) - {spare}
            allowed, changed = [each for each in self.problem.instances if each.fact in kept], []
            for answer in answers:
                rest = [each for each in answer.chosen if each in allowed]
                if rest != answer.chosen:
                    answer = self._solved(
                        answer.goal, allowed, rest, relaxed=answer.relaxed, ways=1
                    )
                if not answer.is_impossible:
                    break
                changed.append(answer)
            else:
                answers = list(map(self._with_fewest_instances, changed))
        return answers


def _facts_of(answers: Sequence[Answer]) -> list[str]:
    return sorted({each.fact for answer in answers for each in answer.chosen})
