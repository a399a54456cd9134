"""Each statement of examples/paper_lemmas.toml gets its verdict."""

import tomllib
from pathlib import Path

import pytest

from margincheck.checks import check, conjecture

EXAMPLES = Path(__file__).parents[2] / "examples" / "paper_lemmas.toml"
LEMMAS = tomllib.loads(EXAMPLES.read_text(encoding="utf-8"))
SLIPS = [id for id, lemma in LEMMAS.items() if lemma.get("expected") == "refuted"]


@pytest.mark.sweep(*SLIPS, "pell", "sauer", "gradient-descent")
@pytest.mark.parametrize("id", LEMMAS)
def test_it_gets_its_verdict(id):
    parts = {"given" if key == "if" else key: value for key, value in LEMMAS[id].items()}
    result = check(conjecture(id, **parts), profile="quick")
    assert result, str(result)


@pytest.mark.parametrize(
    ("given", "then"),
    [
        ("x > 0", "all(t*x < x for t in real if t < 1)"),
        ("any(t^2 == x for t in real)", "x >= 0"),
    ],
)
def test_a_quantifier_that_is_opened_can_be_proved(run, given, then):
    ran = run("prove", "--let", "x: real", "--if", given, "--then", then)
    assert (ran.status, ran.out.split(":")[0]) == (0, "proved")
