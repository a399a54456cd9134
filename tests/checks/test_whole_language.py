"""Generated statements of the whole language: the encoding against the evaluator, and renaming.

For a longer run, set the environment variable STATEMENTS, such as to 20000.
"""

import os
import random
import re
from contextlib import suppress

import pytest

from margincheck.checks import conjecture
from margincheck.checks.formula.printing import text
from margincheck.checks.kernel.audit.case import Missing
from margincheck.checks.kernel.audit.cases import cases_for
from margincheck.checks.kernel.audit.comparing import differ
from margincheck.checks.kernel.audit.encoding import audit_encoding
from margincheck.checks.kernel.audit.growth import audit_growth
from margincheck.checks.kernel.audit.reading import audit_reading
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.growth.magnitudes import encoded
from margincheck.checks.kernel.narrowing import narrow_plain
from margincheck.theory.errors import InvalidInput

STATEMENTS, BATCH = int(os.environ.get("STATEMENTS", 200)), 50
# A bound name is written as a letter after a $. In the second naming, those of the statement are
# those of the abbreviations and the sequences too.
NAMINGS = [dict(zip("ijlrq", names, strict=True)) for names in ("ijlrq", "tijit")]
DECLARATIONS = {
    "x": ["x: real"],
    "y": ["y: real"],
    "c": ["c: positive"],
    "k": ["k: integer"],
    "v": ["v: vector(n)"],
    "w": ["w: nonnegative(n)"],
    "s": ["s: signs(n)"],
    "u": ["u: weights(n)"],
    "A": ["A: matrix(n, n)"],
    "S": ["S: symmetric(n)"],
    "M": ["M: psd(n)"],
    "H": ["H: pd(n)"],
    "Q": ["Q: projection(n)"],
    "U": ["U: orthogonal(n)"],
    "X": ["D: distribution", "X ~ D"],
    "Y": ["D: distribution", "Y ~ D"],
    "Z": ["D: distribution", "Z ~ D(n)"],
    "g": ["g ~ gaussian"],
    "z": ["z ~ rademacher(n)"],
    "B": ["c: positive", "B ~ bernoulli(c)"],
    "o": ["o ~ uniform"],
    "G": ["G ~ gaussian(n)"],
    "V": ["C: distribution(n)", "V ~ C"],
    "R": ["R: matrix(m, n)"],
    "T": ["x: real", "T(0) = oo if x > 1 else x", "T($q) = T($q - 1) + 1"],
    "L": ["D: distribution", "X ~ D", "L(0) = X", "L($q) = L($q - 1)*X + $q"],
    "f": ["f(h) = sum(h^2 - $r for $r in 1..n)"],
    "F": ["F(h) = max(h*$q + sum($r*h for $r in 1..$q) for $q in 1..2)"],
    "a": ["x: real", "a(0) = x", "a($q) = a($q - 1)/2 + sum($q - $r for $r in 1..n)"],
    "b": ["b(1) = 1", "b(2) = 1/2", "b($q) = b($q - 1) + 1/b($q - 2) - $q"],
    "W": ["v: vector(n)", "A: matrix(n, n)", "W(0) = v", "W($q) = A @ W($q - 1) + $q*v"],
}
# In a form, <n> is a number, <v> a vector, <m> a matrix, <c> a condition, <p> a place and <e> an
# end of a range. <n+> is a number that may read a new index #, and <n~> one that may read draws.
LEAVES = {
    "n": ["x", "y", "c", "n", "k", "x", "0", "1", "2", "(1/2)", "(-1)", "(n - 1)", "(x - 1)"],
    "v": ["v", "v", "v", "w", "s", "u", "R[1]"],
    "m": ["A", "A", "S", "M", "H", "Q", "U", "I(n)", "(R.T @ R)"],
    "p": ["1", "1", "n", "n", "2", "k", "(n - 1)"],
    "e": ["n", "n", "n", "n", "2", "k", "n - 1", "n + 1", "floor(c)", "n/k"],
}
DRAWS = {"n": ["X", "X", "Y", "g", "g", "B", "o", "sum(Z)", "L(n)"], "v": list("zZVG")}
FORMS = {
    "n": """
        (<n> + <n>); (<n> - <n>); (<n>*<n>); (<n>/<n>); (<n> + <n>); (<n>*<n>); (-<n>); <n>^2
        <n>^3; <n>^-1; <n>^(1/3); <n>^(3/2); <n>^0; c^<n>; <n>^k; sqrt(<n>); abs(<n>); sign(<n>)
        floor(<n>); ceil(<n>); (<n> % <n>); min(<n>, <n>); max(<n>, <n>); (<n> if <c> else <n>)
        exp(<n>); log(<n>); log2(<n>); sin(<n>); cos(<n>); cosh(<n>); sinh(<n>); tanh(<n>)
        erf(<n>); Phi(<n>); factorial(<n>); binom(<n>, <p>); xlogy(<n>, <n>); kl(<n>, <n>); pi; e
        (oo if <c> else <n>); (<v> @ <v>); (<v> @ <m> @ <v>); <v>[<p>]; <v>[<p>]; <m>[<p>, <p>]
        sum(<v>); prod(<v>); max(<v>); min(<v>); norm(<v>); norm(<v>, 1); norm(<v>, 3)
        norm(<v>, oo); norm(<v>, <n>); norm(<m>); trace(<m>); trace(<m>); det(<m>); rank(<m>)
        opnorm(<m>); eig(<m>, <p>); sv(<m>, <p>); tail(<m>, <p>); k_gamma(<m>, <n>); sum(<m>*<m>)
        sum(<n+> for # in 1..<e>); sum(<n+> for # in 1..n); sum(<n+> for # in <p>..<e>)
        sum(<n+> for # in 1..n); sum(<n+> for # in 0..<e> if <c+>); prod(<n+> for # in 1..<e>)
        max(<n+> for # in <p>..<e>); min(<n+> for # in 1..n if <c+>); sum(<n+> for # in 2..n)
        E(<n~>); E(<n~>); E(<n~>); E(<n~>*<n~>); P(<c~>); P(<c~>); Var(<n~>)
        f(<n>); f(<n>); F(<n>); a(<p>); a(<p>); b(<p>); b(<p> + 2); T(<p>); kl(u, <v>); sv(R, <p>)
        shattering_margin(<m>); svm_margin(<m>, <v>); rank(R @ <m>); norm(<n>); norm(R @ <v>)
    """,
    "v": """
        (<v> + <v>); (<v> - <v>); (<n>*<v>); (<v>/<n>); (<v> + <n>); (<v>*<v>); (<m> @ <v>)
        (<v> @ <m>); <m>[<p>]; abs(<v>); sqrt(<v>); <v>^2; exp(<v>); diag(<m>); W(<p>); E(<v~>)
        sum(<v+> for # in 1..<e>); E(<n~>*<v~>)
    """,
    "m": """
        (<m> + <m>); (<m> - <m>); (<n>*<m>); (<m> @ <m>); (<m> @ <m>); <m>.T; inv(<m>); <m>^2
        <m>^-1; <m>^0; sqrtm(<m>); outer(<v>, <v>); diag(<v>); kernel(<m>); (<m>*<m>); abs(<m>)
        sum(<m+> for # in 1..<e>); E(outer(<v~>, <v~>)); expm(<m>); <m>^(3/2); <m>^k; (<m>/<n>)
    """,
    "c": """
        <n> < <n>; <n> <= <n>; <n> == <n>; <n> != <n>; <n> >= <n>; <n> > <n>; <n> <= <n>
        <n> >= <n>; (<c> and <c>); (<c> or <c>); (not <c>); (<c> implies <c>); (<c> iff <c>)
        <v> == <v>; <m> != <m>; <m> >> <m>; <m> << 0; all(<c+> for # in 1..<e>)
        any(<c+> for # in <p>..n); all(<c+> for # in 1..n if <c+>)
    """,
}
FORMS = {
    sort: [form.strip() for line in lines.splitlines() for form in line.split(";") if form.strip()]
    for sort, lines in FORMS.items()
}


