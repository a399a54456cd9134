"""Every command's flags."""

import argparse
import math
import re
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn

from margincheck.checks.search.profiles import CI, PROFILES, QUICK
from margincheck.theory.errors import InvalidInput

_EXIT_STATUSES = """exit status: 0 as expected, 1 an unexpected verdict, 2 bad input,
3 inconclusive or undecided, 4 an internal error"""


# These set the effort or the place, and a wrapper script may override them by repeating them.
_LAST_ONE_COUNTS = {"profile", "seed", "jobs", "scheduler", "seconds", "trials", "steps"}
_FLAG = re.compile(r"-h|--([a-z][a-z-]*(=.*)?)?")


class _Once(argparse.Action):
    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        given = vars(options).setdefault("given_flags", {})
        if (
            flag
            and given.setdefault(self.dest, value) != value
            and self.dest not in _LAST_ONE_COUNTS
        ):
            parser.error(f"{flag} is given twice, and takes one value; run the command for each")
        setattr(options, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _Once)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """A value may start with a minus, as -x^2<=0 does, which argparse takes for a flag."""
        valued = {
            flag for each in self._actions if each.nargs is None for flag in each.option_strings
        }
        joined: list[str] = []
        for word in args:
            is_value = word.startswith("-") and not _FLAG.fullmatch(word)
            if is_value and joined and joined[-1] in valued:
                joined[-1] += f"={word}"
            else:
                joined.append(word)
        return super().parse_known_args(joined, namespace)

    def error(self, message: str) -> NoReturn:
        raise InvalidInput(f"{message} (see `{self.prog} --help`)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *ignored: Any) -> NoReturn:
        from importlib.metadata import version

        print("margincheck", version("margincheck"))
        parser.exit()


def parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    """Only the command that is named gets its flags, since their choices come from the library."""
    root = _Parser(
        prog="margincheck",
        description="Check the theory of large-margin learning, and measure kγ of your data.",
        epilog=_EXIT_STATUSES,
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for name, run, add_flags, summary in (
        ("verify", "verify:run", _verify, "check the catalogue, or claims of your own"),
        ("list", "catalogue:list_claims", _targets, "list the claims"),
        ("show", "catalogue:show_claim", _show, "show a claim in full"),
        ("try", "conjecture:run", _try, "hunt a counterexample to a conjecture"),
        ("prove", "conjecture:run", _try, "prove a conjecture for all sizes, or refute it"),
        ("referee", "referee:run", _referee, "check a paper's results from its LaTeX source"),
        ("replay", "replay:run", _replay, "confirm a saved counterexample, certificate or proof"),
        ("sharpen", "sharpen:run", _sharpen, "test a claim's premises and constants"),
        ("dimension", "dimension:run", _dimension, "give kγ of your data"),
        ("shatter", "shatter:run", _shatter, "give the margin at which points are shattered"),
        ("complexity", "complexity:run", _complexity, "measure how many examples are needed"),
        ("report", "report:run", _report, "write a stored report's pages again"),
    ):
        # An abbreviation that works today would stop working when a flag is added.
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument("--json", action="store_true", help="print one JSON document")
        sub.set_defaults(run=run, command=name)
        if name in arguments[:1]:
            add_flags(sub)
    return root


def _names(place: str) -> list[str]:
    return list(resolve_name(f"margincheck.{place}"))


def _targets(sub: argparse.ArgumentParser) -> None:
    sub.add_argument(
        "targets", nargs="*", metavar="ID|FILE.py|FILE.toml", help="default: the catalogue"
    )
    groups = _names("checks.claims:GROUPS")
    sub.add_argument("--group", action="append", default=[], choices=groups, help="only these")


def _show(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("target", nargs="+", metavar="ID", help='or FILE.py::ID, or "Theorem 4.2"')
    sub.add_argument(
        "--toml", action="store_true", help="print it as a lemma file, to copy and change"
    )


def _report(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("file", type=Path, metavar="report.json")
    sub.add_argument("folder", type=Path, metavar="DIR")


def _verify(sub: argparse.ArgumentParser) -> None:
    _targets(sub)
    sub.add_argument("--verbose", action="store_true", help="give every claim a line")
    _profile(sub, QUICK.name)
    _seed(sub)
    _workers(sub)
    _saved(sub)
    sub.add_argument("--seconds", type=_seconds, metavar="S", help="cap each claim's search")
    _max_size(sub)
    sub.add_argument(
        "--report", type=Path, metavar="DIR", help="write HTML, Markdown, JSON and JUnit XML there"
    )


def _try(sub: argparse.ArgumentParser) -> None:
    _conjecture(sub, required=True)
    sub.add_argument(
        "--step",
        action="append",
        default=[],
        metavar="EXPR",
        help="a step of its proof",
    )
    sub.add_argument(
        "--using", action="append", default=[], metavar="ID", help="a lemma that its proof may use"
    )
    sub.add_argument(
        "--seconds", type=_seconds, default=10.0, metavar="S", help="time to search (default 10)"
    )
    _seed(sub)
    sub.add_argument(
        "--save", type=Path, metavar="FILE", help="save the counterexample, or `prove`'s proof"
    )
    _max_size(sub)
    _saved(sub)


def _referee(sub: argparse.ArgumentParser) -> None:
    sub.epilog = (
        "exit status: 0 nothing is refuted, 1 a result or a line of a proof is, 2 some of the"
        " paper could not be loaded, 3 interrupted, 4 an internal error"
    )
    sub.add_argument("file", type=Path, metavar="paper.tex", help="the paper's main file")
    sub.add_argument(
        "--seconds",
        type=_seconds,
        default=10.0,
        metavar="S",
        help="time for each result, and as much again for the lines of its proof (default 10)",
    )
    _seed(sub)
    _workers(sub)
    _max_size(sub)
    sub.add_argument(
        "--report", type=Path, metavar="DIR", help="write HTML, Markdown and JSON there"
    )
    sub.add_argument(
        "--draft",
        type=Path,
        metavar="FILE.toml",
        help="write a new lemma file, with a table for each result",
    )


def _replay(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("file", type=Path, metavar="FILE")
    sub.add_argument("--claims", metavar="FILE.py", help="where the claim is, if it is your own")
    sub.add_argument(
        "--seconds",
        type=_seconds,
        default=600.0,
        metavar="S",
        help="time limit where a search must be run again (default 600)",
    )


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
    _profile(sub, CI.name)
    _seed(sub)
    sub.add_argument("--seconds", type=_seconds, metavar="S", help="cap the whole search")
    _max_size(sub)


def _dimension(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("file", metavar="FILE", help="the data, or - for standard input")
    sub.add_argument(
        "--gamma",
        action="append",
        default=[],
        metavar="G",
        help="a margin; may be repeated (default: the whole staircase)",
    )
    kinds = _names("theory.dimension.estimation.analysis:INPUTS")
    sub.add_argument("--input", choices=kinds, default="rows", help="default rows")
    _preparation(sub)
    sub.add_argument("--no-range", action="store_true", help="give the rows' own kγ alone")
    sub.add_argument("--plot", type=Path, metavar="FILE", help="draw to a .png, .svg or .pdf")
    _seed(sub)
    _reading(sub)


def _shatter(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("file", metavar="FILE", help="the points, or - for standard input")
    sub.add_argument("--gamma", metavar="G", help="decide at this margin")
    kinds = _names("theory.shattering.engine.gram:INPUTS")
    sub.add_argument("--input", choices=kinds, default="rows", help="default rows")
    sub.add_argument(
        "--seconds", type=_seconds, default=60.0, metavar="S", help="time limit (default 60)"
    )
    sub.add_argument("--jobs", type=_count, metavar="N", help="threads (default: all cores)")
    sub.add_argument("--save", type=Path, metavar="FILE", help="save a certificate as JSON")
    sub.add_argument("--fat", action="store_true", help="also find the largest shattered subset")
    _reading(sub)


def _complexity(sub: argparse.ArgumentParser) -> None:
    sub.add_argument(
        "file", nargs="?", metavar="FILE", help="labelled rows, or - for standard input"
    )
    sub.add_argument("--positive", metavar="CLASS", help="the class to set against the rest")
    sub.add_argument(
        "--gamma", metavar="G", help="the margin, or auto; a named distribution has a default"
    )
    sub.add_argument(
        "--target-error", metavar="E", help="a test error to reach, in place of --epsilon"
    )
    sub.add_argument("--bias", action="store_true", help="add a constant feature")
    sub.add_argument("--epsilon", default="0.1", metavar="E", help="the excess error (default 0.1)")
    sub.add_argument(
        "--delta", metavar="D", help="on a small file, the chance that the excess may be larger"
    )
    sub.add_argument(
        "--learner",
        action="append",
        choices=_names("theory.learning.learners:LEARNERS"),
        help="may be repeated (default: adversary and svm; for a target or --gamma auto, svm)",
    )
    sub.add_argument(
        "--trials", type=_count, metavar="N", help="at each size (default 12; for a target, 40)"
    )
    sub.add_argument(
        "--max-size",
        type=_count,
        default=2000,
        metavar="N",
        help="the largest sample (default 2000)",
    )
    sub.add_argument(
        "--seconds", type=_seconds, metavar="S", help="stop then, and show what was finished"
    )
    sub.add_argument("--plot", type=Path, metavar="FILE", help="draw to a .png, .svg or .pdf")
    _seed(sub)
    _workers(sub)
    _preparation(sub)
    named = sub.add_argument_group("a named distribution, in place of a file")
    named.add_argument("--distribution", choices=_names("theory.learning.problems:OPTIONS"))
    named.add_argument(
        "--k", type=_count, metavar="K", help="a spectrum's kγ at γ = 1 (default 16)"
    )
    laws = _names("theory.learning.problems:LAWS")
    named.add_argument("--law", choices=laws, help="of a spectrum's coordinates (default gaussian)")
    named.add_argument(
        "--dimension", type=_count, metavar="D", help="of signs or the mixture (default 100)"
    )
    named.add_argument("--separation", metavar="V", help="the mixture's v (default 4)")
    named.add_argument("--noise", metavar="P", help="the chance that a label is flipped")
    _reading(sub)


def _preparation(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--center", action="store_true", help="subtract each column's mean")
    sub.add_argument("--standardize", action="store_true", help="centre, and make variances 1")
    sub.add_argument("--normalize", action="store_true", help="last, make each row's length 1")
    kernels = _names("theory.data.kernels:KERNELS")
    sub.add_argument("--kernel", choices=kernels, help="then work in this kernel's feature space")
    sub.add_argument("--kernel-scale", type=_positive, metavar="S", help="scikit-learn's gamma")
    sub.add_argument("--degree", type=_count, metavar="N", help="of the poly kernel (default 3)")


def _reading(sub: argparse.ArgumentParser) -> None:
    group = sub.add_argument_group("reading the file")
    column = "by name, or by number from 1 (-1 is the last)"
    group.add_argument("--label", metavar="COLUMN", help=f"the column of labels, {column}")
    group.add_argument(
        "--drop", action="append", default=[], metavar="COLUMN", help="a column to leave out"
    )
    formats = _names("cli.tables.opening:READERS")
    group.add_argument("--format", choices=formats, help="default: by the file's name")
    group.add_argument("--delimiter", type=_delimiter, metavar="CHARACTER", help="or tab, or space")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help=". or ,")
    group.add_argument("--header", type=_yes_or_no, metavar="yes|no", help="is there a header?")
    group.add_argument(
        "--skip-rows", type=_natural, default=0, metavar="N", help="lines to pass over first"
    )
    group.add_argument("--encoding", metavar="NAME", help="default utf-8")
    group.add_argument("--array", metavar="NAME", help="which array of an .npz")


def _delimiter(text: str) -> str:
    character = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(character) != 1 or not character.isascii() or character in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one character, tab or space")
    return character


def _yes_or_no(text: str) -> bool:
    if text not in ("yes", "no"):
        raise argparse.ArgumentTypeError(f"{text!r} is neither yes nor no")
    return text == "yes"


def _conjecture(sub: argparse.ArgumentParser, *, required: bool) -> None:
    from margincheck.checks.language.parser import summary
    from margincheck.checks.preludes import PRELUDES

    sub.epilog = summary()
    sub.add_argument("--over", choices=list(PRELUDES), help="built-in cases, with their names")
    sub.add_argument(
        "--let", action="append", default=[], metavar="TEXT", help="variables, or an abbreviation"
    )
    sub.add_argument(
        "--if", dest="given", action="append", default=[], metavar="EXPR", help="a premise"
    )
    sub.add_argument(
        "--then", action="append", required=required, metavar="EXPR", help="the conclusion"
    )


def _profile(sub: argparse.ArgumentParser, default: str) -> None:
    sub.add_argument(
        "--profile", choices=list(PROFILES), default=default, help=f"default {default}"
    )


def _max_size(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--max-size", type=_count, metavar="N", help="the largest size to try")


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
    return _positive(text, " of seconds")


def _positive(text: str, unit: str = "") -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number{unit}")
