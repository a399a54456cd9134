"""`margincheck try` and `margincheck prove`: reading the statement."""

from argparse import Namespace
from collections.abc import Mapping

from margincheck.checks.language.parser import conjecture
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Verdict
from margincheck.checks.python.creation import unregistered
from margincheck.checks.running.stopping import time_limit
from margincheck.checks.running.workers import Limit
from margincheck.cli.status import Exit
from margincheck.theory.errors import InvalidInput


@unregistered()
def typed_claim(options: Namespace, constants: Mapping[str, str] | None = None) -> Claim:
    if len(options.then) > 1:
        raise InvalidInput("give --then once; join conclusions with `and`")
    return conjecture(
        "conjecture",
        over=options.over,
        let=options.let,
        given=options.given,
        then=options.then[0],
        constants=constants,
        steps=getattr(options, "step", ()),
        using=getattr(options, "using", ()),
        expected=Verdict.PROVED if options.command == "prove" else Verdict.HELD,
    )


def run(options: Namespace) -> Exit:
    limit = Limit(options.seconds, options.started)
    with time_limit(limit.left(), "reading the statement"):
        claim = typed_claim(options)
    # The search loads only now, so that a typo is answered at once.
    from margincheck.cli.commands.searching import search_and_show

    return search_and_show(claim, options, limit)
