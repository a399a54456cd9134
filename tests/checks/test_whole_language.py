"""Generated statements of the whole language: the encoding, renaming, and the gradients.

For a longer run, set the environment variable STATEMENTS, such as to 20000.
"""

import os
import random
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from margincheck.checks import conjecture
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.formula.printing import text
from margincheck.checks.gradients.program import NoGradient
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
from margincheck.checks.kernel.plain import narrow_plain
from margincheck.checks.kinds import Real
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.checks.search.joint_space import JointSpace
from margincheck.checks.search.landscape import Landscape, Moving, Starts
from margincheck.checks.search.scalars import ScalarSolver
from margincheck.checks.search.terrain import Site, Terrain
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


GRADIENTS, STEP, HUGE = 600, 1e-6, 1e7


def drawn_claim(seed, sort):
    """A claim on a number, or a condition with a premise, whose means are all finite sums."""
    chance = random.Random(seed)
    while True:
        texts = [generated(chance, sort, chance.choice([2, 3, 3])) for _ in range(2)]
        given, then = ([], f"{texts[0]} <= 0") if sort == "n" else (texts[:1], texts[1])
        written = " ".join([*given, then])
        used = [name for name in DECLARATIONS if re.search(rf"(?<![\w$]){name}\b", written)]
        lines = ["n: natural", *dict.fromkeys(x for name in used for x in DECLARATIONS[name])]
        let, given, (then,) = ([named(x, NAMINGS[0]) for x in xs] for xs in (lines, given, [then]))
        with suppress(InvalidInput):
            if not is_sampled(claim := conjecture("c", let=let, given=given, then=then)):
                return claim


def slopes_agree(landscape, starts, height, rng):
    """Compares the gradient with differences of `height`, and says at how many starts it could.

    It cannot where there is no value, nor at a kink, where the differences on two sides disagree.
    Nor can it where some part is huge, since rounding then spoils the differences.
    """
    direction = rng.normal(size=starts.points.shape)
    slopes = np.vecdot(landscape.view(starts).gradients, direction)
    far, below, here, above = (
        height(replace(starts, points=starts.points + x * STEP * direction))
        for x in (-30, -1, 0, 1)
    )
    differences = (above - below) / (2 * STEP)
    is_smooth = np.isclose((here - far) / (30 * STEP), (above - here) / STEP, rtol=1e-2, atol=1e-7)
    for each in landscape.values(starts):
        is_smooth &= ~(np.abs(each * 1.0) > HUGE).reshape(len(each), -1).any(axis=1)
    assert slopes[is_smooth] == pytest.approx(differences[is_smooth], rel=1e-3, abs=1e-6)
    return np.sum(is_smooth & (np.abs(differences) > 1e-4))


def has_a_right_gradient(seed):
    """Holds a number's value and gradient to the search's other evaluator, in floats."""
    claim, rng = drawn_claim(seed, "n"), np.random.default_rng(seed)
    variables, formula, node = claim.over.variables, FloatClaim(claim), claim.conclusion.left
    space = JointSpace(claim, variables, rng)
    reals = {name: kind for name, kind in variables.items() if isinstance(kind, Real)}
    wholes = {"k": 2, "n": 3} | {axis: int(rng.integers(2, 5)) for axis in space.axes}
    numbers = {name: np.float64(value) for name, value in wholes.items()}
    own = {
        name: each.coordinates(
            each.unstructured(3, space.kinds[name].shape_at(wholes)), by_factors=seed % 3 == 0
        )
        for name, each in space.spaces.items()
    }
    points = [*(each.free.reshape(3, -1) for each in own.values()), np.zeros((3, len(reals)))]
    points = np.hstack(points) + 0.5 * rng.normal(size=np.hstack(points).shape)
    starts = Starts(points, {name: each.fixed for name, each in own.items()}, np.ones(3))
    arrays = {name: Moving(each.free.shape[1:], each.formula) for name, each in own.items()}
    # A height is the inverse hyperbolic tangent of minus the slack, and so this number over 100.
    slack = applied("tanh", chained(node, "/", -100))
    try:
        landscape = Landscape(slack, [], formula.evaluation(numbers), arrays, reals, [])
    except (NoGradient, TooMuchWork):
        return False

    def height(at):
        values = {name: x[:, None] for name, x in landscape.variables(at).items()}
        found = np.broadcast_to(formula.value(node, values | numbers), (3, 1))[:, 0] / 100
        return np.where(np.abs(found) < 3, found, np.nan)

    wanted = height(starts)
    has_value = np.isfinite(wanted)
    assert landscape.view(starts).heights[has_value] == pytest.approx(wanted[has_value], abs=1e-9)
    return slopes_agree(landscape, starts, height, rng) > 0


def has_a_right_slack(seed):
    """Holds a condition's height, with its premise's barrier, to its own finite differences."""
    claim, rng = drawn_claim(seed, "c"), np.random.default_rng(seed)
    formula, space = FloatClaim(claim), JointSpace(claim, claim.over.variables, rng)
    solver = ScalarSolver(formula, claim.over.variables, space)
    site = Site(3, dict.fromkeys(space.axes, 3), ())
    try:
        terrain = Terrain(formula, space, solver)
    except NoGradient:
        return False
    arrays = {
        n: space.spaces[n].unstructured(3, x.shape_at(site.sizes)) for n, x in space.kinds.items()
    }
    starts = terrain.starts(
        arrays, np.zeros((3, terrain.numbers)), np.full(3, 0.5), by_factors=False
    )
    moving = terrain.moving(site, by_factors=False)
    if (landscape := terrain.landscape(site, moving, is_deep=seed % 2 == 0)) is None:
        return False
    starts = replace(starts, barriers=np.ones(3))

    def height(at):
        view = landscape.view(at)
        return np.where(np.abs(view.gains) < 0.999, view.heights, np.nan)

    return slopes_agree(landscape, starts, height, rng) > 0


@pytest.mark.parametrize(
    ("check", "share"), [(has_a_right_gradient, 0.35), (has_a_right_slack, 0.2)]
)
def test_each_gradient_agrees_with_finite_differences(check, share):
    count = 0
    for seed in range(GRADIENTS):
        try:
            with np.errstate(all="ignore"):
                count += check(seed)
        except Exception as error:
            claim = drawn_claim(seed, "n" if check is has_a_right_gradient else "c")
            error.add_note(f"statement {seed}: {' => '.join(map(text, claim.formulas))}")
            raise
    assert count > share * GRADIENTS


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
