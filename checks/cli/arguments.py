"""Every command's flags. Nothing heavy is imported here, so `--help` is quick."""

import argparse
import math
from pathlib import Path
from typing import Any, NoReturn

from margincheck.theory.errors import InvalidInput

_EXIT_STATUSES = """exit status: 0 as expected, 1 an unexpected verdict, 2 bad input,
3 inconclusive or undecided, 4 an internal error"""
_LANGUAGE = """EXPR has numbers, + - * / ^, comparisons, and, or, not, ceil, floor, min, max, sqrt
and abs. Over points: m, d, k, gamma, margin, radius2, tail_radius2(j), lambda_min, lambda_max,
trace, trace_inverse. Over spectra: d, k, gamma, alpha, trace, tail(j), eigenvalue(j),
k_gamma(g)."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidInput(f"{message} (see `{self.prog} --help`)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *ignored: Any) -> NoReturn:
        from importlib.metadata import version

        print("margincheck", version("margincheck"))
        parser.exit()


def parser() -> argparse.ArgumentParser:
    root = _Parser(
        prog="margincheck",
        description="Check the theory of large-margin learning, and measure kγ of your data.",
        epilog=_EXIT_STATUSES,
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: str, summary: str, epilog: str = "") -> argparse.ArgumentParser:
        # An abbreviation that works today would stop working when a flag is added.
        sub = commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, allow_abbrev=False
        )
        sub.add_argument("--json", action="store_true", help="print one JSON document")
        sub.set_defaults(run=run)
        return sub

    _verify(command("verify", "verify:run", "check the catalogue, or claims of your own"))
    listing = command("list", "catalogue:list_claims", "list the claims")
    listing.add_argument("targets", nargs="*", metavar="FILE.py", help="list these instead")
    showing = command("show", "catalogue:show_claim", "show one claim in full")
    showing.add_argument("target", metavar="ID", help="an id, or FILE.py::ID")
    _try(command("try", "conjecture:run", "hunt a counterexample to a conjecture", _LANGUAGE))
    _replay(command("replay", "replay:run", "confirm a saved counterexample or certificate"))
    _sharpen(command("sharpen", "sharpen:run", "test a claim's premises and constants", _LANGUAGE))
    return root


def _verify(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("targets", nargs="*", metavar="ID|FILE.py", help="default: the catalogue")
    _profile(sub, "quick")
    _seed(sub)
    _workers(sub)
    _saved(sub)
    sub.add_argument("--seconds", type=_seconds, metavar="S", help="cap each claim's search")


def _try(sub: argparse.ArgumentParser) -> None:
    _conjecture(sub, required=True)
    sub.add_argument(
        "--seconds", type=_seconds, default=10.0, metavar="S", help="time to search (default 10)"
    )
    _seed(sub)
    sub.add_argument("--save", type=Path, metavar="FILE", help="save the counterexample as JSON")
    _saved(sub)


def _replay(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("file", type=Path, metavar="FILE")
    sub.add_argument("--claims", metavar="FILE.py", help="where the claim is, if it is your own")


def _sharpen(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("target", nargs="?", metavar="ID", help="an id, or FILE.py::ID")
    _conjecture(sub, required=False)
    sub.add_argument(
        "--constant",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="the constant to move (default: all); with --then, also its stated value",
    )
    sub.add_argument("--steps", type=_count, default=8, metavar="N", help="bisections (default 8)")
    _profile(sub, "ci")
    _seed(sub)
    sub.add_argument("--seconds", type=_seconds, metavar="S", help="cap the whole search")


def _conjecture(sub: argparse.ArgumentParser, *, required: bool) -> None:
    sub.add_argument("--over", choices=["points", "spectra"], required=required)
    sub.add_argument(
        "--if", dest="given", action="append", default=[], metavar="EXPR", help="a premise"
    )
    sub.add_argument(
        "--then", action="append", required=required, metavar="EXPR", help="the conclusion"
    )


def _profile(sub: argparse.ArgumentParser, default: str) -> None:
    choices = ["quick", "ci", "deep"]
    sub.add_argument("--profile", choices=choices, default=default, help=f"default {default}")


def _seed(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--seed", type=_natural, default=0, metavar="N", help="default 0")


def _workers(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--jobs", type=_count, metavar="N", help="processes (default: all cores)")
    sub.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")


def _saved(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--no-saved", action="store_true", help="ignore saved counterexamples")
    sub.add_argument(
        "--counterexamples",
        type=Path,
        default=Path("counterexamples"),
        metavar="DIR",
        help="the project's saved counterexamples (default ./counterexamples)",
    )


def _natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
