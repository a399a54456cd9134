"""Cuts LaTeX into tokens. What only sets space or size is dropped, and synonyms become one."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

OPENING, CLOSING, MIDDLE = "opening", "closing", "middle"
RAISED_FIRST = "raised first"  # the side of a ^ that was typed before its subscript


class Token(NamedTuple):
    """`start` and `end` are its place in the LaTeX. `side` is given for a bar that was marked."""

    text: str
    start: int
    end: int
    side: str = ""

    @property
    def is_number(self) -> bool:
        return self.text[-1] in "0123456789" and self.text[0] != "\\"

    @property
    def is_letter(self) -> bool:
        return len(self.text) == 1 and self.text.isalpha()

    @property
    def words(self) -> str | None:
        """The raw words inside a \\text, or None for any other token."""
        return self.text[6:-1] if self.text.startswith("\\text{") else None


def _commands(names: str) -> list[str]:
    return [f"\\{name}" for name in names.split()]


_SMALL_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi"
_GREEK_BY_CHARACTER = {
    **dict(zip("αβγδεζηθικλμνξ", _commands(_SMALL_GREEK), strict=True)),
    **dict(
        zip("πρστυφχψω", _commands("pi rho sigma tau upsilon varphi chi psi omega"), strict=True)
    ),
    **dict(zip("ΓΔΘΛΞΠ", _commands("Gamma Delta Theta Lambda Xi Pi"), strict=True)),
    **dict(zip("ΣΥΦΨΩ", _commands("Sigma Upsilon Phi Psi Omega"), strict=True)),
    **dict(
        zip(
            "ϵϕϑϱςϖϰ", _commands("epsilon phi vartheta varrho varsigma varpi varkappa"), strict=True
        )
    ),
    "ℓ": r"\ell",
}
GREEK = {command: character for character, command in _GREEK_BY_CHARACTER.items()}

_SYNONYMS = {
    r"\le": r"\leq \leqslant \leqq ≤ ⩽ <= \ngtr ≯",
    r"\ge": r"\geq \geqslant \geqq ≥ ⩾ >= \nless ≮",
    r"\ne": r"\neq ≠",
    "<": r"\lt \ngeq \ngeqslant \ngeqq ≱",
    ">": r"\gt \nleq \nleqslant \nleqq ≰",
    "=": "==",
    "|": r"\vert \lvert \rvert",
    r"\|": r"\Vert \lVert \rVert ‖",
    r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm \dotso \hdots ... … ⋯",
    ":=": r"\coloneqq \coloneq \triangleq ≔ ≜",
    "=:": r"\eqqcolon",
    ":": r"\colon",
    r"\to": r"\rightarrow \longrightarrow →",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "(": r"\lparen",
    ")": r"\rparen",
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
    r"\binom": r"\dbinom \tbinom",
    r"\quad": r"\qquad",
    r"\\": r"\cr \newline",
    r"\implies": r"\Rightarrow \Longrightarrow ⇒ ⟹",
    r"\iff": r"\Leftrightarrow \Longleftrightarrow ⇔ ⟺",
    r"\neg": r"\lnot ¬",
    r"\top": r"\intercal ⊤",
    r"\preceq": r"\preccurlyeq ⪯ ≼",
    r"\succeq": r"\succcurlyeq ⪰ ≽",
    r"\hat": r"\widehat",
    r"\tilde": r"\widetilde",
    r"\bar": r"\overline \widebar",
    r"\mathbf": r"\bm \boldsymbol \pmb \mathbold \mathbfit \symbf",
    r"\mathbb": r"\mathbbm \mathds \Bbb \mathbbold",
    r"\operatorname": r"\operatorname*",
    r"\cdot": r"\cdotp · ⋅ ∙",
    "*": r"\ast ∗",
    "-": "− –",
    "'": "′",
    r"\times": "×",
    r"\infty": "∞",
    r"\in": "∈",
    r"\notin": "∉",
    r"\sim": "∼",
    r"\forall": "∀",
    r"\exists": "∃",
    r"\nabla": "∇",
    r"\sum": "∑",
    r"\prod": "∏",
    r"\langle": "⟨",
    r"\rangle": "⟩",
    r"\lceil": "⌈",
    r"\rceil": "⌉",
    r"\lfloor": "⌊",
    r"\rfloor": "⌋",
    r"\lesssim": "≲",
    r"\gtrsim": "≳",
    r"\asymp": "≍",
    r"\approx": "≈",
    r"\pm": "±",
    r"\wedge": "∧",
    r"\vee": "∨",
    r"\mu": "µ",
}
_SPELLING = {other: own for own, others in _SYNONYMS.items() for other in others.split()}
_SPELLING |= _GREEK_BY_CHARACTER
# These orders are read only between numbers, where each is the opposite of another.
_NEGATED = {"=": r"\ne", r"\in": r"\notin", r"\le": ">", r"\ge": "<", "<": r"\ge", ">": r"\le"}
_DROPPED = {r"\,", r"\;", r"\:", r"\!", r"\>", r"\/", "~"}
_DROPPED |= {*_commands("displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits")}
_DROPPED |= {*_commands("nonumber notag thinspace medspace thickspace negthinspace enspace")}
_DROPPED |= {*_commands("allowbreak nobreak relax mathstrut strut qedhere xspace ensuremath")}
_DROPPED |= {*_commands("mathopen mathclose")}
_SIZES = {r"\left": OPENING, r"\right": CLOSING, r"\middle": MIDDLE}
_SIZES |= {r"\mleft": OPENING, r"\mright": CLOSING}
_SIZES |= {
    size + ending: side
    for size in _commands("big Big bigg Bigg")
    for ending, side in {"": "", "l": OPENING, "r": CLOSING, "m": MIDDLE}.items()
}
_MARKED_BARS = {r"\lvert": OPENING, r"\lVert": OPENING, r"\rvert": CLOSING, r"\rVert": CLOSING}
_TEXTS = {*_commands("text mbox hbox textrm textnormal textup textit textsf texttt textsc textbf")}
# Nearly every paper defines these so, and people type them without thinking.
_BLACKBOARD = {*_commands("R N Z E P")}
_UNSEEN = {*_commands("label hspace hspace* vspace phantom hphantom vphantom")}
# The number of arguments that each takes. Without braces, an argument is one digit.
_ARGUMENTS = {"^": 1, "_": 1, r"\sqrt": 1, r"\frac": 2, r"\binom": 2, r"\mathbb": 1, r"\mathbf": 1}
_TOKEN = re.compile(
    r"""\\(?P<edge>begin|end)\s*\{(?P<environment>[^{}]*)\}
    | \\\\\*?(?:\[\s*-?[0-9.]+\s*[a-z]{2}\s*\])?
    | \\(?:operatorname|hspace)\* | \\[A-Za-z]+ | \\.
    | \.\.\. | [0-9]+(?:\.[0-9]+)? | (?<![\w})\]])\.[0-9]+
    | <= | >= | == | := | =: | (?<=\s)!= | \S""",
    re.VERBOSE | re.DOTALL,
)
_ONE_CHARACTER = re.compile(r"\s*\{\w\}")
_OPEN_BRACE, _BRACES = re.compile(r"\s*\{"), re.compile(r"\\.|[{}]", re.DOTALL)


def tokens(tex: str) -> list[Token]:
    """The tokens of any text. Nothing is refused here."""
    found: list[Token] = []
    at, side, follows_a_size, digits_due = 0, "", False, 0
    while match := _TOKEN.search(tex, at):
        typed, (start, at) = match[0], match.span()
        if typed in _DROPPED or (typed[0] == "\\" and typed[1:].isspace()):
            continue
        if typed in _SIZES:
            side, follows_a_size = _SIZES[typed], True
            continue
        text = _spelling(typed)
        if typed == r"\textbf" and _ONE_CHARACTER.match(tex, at):
            text = r"\mathbf"
        elif (typed in _TEXTS or typed in _UNSEEN) and (group := _group_at(tex, at)):
            words, at = group
            if typed in _UNSEEN or not words.strip():
                continue
            text = f"\\text{{{words}}}"
        elif digits_due and typed[0] in "0123456789":
            text, at = typed[0], start + 1
        elif follows_a_size and side and typed in "<>":
            text = r"\langle" if typed == "<" else r"\rangle"
        if text in _BLACKBOARD:
            found.append(Token(r"\mathbb", start, start))
            text = text[1]
        if text in _NEGATED and found and found[-1].text == r"\not":
            text, start = _NEGATED[text], found.pop().start
        if not (follows_a_size and text == "."):
            own_side = _MARKED_BARS.get(typed, side) if text in ("|", r"\|") else ""
            found.append(Token(text, start, at, own_side))
        digits_due = _ARGUMENTS.get(text, 0 if text == "{" else max(digits_due - 1, 0))
        side, follows_a_size = "", False
    return found


@lru_cache(1024)
def _spelling(typed: str) -> str:
    if (match := _TOKEN.match(typed)) and match["edge"]:
        return f"\\{match['edge']}{{{match['environment'].strip()}}}"
    if typed.startswith("\\\\"):
        return "\\\\"
    if typed == "!=":
        return r"\ne"
    if unicodedata.name(typed[0], "").startswith("MATHEMATICAL ITALIC"):
        typed = unicodedata.normalize("NFKC", typed)
    return _SPELLING.get(typed, typed)


def _group_at(tex: str, at: int) -> tuple[str, int] | None:
    """What stands in the braces that open here, and the place after them."""
    if not (opening := _OPEN_BRACE.match(tex, at)):
        return None
    depth = 1
    for brace in _BRACES.finditer(tex, opening.end()):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return tex[opening.end() : brace.start()], brace.end()
    return None


def argument_end(row: list[Token], at: int) -> int | None:
    """The place after the argument that starts here: a group in braces, or else one token.

    A font or an accent takes its own argument along, as in x_\\mathrm{max}.
    """
    while at < len(row) and row[at].text.startswith((r"\math", r"\hat", r"\bar", r"\tilde")):
        at += 1
    depth = 0
    for place in range(at, len(row)):
        depth += (row[place].text == "{") - (row[place].text == "}")
        if depth <= 0:
            return None if depth else place + 1
    return None