def generated(chance, sort, depth, indices="", is_random=False):
    if sort in "pe" or (sort != "c" and (depth <= 0 or chance.random() < 0.15)):
        if is_random and sort in DRAWS and chance.random() < 0.7:
            return chance.choice(DRAWS[sort])
        if indices and sort in "npe" and chance.random() < (0.3 if sort == "e" else 0.6):
            index = f"${chance.choice(indices)}"
            return chance.choice([index, index, f"v[{index}]"]) if sort == "n" else index
        return chance.choice(LEAVES[sort])
    forms = FORMS[sort] if depth > 0 else FORMS[sort][:6]
    form = chance.choice([each for each in forms if "#" not in each or len(indices) < 3])
    index = "ijl"[len(indices) % 3]

    def part(blank):
        inner = indices + index if blank[2] == "+" else indices
        return generated(chance, blank[1], depth - 1, inner, is_random or blank[2] == "~")

    return re.sub(r"<([nvmcpe])([+~]?)>", part, form.replace("#", f"${index}"))


def claims_of(seed):
    """One statement in each naming. A few that are drawn have no random name in a mean."""
    chance = random.Random(seed)
    while True:
        then = generated(chance, "c", chance.choice([2, 3, 3, 4]))
        used = [name for name in DECLARATIONS if re.search(rf"(?<![\w$]){name}\b", then)]
        lines = ["n: natural", *dict.fromkeys(x for name in used for x in DECLARATIONS[name])]
        if chance.random() < 0.15:  # short vectors and small determinants are written out
            then, *lines = (re.sub(r"\bn\b(?!:)", "2", each) for each in (then, *lines))
        with suppress(InvalidInput):
            return [
                conjecture("c", let=[named(x, naming) for x in lines], then=named(then, naming))
                for naming in NAMINGS
            ], lines


