"""The examples that `sample_complexity` advises, beside where scikit-learn's tuned SVM gets there.

The peer is SVC with an intercept, on the same standardised rows. It is tuned in two ways: by
cross-validation on each sample, or by the one C that is best for samples of that size, which is how
the advice picks its margin. Its size is where its mean error on the other rows falls to the target.
"""

import math
import sys
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from sklearn import datasets
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from margincheck import theory

# The data, the class that is set against the rest, and the target error.
PROBLEMS = {"digits": (8, 0.06), "breast_cancer": (1, 0.05), "wine": (1, 0.06)}
TRIALS, COSTS = 40, np.geomspace(0.01, 100, 5)
TUNINGS = ("each sample", "each size")


def peer_error(rows: np.ndarray, labels: np.ndarray, kernel: str, size: int, tuning: str) -> float:
    rng, errors = np.random.default_rng(size), []
    for _ in range(TRIALS):
        training, test = np.split(rng.permutation(len(rows)), [size])
        rarer = np.bincount(labels[training], minlength=2).min()
        models = [SVC(kernel=kernel, C=cost) for cost in COSTS]
        if tuning == "each sample":
            search = GridSearchCV(SVC(kernel=kernel), {"C": COSTS}, cv=StratifiedKFold(5))
            models = [search if rarer >= 5 else SVC(kernel=kernel)]
        if not rarer:
            models = [DummyClassifier()] * len(models)
        fitted = (model.fit(rows[training], labels[training]) for model in models)
        errors.append([1 - model.score(rows[test], labels[test]) for model in fitted])
    return float(np.mean(errors, axis=0).min())


def peer_size(error_at: Callable[..., float], target: float, start: float, most: int) -> float:
    """Steps of √2 from the start until the error crosses the target, and then interpolation."""
    size = round(min(start, most / 2))
    error = error_at(size)
    step = 2**0.5 if error > target else 0.5**0.5
    while 2 <= (further := round(size * step)) < most:
        other = error_at(further)
        if (other > target) != (error > target):
            return size * (further / size) ** ((error - target) / (error - other))
        size, error = further, other
    return math.inf


def row(name: str, kernel: str | None) -> list[object]:
    positive, target = PROBLEMS[name]
    rows, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
    rows, labels = scale(rows), (classes == positive).astype(int)
    found = theory.sample_complexity(rows, labels, target_error=target, bias=True, kernel=kernel)
    cells: list[object] = [name, kernel or "none", target, f"{found.size.value:.0f}"]
    for tuning in TUNINGS:
        error_at = partial(peer_error, rows, labels, kernel or "linear", tuning=tuning)
        peer = peer_size(error_at, target, found.size.value, len(rows))
        cells += [f"{peer:.0f}", f"{found.size.value / peer:.2f}"]
    return cells


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peers = "".join(f" SVC, tuned for {tuning} | ratio |" for tuning in TUNINGS)
    print(f"| data | kernel | error | advised |{peers}\n|{'---|' * 8}")
    with threadpool_limits(1):
        for name, kernel in product(sys.argv[1:] or PROBLEMS, (None, "rbf")):
            print("| " + " | ".join(map(str, row(name, kernel))) + " |", flush=True)
