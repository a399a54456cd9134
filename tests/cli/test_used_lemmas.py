"""A lemma in use gets its own verdict, once in a run, and its user answers to that."""

import re
import subprocess
import sys

import pytest

from margincheck.checks import Claim, Domain, Real, check, conjecture, sharpen
from margincheck.checks.stored import lemma_files
from margincheck.checks.verdicts import judging
from margincheck.theory import InvalidInput

SIZE = """
[two]
let = ["n: natural", "v: vector(n - 1)"]
steps = ["v @ v >= 0"]
then = "n >= 2"
expected = "proved"

[user]
let = ["m: natural"]
using = ["two(n = {value})"]
then = "{then}"
expected = "proved"
"""
CITED = """
[L]
let = {let}
then = "{then}"
cited = "book"

[U]
let = {let}
using = ["L"]
then = "{follows}"
expected = "{expected}"
"""
HEAVY = """
[heavy]
let = ["g ~ gaussian", "t: real"]
then = "E(exp(g^2)) >= t"
cited = "the integral diverges"

[from-heavy]
let = ["x: real", "g ~ gaussian"]
using = ["heavy(t = E(exp(g^2)) + 1, g = g)"]
then = "sin(x) <= 1 - 1/10^30"
expected = "proved"
"""
LAW = '["D: distribution", "x ~ D"]'


def only(run, saved, text, id, *options):
    (found,) = run("verify", f"{saved(text, 'l.toml')}::{id}", "--json", *options).json["claims"]
    return found


def chain(count):
    """Each lemma follows from the one before it, and the first is cited."""
    tables = ['[L0]\nlet = "x: positive"\nthen = "sin(x) <= x"\ncited = "book"']
    tables += [
        f'[L{i}]\nlet = "x: positive"\nthen = "sin(x) <= x + {i}/100"\nusing = "L{i - 1}"'
        '\nexpected = "proved"'
        for i in range(1, count)
    ]
    return "\n".join(tables)


def test_a_size_in_a_lemma_is_a_premise_for_its_user(run, saved, folder):
    text = SIZE.format(value="1", then="m^2 == O(m)")
    assert only(run, saved, text, "user")["verdict"] == "refuted"
    assert check(lemma_files.read(folder / "l.toml")["user"]).verdict == "refuted"


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["n: natural", "v: vector(n - 1)"], "n >= 2"),
        (["n, k: natural", "v: vector(n - k)"], "n >= 2"),
        (["n: natural", "D: distribution(n - 1)"], "n >= 2"),
        (["n: natural", "s ~ rademacher(n - 1)"], "n >= 2"),
    ],
)
def test_that_holds_for_each_size_whether_its_array_is_read_or_not(let, then):
    lemma = conjecture("two", let=let, then=then, cited="its declarations")
    user = conjecture(
        "user", let="n: natural", then="1 == O(n - 1)", using=lemma, expected="proved"
    )
    result = check(user)
    assert (result.verdict, result.note.startswith("its bound is 0")) == ("refuted", True)


def test_an_infinite_mean_is_no_value_for_a_lemmas_number(run, saved, folder):
    assert only(run, saved, HEAVY, "from-heavy")["verdict"] == "inconclusive"
    assert check(lemma_files.read(folder / "l.toml")["from-heavy"]).proof is None


@pytest.mark.parametrize(("value", "is_proved"), [("exp(g^2)", False), ("exp(g)", True)])
def test_a_lemma_on_every_law_is_used_only_where_its_means_are_finite(run, saved, value, is_proved):
    text = f"""
        [finite]
        let = {LAW}
        then = "abs(E(x)) <= E(abs(x)) and E(abs(x)) < oo"
        cited = "book"

        [user]
        let = ["n: large", "g ~ gaussian"]
        using = "finite(x = {value})"
        then = "abs(E({value})) <= E(abs({value})) + 1/n and E(abs({value})) < oo"
        expected = "proved"
    """
    assert (only(run, saved, text, "user", "--seconds", 20)["verdict"] == "proved") is is_proved


def test_a_user_of_a_false_order_is_refuted_like_its_lemma(run, saved):
    parts = {"let": LAW, "then": "E(x^2) == O(Var(x))", "follows": "E(x)^2 == O(Var(x))"}
    assert only(run, saved, CITED.format(**parts, expected="proved"), "U")["verdict"] == "refuted"


@pytest.mark.parametrize("expected", ["held", "proved"])
@pytest.mark.parametrize(
    ("let", "then", "follows", "words"),
    [
        # It takes more than a glance to refute the first, and the second is sampled.
        ('"v: vector(n)"', "sum(sin(v)) <= 40", "sum(sin(v)) <= 10^9", "which is refuted"),
        ('["g ~ gaussian", "x: real"]', "E(abs(g)) + sin(x) <= 1", "sin(x) < 1.5", "is refuted"),
        ('"v: vector(n)"', "norm(v, 1) == O(norm(v))", "norm(v) == O(norm(v, 3)*n)", "in doubt"),
    ],
)
def test_a_lemma_that_may_be_false_keeps_its_user_from_a_pass(
    run, saved, let, then, follows, words, expected
):
    text = CITED.format(let=let, then=then, follows=follows, expected=expected)
    found = only(run, saved, text, "U", "--seconds", 12)
    if found["proof"]:
        assert "L" not in found["proof"]["facts"]
    else:
        assert (found["verdict"], words in found["note"]) == ("inconclusive", True)


