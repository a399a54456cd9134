"""Float code against margincheck's formulas. Run it with pytest, or with `margincheck verify`.

The first two functions are right. Each of the others has a slip, which its claim pins as caught.
"""

from itertools import product

import numpy as np

from margincheck.checks import agrees


def first_crossing(descending, level):
    tails = np.append(np.cumsum(descending[::-1])[::-1][1:], 0)
    return 1 + int(np.argmax(tails <= level * np.arange(1, len(tails) + 1, dtype=tails.dtype)))


def k_gamma(spectrum, gamma):
    return first_crossing(np.sort(spectrum)[::-1], gamma**2)


def is_shattered(points, gamma):
    if np.linalg.matrix_rank(points) < len(points):
        return False
    labellings = np.array(list(product((1, -1), repeat=len(points))))
    forms = (labellings @ np.linalg.inv(points @ points.T) * labellings).sum(axis=1)
    return forms.max() <= 1 / gamma**2


agrees("my-k", k_gamma, "k_gamma(gamma)", over="spectra", exact_ties=True)
agrees("my-shattering", is_shattered, "margin >= gamma", over="points")

SLIPS = {
    "no-sort": lambda spectrum, gamma: first_crossing(spectrum, gamma**2),
    "float32": lambda spectrum, gamma: k_gamma(spectrum.astype(np.float32), np.float32(gamma)),
    "off-by-one": lambda spectrum, gamma: k_gamma(spectrum, gamma) - 1,
    "gamma-for-its-square": lambda spectrum, gamma: k_gamma(spectrum, gamma**0.5),
    "floor": lambda spectrum, gamma: k_gamma(np.maximum(spectrum, 1e-12), gamma),
    "truncation": lambda spectrum, gamma: k_gamma(np.sort(spectrum)[-1000:], gamma),
}
for name, slip in SLIPS.items():
    agrees(name, slip, "k_gamma(gamma)", over="spectra", expected="refuted")
