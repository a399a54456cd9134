"""Conditionals. Of one that cannot be evaluated both branches are read, and marked as in doubt."""

import operator
import re
from collections.abc import Callable
from typing import TypeAlias

from margincheck.checks.papers.source import names
from margincheck.checks.papers.source.expander import UNKNOWN_CONDITIONAL, Expander, Handler
from margincheck.checks.papers.source.limits import MOST_NESTING
from margincheck.checks.papers.source.macros import FALSE, NO_VALUE, TRUE, Macro, Meaning
from margincheck.checks.papers.source.stream import Stream
from margincheck.checks.papers.source.tokens import END_OF_FILE, Token, made_at, spelled

# A test takes its own arguments. It returns None if it cannot tell.
Test: TypeAlias = Callable[[Expander], bool | None]

_COMPARISONS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_DECLARING = names.commands("newif def gdef newcommand")
_TRUTH: dict[str, bool] = {"\\iftrue": True, "\\iffalse": False}


def _conditional(test: Test) -> Handler:
    def handle(expander: Expander, token: Token) -> None:
        flaws = expander.flaw_count
        holds = test(expander)
        if len(expander.conditionals) > MOST_NESTING:
            # Those that were never ended must not make each later definition slower.
            del expander.conditionals[1]
        if holds is None or expander.flaw_count > flaws:
            expander.conditionals.append(token[1])
            expander.flaw(token[0], token[1])
        elif holds or (reached := _skip_branch(expander, token)) == "\\else":
            expander.conditionals.append(None)
        elif reached is None:
            expander.conditionals.append(token[1])

    return handle


def _skip_branch(expander: Expander, token: Token) -> str | None:
    """Drops all up to the matching \\else or \\fi, and returns which of them that was."""
    waiting = expander.stream.waiting
    depth = 0
    for index in range(len(waiting) - 1, -1, -1):
        text = waiting[index][0]
        if text[0] != "\\":
            continue
        if text == END_OF_FILE:
            break
        meaning = expander.meanings.get(text, text)
        if meaning == "\\fi" and depth:
            depth -= 1
        elif meaning in ("\\fi", "\\else") and not depth:
            del waiting[index:]
            return str(meaning)
        elif expander.is_conditional(text, waiting[index - 1][0]):
            is_being_declared = index + 1 < len(waiting) and waiting[index + 1][0] in _DECLARING
            depth += not is_being_declared
    expander.charge(len(waiting), token[1])
    expander.fault("this conditional has no \\fi", token)
    return None


def _else(expander: Expander, token: Token) -> None:
    if not expander.conditionals or expander.conditionals[-1] is not None:
        expander.flaw(token[0], token[1])
    elif (reached := _skip_branch(expander, token)) is None:
        expander.conditionals[-1] = token[1]
    elif reached == "\\fi":
        expander.conditionals.pop()


def _fi(expander: Expander, token: Token) -> None:
    if not expander.conditionals or expander.conditionals.pop() is not None:
        expander.flaw(token[0], token[1])


def _unless(expander: Expander, token: Token) -> None:
    name = spelled(expander.stream.single())
    meaning = expander.meanings.get(name, name)
    test = _TESTS.get(meaning, _unknown) if isinstance(meaning, str) else _unknown
    _conditional(_negated(test))(expander, token)


def _unknown(expander: Expander) -> None:
    return None


def _negated(test: Test) -> Test:
    return lambda expander: None if (holds := test(expander)) is None else not holds


def _next_unexpandable(expander: Expander) -> str:
    while expander.expand_next():
        pass
    return spelled(expander.stream.single())


def _number(expander: Expander) -> int | None:
    digits = ""
    expander.stream.skip_spaces()
    while True:
        if expander.stream.peek() not in ("\\else", "\\fi") and expander.expand_next():
            continue
        if not re.fullmatch("[0-9]{1,9}", expander.stream.peek()) or len(digits) > 9:
            expander.stream.skip_spaces()
            return int(digits) if digits else None
        digits += expander.stream.waiting.pop()[0]


def _ifnum(expander: Expander) -> bool | None:
    left = _number(expander)
    if left is None or expander.stream.peek() not in _COMPARISONS:
        return None
    compare = _COMPARISONS[expander.stream.waiting.pop()[0]]
    right = _number(expander)
    return None if right is None else compare(left, right)


