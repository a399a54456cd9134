"""Whether any case can meet a goal. Z3 searches, and cvc5 must confirm that none can.

Z3 starts with no facts, and gets only those that its models break. That keeps each problem small.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from margincheck.checks.model.result import Proof
from margincheck.checks.proving import solvers
from margincheck.checks.proving.conditions import Condition, Junction, every, pieces
from margincheck.checks.proving.problem import Instance, Problem
from margincheck.checks.proving.solvers import Reply

# Each solver's ways, in the order tried, with limits in its own units of work.
_Z3_WAYS = {
    True: [("nlsat", 150_000), ("lemmas", 300_000), ("nlsat", 1_500_000)],
    False: [("lemmas", 150_000), ("nlsat", 300_000), ("lemmas", 1_000_000)],
}
_CVC5_WAYS = [("lemmas", 20_000), ("coverings", 30_000), ("lemmas", 200_000)]
_FACTS_AT_A_TIME = 2
_MOST_PARTS = 12
SEPARATOR = "(reset)\n"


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
        return list(map(Fraction, self.reply.values)) if has_model else None


class Prover:
    def __init__(self, problem: Problem, deadline: float = math.inf) -> None:
        self.problem, self._deadline = problem, deadline
        self._assertions = {each: problem.assertion(each.condition) for each in problem.instances}
        self.was_stopped = False

    def search(self, goal: Condition) -> list[Answer]:
        """An answer for each way to meet the goal, up to the first that is not impossible.

        Each is tried over the reals, where the solvers are complete, and then with whole numbers.
        """
        answers = []
        for part in parts_of(goal):
            answer = self._solved(part, self.problem.instances, relaxed=True)
            answers.append(answer if answer.is_impossible else self.example(part, answer.chosen))
            if answers[-1].model:
                break
        return answers

    def example(
        self, goal: Condition, start: Sequence[Instance], ways: int | None = None
    ) -> Answer:
        return self._solved(goal, self.problem.instances, start, relaxed=False, ways=ways)

    def proof(self, answers: Sequence[Answer]) -> Proof | None:
        """From Z3's answers that each part of a goal is impossible. None unless cvc5 agrees."""
        answers = self._with_fewest_facts(list(map(self._with_fewest_instances, answers)))
        texts = [self.problem.text(a.goal, a.chosen, relaxed=a.relaxed) for a in answers]
        if not all(versions := list(map(self._by_cvc5, texts))):
            return None
        steps = [(a.relaxed, tuple(map(self.problem.instances.index, a.chosen))) for a in answers]
        solved_by = {"z3": answers[0].reply.version, "cvc5": versions[0]}
        return Proof(tuple(_facts_of(answers)), solved_by, SEPARATOR.join(texts), tuple(steps))

    def confirms(self, text: str, *, relaxed: bool) -> bool:
        """Whether both solvers find that it has no solution."""
        return self._by_z3(text, relaxed).answer == "unsat" and bool(self._by_cvc5(text))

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
            reply = self._by_z3(text, relaxed, [self._assertions[each] for each in others], ways)
            if not reply.broken:
                return Answer(goal, reply, chosen, relaxed)
            chosen += [others[position] for position in reply.broken[:_FACTS_AT_A_TIME]]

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

    def _by_z3(
        self, text: str, relaxed: bool, others: Sequence[str] = (), ways: int | None = None
    ) -> Reply:
        names = [unknown.name for unknown in self.problem.unknowns.all] * (not relaxed)
        for way, work in _Z3_WAYS[relaxed][:ways]:
            reply = solvers.ask("z3", way, text, work, self._deadline, others, names)
            self.was_stopped |= reply.answer == "stopped"
            if reply.answer != "unknown":
                break
        return reply

    def _by_cvc5(self, text: str) -> str:
        """Its version, if it finds no values."""
        for way, work in _CVC5_WAYS:
            reply = solvers.ask("cvc5", way, text, work, self._deadline)
            self.was_stopped |= reply.answer == "stopped"
            if reply.answer in ("sat", "unsat"):
                break
        return reply.version if reply.answer == "unsat" else ""


def parts_of(goal: Condition) -> list[Condition]:
    """Splits the goal's last `or`: the ways in which a conclusion can fail are easier apart."""
    *common, last = pieces(goal)
    is_split = isinstance(last, Junction) and len(last.parts) <= _MOST_PARTS
    return [every(*common, part) for part in pieces(last, "or")] if is_split else [goal]


def _facts_of(answers: Sequence[Answer]) -> list[str]:
    return sorted({each.fact for answer in answers for each in answer.chosen})
