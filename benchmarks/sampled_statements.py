"""Statements whose P or E is known in closed form, so that their truth is known too."""

import random

from mpmath import mp, mpf

mp.dps = 60
SCALES = ["1", "3", "10^-9", "10^12", "10^-160", "10^160", "10^-320", "10^308"]
SHIFTS = ["0", "0", "1", "10^8", "10^17", "-10^30"]


def _value(text: str) -> mpf:
    base, _, power = text.lstrip("-").partition("^")
    return (-1) ** text.startswith("-") * mpf(base) ** int(power or 1)


def _decimal(value: mpf) -> str:
    mantissa, _, power = mp.nstr(value, 12, min_fixed=1, max_fixed=0).partition("e")
    return f"({mantissa}*10^({int(power or 0)}))"


def _norm_of_gaussians(n: int) -> mpf:
    return mp.sqrt(2) * mp.gamma(mpf(n + 1) / 2) / mp.gamma(mpf(n) / 2)


def known(rng: random.Random) -> tuple[list[str], str, mpf]:
    """Declarations, a P or an E, and its value."""
    a, c, n = rng.choice(SCALES), rng.choice(SHIFTS), rng.choice([2, 5, 30])
    t, rare, power = rng.choice([-3, 0, 1, 2, 4, 6]), rng.choice([1, 3, 6, 9]), rng.randint(1, 25)
    x, g, u, scale = "x ~ gaussian", f"g ~ gaussian({n})", f"u ~ uniform({n})", _value(a)
    moment = 2 ** (mpf(power) / 2) * mp.gamma(mpf(power + 1) / 2) / mp.sqrt(mp.pi)
    return rng.choice(
        [
            ([x], f"P({a}*x + {c} > {a}*({t}) + {c})", mp.ncdf(-t)),
            ([x], f"P({a}*({a}*x) > 0)", mpf(1) / 2),
            ([x], f"P(exp({a}*x) > 0)", mpf(1)),
            ([x], f"P(exp({a}*x) > 1)", mpf(1) / 2),
            ([u], f"P({a}*prod({a}*u) != 0)", mpf(1)),
            ([u], f"P(max(u) + {c} <= 1/2 + {c})", (mpf(3) / 4) ** n),
            (
                [g],
                f"P({a}*(g @ g) >= {a}*{n + t + 3})",
                mp.gammainc(n / 2, (n + t + 3) / 2, mp.inf, True),
            ),
            (["s ~ rademacher(41)"], f"P(({a}*sum(s)) % (2*{a}) == {a})", mpf(1)),
            ([x], f"E(abs(({a}*x + {c}) - ({c})))", scale * mp.sqrt(2 / mp.pi)),
            ([x], f"E({a}*abs(x)^{power})", scale * moment),
            ([x], f"E({a}*exp({t}*x))", scale * mp.exp(mpf(t) ** 2 / 2)),
            ([x], f"E({a}*max(x - ({t}), 0))", scale * (mp.npdf(t) - t * mp.ncdf(-t))),
            ([x, f"b ~ bernoulli(10^-{rare})"], f"E(abs(x) + 10^{rare}*b)", 1 + mp.sqrt(2 / mp.pi)),
            (["x, y ~ gaussian"], f"E(exp({t}*x - ({t})^2/2) + y)", mpf(1)),
            ([g], f"E(norm({a}*g))", scale * _norm_of_gaussians(n)),
            ([u], f"E({a}*max(u))", scale * (n - 1) / (n + 1)),
        ]
    )


def true_statement(rng: random.Random) -> tuple[list[str], str]:
    """A bound that is tight to nine digits."""
    let, chance, value = known(rng)
    sign, factor = rng.choice([("<=", 1 + mpf(10) ** -9), (">=", 1 - mpf(10) ** -9)])
    return let, f"{chance} {sign} {_decimal(value * factor)}"


def false_statement(rng: random.Random) -> tuple[list[str], str]:
    """A bound on the mean of a polynomial or of a norm, wrong by 5%."""
    a, n, half = rng.choice(SCALES[:6]), rng.choice([2, 5, 30]), rng.randint(1, 6)
    chance, value = rng.choice(
        [
            (f"E({a}*g[1]^{2 * half})", mp.fac2(2 * half - 1)),
            (f"E({a}*(g @ g)^2)", mpf(n * (n + 2))),
            (f"E({a}*norm(g))", _norm_of_gaussians(n)),
            (f"E({a}*sum(abs(g)))", n * mp.sqrt(2 / mp.pi)),
        ]
    )
    sign, factor = rng.choice([("<=", 0.95), (">=", 1.05)])
    return [f"g ~ gaussian({n})"], f"{chance} {sign} {_decimal(_value(a) * value * factor)}"