def _ifodd(expander: Expander) -> bool | None:
    return None if (number := _number(expander)) is None else number % 2 == 1


def _if(expander: Expander) -> bool | None:
    pair = _next_unexpandable(expander), _next_unexpandable(expander)
    if any(text.startswith("\\") and text != "\\relax" for text in pair):
        return None
    return pair[0] == pair[1]


def _is_in_doubt(expander: Expander, name: str) -> bool:
    """Says whether a name's meaning is unknown, or may be one that LaTeX keeps to itself."""
    meaning = expander.meanings.get(name)
    if meaning is None:
        return "@" in name[1:] and name != "\\@undefined"
    return meaning == UNKNOWN_CONDITIONAL or (isinstance(meaning, Macro) and bool(meaning.doubt))


def _ifx(expander: Expander) -> bool | None:
    pair = spelled(expander.stream.single()), spelled(expander.stream.single())
    if pair[0] == pair[1]:
        return True
    if any(_is_in_doubt(expander, name) for name in pair):
        return None

    def meaning_of(name: str) -> Meaning:
        is_undefined = name.startswith("\\") and not expander.is_defined(name)
        return "\\relax" if is_undefined else expander.meanings.get(name, name)

    return meaning_of(pair[0]) == meaning_of(pair[1])


def _is_defined(expander: Expander, name: str) -> bool | None:
    if name not in expander.meanings and _is_in_doubt(expander, name):
        return None
    return expander.is_defined(name)


def name_up_to_endcsname(expander: Expander) -> str:
    tokens = expander.stream.until(["\\endcsname"]) or []
    return "\\" + (spelled(expander.expanded(tokens)) or "relax")


def _switch(expander: Expander, name: str) -> bool | None:
    meaning = expander.meanings.get(name)
    return _TRUTH.get(meaning) if isinstance(meaning, str) else None


def _ifthenelse(expander: Expander) -> bool | None:
    """Evaluates the test of \\ifthenelse, if it is a single one, perhaps with \\not."""
    tokens = expander.stream.argument()
    test = Stream()
    test.push(tokens)
    is_negated = test.take("\\not") or test.take("\\NOT")
    holds: bool | None = None
    if test.take("\\boolean"):
        holds = _switch(expander, "\\if" + spelled(test.argument()))
    elif test.take("\\isempty"):
        holds = not test.argument()
    elif test.take("\\isundefined"):
        holds = not expander.is_defined(spelled(test.argument()))
    elif test.take("\\equal"):
        left, right = (spelled(expander.expanded(test.argument())) for _ in range(2))
        # A command that we cannot expand may stand for the other side.
        if left == right or "" in (left, right) or "\\" not in left + right:
            holds = left == right
    elif numbers := re.fullmatch(
        r"([0-9]{1,9}) ?([<=>]) ?([0-9]{1,9})", spelled(expander.expanded(test.waiting[::-1]))
    ):
        holds = _COMPARISONS[numbers[2]](int(numbers[1]), int(numbers[3]))
        test.waiting.clear()
    if holds is None or test.peek_past_spaces() != END_OF_FILE:
        return None
    return holds != is_negated


def _choice(test: Test, branches: str = "TF") -> Handler:
    """Makes the handler of a command whose branches are its last arguments."""

    def handle(expander: Expander, token: Token) -> None:
        flaws = expander.flaw_count
        holds = test(expander)
        if_true = expander.stream.argument() if "T" in branches else []
        if_false = expander.stream.argument() if "F" in branches else []
        if holds is None or expander.flaw_count > flaws:
            begin, middle, end = made_at(token, [UNKNOWN_CONDITIONAL, "\\else", "\\fi"])
            expander.stream.push([begin, *if_true, middle, *if_false, end])
        else:
            expander.stream.push(if_true if holds else if_false)

    return handle


def _ifstar(expander: Expander, token: Token) -> None:
    with_star, without = expander.stream.argument(), expander.stream.argument()
    expander.stream.push(with_star if expander.stream.take("*") else without)


