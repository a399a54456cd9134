"""What a failed audit raises."""

from margincheck.theory.errors import Undecided


class AuditFailed(Exception):
    """The kernel and the exact evaluator disagree on a case. It is a fault in margincheck."""

    def __str__(self) -> str:
        return f"a proof failed its audit, so it is no proof: {self.args[0]}"


class LemmaFails(Undecided):
    """A proof uses a lemma where that is false, through no fault of the kernel's."""
