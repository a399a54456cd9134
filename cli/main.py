"""The `margincheck` command. Little is imported until signals are in hand."""

import sys
import time
from collections.abc import Sequence
from importlib import import_module

from margincheck.checks.running import stopping
from margincheck.cli import streams
from margincheck.cli.status import Exit
from margincheck.theory.errors import InvalidInput, MargincheckError, Undecided


def main(arguments: Sequence[str] | None = None) -> int:
    with stopping.interruptible(Exit.INCONCLUSIVE, until_exit=arguments is None):
        try:
            status = _run(sys.argv[1:] if arguments is None else arguments)
            if not stopping.was_interrupted():
                return status
        except KeyboardInterrupt:
            pass
        return _stop("interrupted", Exit.INCONCLUSIVE)


def _run(arguments: Sequence[str]) -> int:
    started = time.monotonic()
    try:
        with streams.forgiving():
            from margincheck.cli.arguments import parser

            options = parser(arguments).parse_args(arguments)
            options.started = started
            module, function = options.run.split(":")
            return int(
                getattr(import_module(f"margincheck.cli.commands.{module}"), function)(options)
            )
    except Exception as error:
        # An import that is interrupted may fail in any way.
        return Exit.INCONCLUSIVE if stopping.was_interrupted() else _failed(error)


def _failed(error: Exception) -> int:
    if isinstance(error, InvalidInput):
        return _stop(f"error: {error}", Exit.BAD_INPUT)
    if isinstance(error, Undecided):
        return _stop(f"undecided: {error}", Exit.INCONCLUSIVE)
    if isinstance(error, MargincheckError):
        return _stop(str(error), Exit.INTERNAL_ERROR)
    import traceback

    with streams.forgiving():
        traceback.print_exception(error)
    return _stop("internal error; this is a fault in margincheck", Exit.INTERNAL_ERROR)


def _stop(message: str, status: Exit) -> int:
    from margincheck.cli.text.terminal import say

    with streams.forgiving():
        say(f"margincheck: {message}", to_stderr=True)
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
