"""The `margincheck` command. Each subcommand is imported only when it runs."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from margincheck.checks.cli.arguments import parser
from margincheck.checks.cli.status import Exit
from margincheck.theory.errors import InvalidInput, Undecided


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = parser().parse_args(arguments)
        module, function = options.run.split(":")
        status = getattr(import_module(f"margincheck.checks.cli.{module}"), function)(options)
        sys.stdout.flush()
    except InvalidInput as error:
        return _stop(f"error: {error}", Exit.BAD_INPUT)
    except Undecided as error:
        return _stop(f"undecided: {error}", Exit.INCONCLUSIVE)
    except KeyboardInterrupt:
        return _stop("interrupted", Exit.INCONCLUSIVE)
    except BrokenPipeError:
        # The reader left, as `head` does. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.INCONCLUSIVE
    except Exception:
        traceback.print_exc()
        return _stop("internal error; this is a fault in margincheck", Exit.INTERNAL_ERROR)
    return int(status)


def _stop(message: str, status: Exit) -> int:
    from margincheck.checks.render.terminal import say

    say(f"margincheck: {message}", to_stderr=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