def named(line, naming):
    return re.sub(r"\$(\w)", lambda found: naming[found[1]], line)


def is_encoded(seed):
    """Asserts all that can be asserted of one statement, and says if the prover can encode it."""
    (claim, renamed), lines = claims_of(seed)
    goal, other = (goals_of(each)[-1] for each in (claim, renamed))
    cases = cases_for(goal)[seed % 3 : 12 : 3]
    let = [named(each, NAMINGS[1]) for each in lines]
    printed = conjecture("c", let=let, then=text(renamed.conclusion))
    for case in cases:
        found = case.find(claim.conclusion)
        assert not differ(found, case.find(renamed.conclusion)), f"renaming changes it {case}"
        assert not differ(found, case.find(printed.conclusion)), f"printing changes it {case}"
        as_a_lemma = case.find(narrow_plain(claim.conclusion))
        assert as_a_lemma is Missing.NO_VALUE or not differ(found, as_a_lemma), f"widened {case}"
    assert goal.formulas == other.formulas
    audit_reading(goal, cases)
    try:
        problem = Problem(goal, [])
    except NoMethod:
        return False
    audit_encoding(problem, [], cases)
    return True


@pytest.mark.parametrize("start", range(0, STATEMENTS, BATCH))
def test_the_encoding_agrees_with_the_evaluator_whatever_the_bound_names(start):
    count = 0
    for seed in range(start, start + BATCH):
        try:
            count += is_encoded(seed)
        except Exception as error:
            error.add_note(f"statement {seed}: {text(claims_of(seed)[0][0].conclusion)}")
            raise
    assert count > 0.7 * BATCH


GROWING = ["n", "n", "m", "x", "c", "eps", "1", "2", "(1/2)", "(n - 1)"]
OF_ORDERS = [
    *("({} + {})", "({} - {})", "({}*{})", "({}/{})", "{}^2", "{}^-1", "sqrt({})", "{}^(2/3)"),
    *("abs({})", "min({}, {})", "max({}, {})", "log({})", "log(1 + abs({}))", "exp({})"),
    *("floor({})", "ceil({})", "sin({})", "erf({})", "factorial({})", "({} if {} > 1 else {})"),
    *("sum({}/i for i in 1..n)", "sum(i - {} for i in m..n)", "{}^c"),
]


def growing(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(GROWING)
    form = chance.choice(OF_ORDERS)
    return "(" + form.format(*(growing(chance, depth - 1) for _ in range(form.count("{}")))) + ")"


def has_exponents(seed):
    chance = random.Random(seed)
    word = chance.choice(["O", "O", "Omega", "Theta", "Otilde"])
    then = f"{growing(chance, 3)} == {word}({growing(chance, 2)})"
    let = ["n: large", "m: natural", "x: real", "c: positive", "eps: small"]
    try:
        goal = goals_of(conjecture("c", let=let, then=then))[-1]
        magnitudes, _ = encoded(goal, opens_sums=seed % 2 == 0)
    except (InvalidInput, NoMethod):
        return False
    try:
        audit_growth(goal, magnitudes, cases_for(goal)[seed % 3 : 12 : 3])
    except Exception as error:
        error.add_note(f"statement {seed}: {then}")
        raise
    return True


def test_the_signs_and_exponents_of_an_order_agree_with_the_evaluator():
    count = STATEMENTS // 20
    assert sum(map(has_exponents, range(count))) > 0.6 * count
