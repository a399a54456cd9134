"""The chance that a run rejects a true claim, and how its claims share that."""

RUN_FALSE_ALARM = 1e-3
# The level does not depend on which claims are run, so long as there are no more than this.
LEAST_SHARES = 32


def false_alarm_of_each(statistical_claims: int) -> float:
    return RUN_FALSE_ALARM / max(statistical_claims, LEAST_SHARES)
