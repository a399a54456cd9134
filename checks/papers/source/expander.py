"""Reads tokens as TeX does: it expands macros, keeps their scopes, and builds the tree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from margincheck.checks.papers.document import Place, Problem
from margincheck.checks.papers.source import limits, names
from margincheck.checks.papers.source.files import Folder
from margincheck.checks.papers.source.macros import Macro, Meaning
from margincheck.checks.papers.source.stream import Stream
from margincheck.checks.papers.source.tokens import PARAGRAPH, Token, Use, spelled, too_deep
from margincheck.checks.papers.source.tree import Flaw, Group, Node, Role, place_of
from margincheck.theory.errors import LimitExceeded

Handler: TypeAlias = Callable[["Expander", Token], None]

UNKNOWN_CONDITIONAL = "\\ifunknown"
UNCLOSED_BRACE_MESSAGE = "this { is never closed"
_CONDITIONAL_MEANINGS = ("\\iftrue", "\\iffalse", UNKNOWN_CONDITIONAL)
# To hand a token on as part of an argument takes far less time than to read it.
_PASSED_TOKENS_PER_CHARGE = 16
_MOST_NESTED_COMMANDS = 40


class _Runaway(Exception):
    """The use of a macro that this token comes from does not stop expanding."""

    def __init__(self, token: Token) -> None:
        self.token = token


@dataclass
class OpenFile:
    """`directory` is where \\import says to look first.

    `conditionals` were open before the file. `depth` and `position` say where in the tree its
    output begins. A style file has the `options` that it was given, and the code of those it knows.
    """

    name: str
    directory: str
    is_style: bool
    is_repeat: bool
    conditionals: int
    depth: int
    position: int
    is_subfile: bool = False
    options: Sequence[str] = ()
    option_code: dict[str, list[Token]] = field(default_factory=dict)


class Expander:
    """`expandable` has the handlers that also act inside a name or an \\edef."""

    def __init__(
        self, folder: Folder, handlers: Mapping[str, Handler], expandable: Mapping[str, Handler]
    ) -> None:
        self.folder = folder
        self.handlers = {**handlers, **expandable}
        self.expandable = expandable
        self.stream = Stream()
        self.meanings: dict[str, Meaning] = {}
        self.root = Group("", Role.SCOPE, Place("", 1))
        self.groups = [self.root]
        self.files: list[OpenFile] = []
        self.packages: set[str] = set()
        # The printed name of each environment that is declared as a theorem.
        self.printed_names: dict[str, tuple[str, ...]] = {}
        # Each open conditional has its place if we could not evaluate it, and otherwise None.
        self.conditionals: list[Place | None] = []
        self.is_global = False
        self.is_long = False
        self.has_class = False
        self.has_begun = False
        # The code for the beginning of the document, with its file and any doubt that it is run.
        self.put_off: list[tuple[list[Token], OpenFile, Place | None]] = []
        self.has_result = False
        self.has_endproof = False
        self.class_options: list[str] = []
        self.problems: dict[Problem, None] = {}
        # Groups in a preamble are the settings of packages, and need not be balanced.
        self.problems_of_nesting: dict[Problem, None] = {}
        self.flaw_count = 0
        self._outer_meanings: dict[int, dict[str, Meaning | None]] = {}
        self._spent = 0
        self._runaways = 0
        self._most_of_one_use = limits.MOST_TOKENS_OF_ONE_USE
        self._nested_commands = 0

    def run(self) -> None:
        while self.stream.waiting:
            try:
                self._read()
            except _Runaway as runaway:
                self._abandon(runaway.token)

    def _read(self) -> None:
        stream, meanings, handlers, groups = self.stream, self.meanings, self.handlers, self.groups
        waiting = stream.waiting
        while waiting:
            token = waiting.pop()
            text = token[0]
            if text in meanings:
                meaning = meanings[text]
                if isinstance(meaning, str):
                    # A name is set to \relax to be defined anew, perhaps in a way we do not know.
                    if meaning != "\\relax" or not groups[-1].is_math:
                        text = meaning
                        token = (text, token[1], token[2])
                elif not meaning.is_opaque:
                    self.expand(meaning, token)
                    continue
            if text in handlers:
                handlers[text](self, token)
                if stream.searched_in_vain or stream.unclosed_braces:
                    self._settle(token)
            elif text.startswith("\\if") and self.is_conditional(text, stream.peek()):
                handlers[UNKNOWN_CONDITIONAL](self, token)
            else:
                groups[-1].children.append(token)

    def _settle(self, token: Token) -> None:
        """Accounts for what the stream met while it took arguments."""
        stream = self.stream
        while stream.unclosed_braces:
            self.fault(UNCLOSED_BRACE_MESSAGE, ("{", stream.unclosed_braces.pop(), None))
        searched, stream.searched_in_vain = stream.searched_in_vain, 0
        self.charge(searched, token[1])

    # Expansion

    def expand(self, macro: Macro, token: Token) -> None:
        """Replaces one use of a macro, whose name has just been taken, by its body."""
        name, place, use = token
        if use is None:
            use = Use()
            token = (name, place, use)
        if not use.spent:
            use.name, use.is_from_style, use.longest_body = name, macro.is_from_style, 0
            use.depth, use.position = len(self.groups), len(self.groups[-1].children)
        if macro.runaways > 1 or (macro.runaways and not macro.parameters):
            self._report_runaway(token)
            return
        if macro.doubt:
            self.flaw(f"{name} ({macro.doubt})", place)
            return
        stream = self.stream
        arguments = macro.arguments(stream, token) if macro.parameters or macro.prefix else []
        if stream.searched_in_vain or stream.unclosed_braces:
            self._settle(token)
        if arguments is None:
            # Elsewhere this is often in the argument of a package's command, and is never run.
            if any(group.role in (Role.RESULT, Role.PROOF) for group in self.groups):
                self.fault(f"this use of {name} does not fit its definition", token)
            else:
                self.flaw(name, place)
            return
        expansion: list[Token] = []
        for part in macro.body:
            if isinstance(part, str):
                expansion.append((part, place, use))
            else:
                expansion += arguments[part]
        passed = sum(map(len, arguments))
        cost = 1 + max(len(expansion) - passed, 0) + passed // _PASSED_TOKENS_PER_CHARGE
        use.spent += cost
        if len(macro.body) > use.longest_body:
            use.longest_body = len(macro.body)
        if use.spent > self._most_of_one_use + limits.MULTIPLE_OF_LONGEST_BODY * use.longest_body:
            raise _Runaway(token)
        self.charge(cost, place)
        stream.push(expansion)

    def charge(self, tokens: int, place: Place) -> None:
        self._spent += tokens
        if self._spent > limits.MOST_EXPANDED_TOKENS:
            for_size = limits.EXPANDED_TOKENS_PER_BYTE * self.folder.bytes_read
            if self._spent > limits.MOST_EXPANDED_TOKENS + for_size:
                raise LimitExceeded(
                    f"{place}: expansion is limited to {limits.MOST_EXPANDED_TOKENS:,} tokens, "
                    f"and {limits.EXPANDED_TOKENS_PER_BYTE} more for each byte of the paper"
                )

    def expand_next(self) -> bool:
        """Expands the next token once. Returns False, and leaves it, if it does not expand."""
        text = self.stream.peek()
        meaning = self.meanings.get(text, text)
        if isinstance(meaning, Macro):
            if not meaning.is_opaque:
                self.expand(meaning, self.stream.waiting.pop())
            return not meaning.is_opaque
        if meaning not in self.expandable:
            return False
        _, place, use = self.stream.waiting.pop()
        with self._nested_command((meaning, place, use)):
            self.expandable[meaning](self, (meaning, place, use))
        return True

    @contextmanager
    def _nested_command(self, token: Token) -> Iterator[None]:
        if self._nested_commands > _MOST_NESTED_COMMANDS:
            raise _Runaway(token)
        self._nested_commands += 1
        try:
            yield
        finally:
            self._nested_commands -= 1

    def expanded(self, tokens: list[Token]) -> list[Token]:
        """Expands all the macros in some tokens, as \\edef does."""
        if not any(token[0][0] == "\\" for token in tokens):
            return tokens
        stream, outer, conditionals = self.stream, self.stream.waiting, len(self.conditionals)
        stream.waiting = tokens[::-1]
        result = []
        try:
            while stream.waiting:
                if stream.peek() == "\\noexpand":
                    stream.single()
                    result += stream.single()
                elif stream.peek() == "\\unexpanded":
                    stream.single()
                    result += stream.argument()
                elif not self.expand_next():
                    result.append(stream.waiting.pop())
        finally:
            stream.waiting = outer
            del self.conditionals[conditionals:]
        return result

    def name_argument(self) -> str:
        return spelled(self.expanded(self.stream.argument()))

    def _abandon(self, token: Token) -> None:
        """Takes back what a runaway macro has put out, and what it has left to be read."""
        use = token[2]
        if use is not None and use.spent:
            waiting = self.stream.waiting
            reach = min(len(waiting), use.spent * _PASSED_TOKENS_PER_CHARGE)
            start = len(waiting) - reach
            waiting[start:] = [each for each in waiting[start:] if each[2] is not use]
            self.drop_groups(use.depth)
            if len(self.groups) == use.depth:
                del self.groups[-1].children[use.position :]
            while self.conditionals and self.conditionals[-1] == token[1]:
                self.conditionals.pop()
            if isinstance(macro := self.meanings.get(use.name), Macro):
                macro.runaways += 1
            self.charge(reach // _PASSED_TOKENS_PER_CHARGE, token[1])
        self._runaways += 1
        if self._runaways >= limits.RUNAWAYS_BEFORE_LOWER_LIMIT:
            self._most_of_one_use = limits.LOWER_TOKENS_OF_ONE_USE
        self._report_runaway(token)

    def _report_runaway(self, token: Token) -> None:
        name, place, use = token
        if use is not None and use.spent:
            name = use.name
        message = f"{name} expands for ever, or to more than {self._most_of_one_use:,} tokens"
        self.fault(message, (name, place, None))

    # Meanings

    @property
    def is_in_style(self) -> bool:
        return bool(self.files) and self.files[-1].is_style

    @property
    def doubt(self) -> Place | None:
        """The place of a conditional that we are inside, and could not evaluate."""
        return next(filter(None, self.conditionals), None)

    def is_defined(self, name: str) -> bool:
        if name in self.meanings:
            return self.meanings[name] not in ("\\relax", "\\undefined", "\\@undefined")
        return name in names.STANDARD or name in names.STRUCTURAL or name in names.LAYOUT

    def is_conditional(self, name: str, following: str) -> bool:
        """Says whether \\fi ends this command. One that takes braces is like \\ifthenelse."""
        meaning = self.meanings.get(name, name)
        if not isinstance(meaning, str) or not meaning.startswith("\\if") or meaning == "\\iff":
            return False
        return meaning in names.CONDITIONALS or (
            following not in ("{", "}") and meaning not in self.handlers
        )

    def define(self, name: str, meaning: Meaning, is_global: bool = False) -> None:
        is_global, self.is_global, self.is_long = is_global or self.is_global, False, False
        if name in names.STRUCTURAL or not name.startswith("\\"):
            return
        if self.is_in_style:
            if name in names.LAYOUT or (name in self.handlers and name not in names.STANDARD):
                return
            if isinstance(meaning, Macro):
                is_opaque = not names.LOW_LEVEL.isdisjoint(meaning.body)
                meaning = replace(meaning, is_from_style=True, is_opaque=is_opaque)
        earlier = self.meanings.get(name)
        if (doubt := self.doubt) and self.is_defined(name) and earlier != meaning:
            if meaning in _CONDITIONAL_MEANINGS:
                meaning = UNKNOWN_CONDITIONAL
            else:
                meaning = Macro(doubt=f"its definition depends on the conditional at {doubt}")
        if is_global:
            for outer in self._outer_meanings.values():
                outer.pop(name, None)
        elif len(self.groups) > 1:
            self._outer_meanings.setdefault(len(self.groups), {}).setdefault(name, earlier)
        self.meanings[name] = meaning

    # The tree

    @property
    def is_math(self) -> bool:
        return self.groups[-1].is_math

    def emit(self, node: Node) -> None:
        self.groups[-1].children.append(node)

    def flaw(self, text: str, place: Place) -> None:
        self.flaw_count += 1
        self.emit(Flaw(text, place))

    def fault(self, message: str, token: Token, is_of_nesting: bool = False) -> None:
        """Reports bad input, unless it comes from the low-level TeX of a style file."""
        text, place, use = token
        problem = Problem(message, place)
        self.flaw_count += 1
        self.emit(Flaw(text, place, problem))
        if not self.is_in_style and not (use is not None and use.spent and use.is_from_style):
            (self.problems_of_nesting if is_of_nesting else self.problems)[problem] = None

    def open(self, name: str, role: Role, token: Token, is_math: bool | None = None) -> Group:
        groups = self.groups
        if len(groups) > limits.MOST_NESTING:
            self._make_room(token)
        outer = groups[-1]
        group = Group(name, role, token[1], outer.is_math if is_math is None else is_math)
        outer.children.append(group)
        groups.append(group)
        return group

    def may_run_away(self, token: Token) -> bool:
        """Says whether one use of a macro has opened most of the groups around this token."""
        use = token[2]
        return use is not None and use.spent > 0 and use.depth < limits.MOST_NESTING // 2

    def _make_room(self, token: Token) -> None:
        if self.may_run_away(token):
            raise _Runaway(token)
        if not self.is_in_style:
            raise too_deep(token[1])
        self.drop_groups(self.files[-1].depth)

    def read_as(self, role: Role, tokens: Sequence[Token], token: Token) -> None:
        """Has these tokens read next, as text in a group of their own."""
        self.open("{", role, token, is_math=False)
        self.stream.push([*tokens, ("}", token[1], token[2])])

    def close(self, name: str, token: Token, shown: str) -> None:
        """Closes the innermost group of this name, and any that were left open inside it."""
        groups = self.groups
        depth = len(groups) - 1
        if depth and groups[depth].name == name:
            groups[depth].end = token[1]
            self.drop_groups(depth)
            return
        while depth and groups[depth].name != name:
            depth -= 1
        # A stray brace or sign must not end the result or proof that it stands in.
        crosses_result = name in _SIGNS and any(
            group.role in (Role.RESULT, Role.PROOF) for group in groups[depth + 1 :]
        )
        if not depth or crosses_result:
            self.fault(f"this {shown} closes nothing", (shown, *token[1:]), is_of_nesting=True)
            return
        self.close_unclosed(depth + 1)
        groups[-1].end = token[1]
        self.drop_groups(depth)

    def drop_groups(self, depth: int) -> None:
        """Leaves this many groups open, and ends the definitions that were local to the others."""
        while len(self.groups) > depth:
            if self._outer_meanings:
                for name, meaning in self._outer_meanings.pop(len(self.groups), {}).items():
                    if meaning is None:
                        self.meanings.pop(name, None)
                    else:
                        self.meanings[name] = meaning
            self.groups.pop()

    def close_unclosed(self, depth: int) -> None:
        """Leaves this many groups open. Each of the others is reported, and is cut short."""
        while len(self.groups) > depth:
            group = self.groups[-1]
            children = group.children
            cut = next((i for i, node in enumerate(children) if _ends(group, node)), len(children))
            ends_at_qed = cut < len(children) and _is(children[cut], "\\qed")
            beyond = children[cut:]
            del children[cut:]
            group.end = place_of(children[-1]) if children else group.place
            if group.role is Role.PROOF and not ends_at_qed:
                doubtful = next((i for i, n in enumerate(children) if _is(n, PARAGRAPH)), cut)
                children.insert(doubtful, Flaw("the end of this proof is not marked", group.end))
            if not group.is_open_ended:
                shown = group.name if group.name in _SIGNS else f"\\begin{{{group.name}}}"
                self.fault(f"this {shown} is never closed", (shown, group.place, None), True)
            self.drop_groups(len(self.groups) - 1)
            self.groups[-1].children += beyond


_SIGNS = ("{", "$", "$$", "\\(", "\\[", "\\begingroup")


def _ends(unclosed: Group, node: Node) -> bool:
    """Says whether a group that was never closed is taken to end before this node."""
    if isinstance(node, Group):
        return node.role in (Role.RESULT, Role.ASIDE, Role.PROOF, Role.HEADING)
    if unclosed.is_open_ended:
        return _is(node, "\\qed")
    return _is(node, PARAGRAPH) and unclosed.role not in (Role.RESULT, Role.PROOF)


def _is(node: Node, text: str) -> bool:
    return isinstance(node, tuple) and node[0] == text