def test_a_claim_that_fails_though_it_follows_from_a_cited_lemma_is_refuted():
    """The lemma fails only so near π/2 that its own search sees nothing."""
    lemma = conjecture("L", let="x: real", then="sin(x) <= 1 - 1/10^30", cited="book")
    given, then = "x == 1.5707963267948966192313", "sin(x) <= 1 - 1/10^31"
    user = conjecture("U", let="x: real", given=given, then=then, using=lemma, expected="proved")
    assert (check(lemma).verdict, check(user).verdict) == ("held", "refuted")


def test_doubt_passes_up_a_chain(run, saved):
    """The first is false. The others are true, and the prover cannot show them by itself."""
    text = chain(3).replace("x: positive", "A: psd(2)").replace("<= x + ", ">= 1 - ")
    text = text.replace("<= x", ">= 2").replace("sin(x)", "det(expm(A))")
    found = only(run, saved, text, "L2", "--seconds", 10)
    assert (found["verdict"], found["note"]) == (
        "inconclusive",
        "it uses L1, which is in doubt: it uses L0, which is refuted",
    )


@pytest.fixture
def judged(monkeypatch, folder):
    """The ids of the claims that get a verdict, in any process."""
    log, judge = folder / "judged.txt", judging.judge

    def noting(claim, *arguments, **options):
        with log.open("a") as file:
            print(claim.id, file=file)
        return judge(claim, *arguments, **options)

    monkeypatch.setattr(judging, "judge", noting)
    return lambda: log.read_text().split()


@pytest.mark.parametrize("target", ["l.toml", "l.toml::L5"])
def test_each_lemma_of_a_chain_is_judged_once(run, saved, judged, target):
    saved(chain(6), "l.toml")
    last = run("verify", target, "--json", "--jobs", 2).json["claims"][-1]
    assert (last["verdict"], last["proof"]["assumed"]) == ("proved", {"L0": "book"})
    assert judged() == [f"L{i}" for i in range(6)]


def test_so_it_is_under_pytest_in_any_order(saved, folder, judged):
    saved("\n".join(reversed(chain(4).replace("\n[", "\n\n[").split("\n\n"))), "lemmas.toml")
    assert pytest.main(["-q", "-p", "no:cacheprovider", "-p", "no:xdist", str(folder)]) == 0
    assert judged() == [f"L{i}" for i in range(4)]


def test_a_lemma_that_asks_for_no_proof_gets_one_when_it_is_used(run, saved):
    text = chain(2).replace('cited = "book"\n', "").replace("sin(x)", "log(x)")
    lemma, user = run("verify", saved(text, "l.toml"), "--json").json["claims"]
    assert (lemma["verdict"], user["verdict"], user["proof"]["facts"]) == ("held", "proved", [])


def test_a_program_may_give_the_lemma_itself():
    lemma = conjecture("L", let="x: positive", then="sin(x) <= x", cited="book")
    mine = {"let": "y: real", "given": ["y > 1", "y < 9"], "then": "sin(y)/y <= 1"}
    for using in (lemma, [lemma]):
        user = conjecture("U", **mine, using=using, rests_on=[lemma], expected="proved")
        assert check(user).proof.assumed == {"L": "book"}
    found = sharpen(user, profile="quick")
    assert found.premises[1].proof.facts == ("L",)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"using": [3]}, "`using` takes claims with a formula, or their ids, and not 3"),
        ({"using": 3}, "`using` takes claims with a formula, or their ids, and not 3"),
        ({"rests_on": [None]}, "U: rests_on takes claims or their ids"),
        ({"cited": True}, "U: `cited` must name a source, not True"),
        ({"steps": 3}, "3 must be text"),
    ],
)
def test_anything_else_is_refused(wrong, message):
    with pytest.raises(InvalidInput, match=f"^{re.escape(message)}$"):
        conjecture("U", let="x: real", then="x^2 >= 0", **wrong)


def test_check_refuses_a_lemma_that_the_language_cannot_say():
    lemma = Claim("L", over=Domain("numbers", x=Real()), then=lambda x: x > 0)
    with pytest.raises(InvalidInput, match="cannot say it"):
        check(conjecture("U", let="x: real", then="x^2 >= 0", using=lemma))


@pytest.mark.sweep('"sin(x) <= x"-"sin(x) <= "-it uses L0, which is faulty')
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"sin(x) <= x"', '"sin(x) <= "', "it uses L0, which is faulty"),
        ('using = "L0"', 'using = "L9"', "no claim has the id 'L9'"),
        ('using = "L0"', 'using = "L2"', "which rests on"),
    ],
)
def test_under_pytest_the_user_of_a_faulty_lemma_fails_with_one_message(saved, old, new, words):
    saved(chain(3).replace(old, new), "lemmas.toml")
    arguments = [sys.executable, "-m", "pytest", "-rA", "-p", "no:hypothesispytest"]
    out = subprocess.run(arguments, capture_output=True, text=True).stdout
    assert (words in out, "FAILED lemmas.toml::L2" in out, ".py" in out) == (True, True, False)
