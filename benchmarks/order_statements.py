"""Orders of sums, products, powers, maxima and logarithms, and their ratios far out along rays."""

import random
from fractions import Fraction

import mpmath

LET = ["n, k: natural", "x: positive"]
_LEAVES = ["n", "n", "k", "k", "x", "1", "2"]
_FORMS = ["({} + {})", "({} + {})", "{}*{}", "{}/({})", "max({}, {})", "min({}, {})", "sqrt({})"]
_FORMS += ["({})^2", "({})^(1/3)", "log(2 + {})", "log(1 + {})"]
_DIFFERENCES = ["abs({} - {})", "max({} - {}, 1)"]
_FAR, _BOUNDED = 1000, 100  # t is 10 to this power; and no constant here is larger than that


def expression(rng: random.Random, forms: list[str], depth: int) -> str:
    if rng.random() >= depth / 2.5:
        return rng.choice(_LEAVES)
    form = rng.choice(forms)
    return form.format(*(expression(rng, forms, depth - 1) for _ in range(form.count("{}"))))


def statement(rng: random.Random) -> tuple[str, str, bool]:
    """The two sides, and whether they subtract. The right side often holds much of the left."""
    forms = _FORMS + _DIFFERENCES * (rng.random() < 0.3)
    left, right = (expression(rng, forms, 3) for _ in range(2))
    right = rng.choice([right, f"{right} + {expression(rng, forms, 2)}", f"sqrt({left})*{right}"])
    right = rng.choice([right, right, f"max({left}, {right})*{expression(rng, forms, 1)}"])
    return left, right, " - " in left + right


def ratio(left: str, right: str, values: dict[str, str], digits: int = _FAR) -> mpmath.mpf:
    """By mpmath, which shares nothing with the product. Both sides are our own generated text."""
    with mpmath.workdps(6 * _FAR if " - " in left + right + str(values) else 50):
        names = {"sqrt": mpmath.sqrt, "log": mpmath.log, "log1p": mpmath.log1p, "ceil": mpmath.ceil}
        names["t"] = mpmath.mpf(10) ** digits

        def at(text: str) -> mpmath.mpf:
            return mpmath.mpf(
                eval(text.replace("^", "**").replace("log(1 + ", "log1p("), dict(names))
            )

        names |= {name: at(text) for name, text in values.items()}
        try:
            a, b = abs(at(left)), at(right)
        except ZeroDivisionError:
            return mpmath.mpf(0)  # a case with no value is no counterexample
        return a / b if b else mpmath.inf if a else mpmath.mpf(0)


def stays_bounded(left: str, right: str, rng: random.Random) -> bool:
    def ray(low: int) -> str:
        return f"{rng.randint(1, 3)}*t^({Fraction(rng.randint(low, 2))})"

    rays = ({"n": ray(0), "k": ray(0), "x": ray(-2)} for _ in range(6))
    far = [(ratio(left, right, each), each) for each in rays]
    # A constant may be large, so a large ratio counts only if it has also grown.
    return all(x < _BOUNDED or x < 1.1 * ratio(left, right, each, _FAR // 10) for x, each in far)


def grows(left: str, right: str, family: dict[str, str]) -> bool:
    values = {"n": "1", "k": "1", "x": "1", **family}
    far = ratio(left, right, values)
    return far == mpmath.inf or far > 1.01 * ratio(left, right, values, _FAR // 10)