def _ifnextchar(expander: Expander, token: Token) -> None:
    stream = expander.stream
    wanted, if_next, otherwise = spelled(stream.argument()), stream.argument(), stream.argument()
    is_next = stream.peek_past_spaces() == ("{" if wanted == "\\bgroup" else wanted)
    stream.push(if_next if is_next else otherwise)


def _written(expander: Expander) -> str:
    return spelled(expander.stream.argument())


def _boolean(expander: Expander) -> bool | None:
    return {TRUE: True, FALSE: False}.get(_written(expander))


def _has_no_value(expander: Expander) -> bool:
    return _written(expander) == NO_VALUE


def _toggle(expander: Expander) -> bool | None:
    return _switch(expander, "\\iftoggle:" + expander.name_argument())


def _bool(expander: Expander) -> bool | None:
    return _switch(expander, "\\if" + expander.name_argument())


def _command_exists(expander: Expander) -> bool | None:
    return _is_defined(expander, _written(expander))


def _name_exists(expander: Expander) -> bool | None:
    return _is_defined(expander, "\\" + expander.name_argument())


def _is_loaded(expander: Expander) -> bool | None:
    # A package that the paper does not name may still be loaded by another.
    return True if expander.name_argument() in expander.packages else None


def _unknown_of(count: int) -> Test:
    """Makes a test that takes this many arguments, and that we cannot evaluate."""

    def test(expander: Expander) -> None:
        for _ in range(count):
            expander.stream.argument()

    return test


_TESTS: dict[str, Test] = {
    **dict.fromkeys(names.CONDITIONALS, _unknown),
    "\\iftrue": lambda expander: True,
    "\\iffalse": lambda expander: False,
    "\\ifmmode": lambda expander: expander.is_math,
    "\\ifdefined": lambda expander: _is_defined(expander, spelled(expander.stream.single())),
    "\\ifcsname": lambda expander: _is_defined(expander, name_up_to_endcsname(expander)),
    "\\ifnum": _ifnum,
    "\\ifodd": _ifodd,
    "\\ifx": _ifx,
    "\\if": _if,
}
_CHOICES: dict[str, Test] = {
    **dict.fromkeys(
        names.commands("ifboolexpr ifdefempty ifcsempty ifdefvoid ifcsvoid ifnumodd"),
        _unknown_of(1),
    ),
    **dict.fromkeys(
        names.commands(
            """ifdefstring ifcsstring ifdefequal ifnumequal ifnumgreater ifnumless IfEq IfStrEq
            IfSubStr @ifpackagewith @ifclasswith @ifpackagelater"""
        ),
        _unknown_of(2),
    ),
    "\\ifnumcomp": _unknown_of(3),
    "\\ifthenelse": _ifthenelse,
    "\\iftoggle": _toggle,
    "\\nottoggle": _negated(_toggle),
    "\\ifbool": _bool,
    "\\notbool": _negated(_bool),
    "\\ifdef": _command_exists,
    "\\ifundef": _negated(_command_exists),
    "\\ifcsdef": _name_exists,
    "\\ifcsundef": _negated(_name_exists),
    "\\@ifundefined": _negated(_name_exists),
    "\\@ifpackageloaded": _is_loaded,
    "\\@ifclassloaded": _is_loaded,
    "\\ifstrempty": lambda expander: not expander.stream.argument(),
    "\\ifblank": lambda expander: not _written(expander),
    "\\notblank": lambda expander: bool(_written(expander)),
    "\\ifstrequal": lambda expander: _written(expander) == _written(expander),
}
_XPARSE_CHOICES: dict[str, Test] = {
    "\\IfBoolean": _boolean,
    "\\IfNoValue": _has_no_value,
    "\\IfValue": _negated(_has_no_value),
}

EXPANDABLE: dict[str, Handler] = {
    **{name: _conditional(test) for name, test in _TESTS.items()},
    **{name: _choice(test) for name, test in _CHOICES.items()},
    **{
        name + branches: _choice(test, branches)
        for name, test in _XPARSE_CHOICES.items()
        for branches in ("TF", "T", "F")
    },
    "\\else": _else,
    "\\fi": _fi,
    "\\unless": _unless,
    "\\@ifstar": _ifstar,
    "\\@ifnextchar": _ifnextchar,
}
