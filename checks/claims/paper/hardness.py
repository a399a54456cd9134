"""From shattered samples to lower bounds on sample complexity: Sections 5 and 6 of the paper."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st

from margincheck.checks import strategies
from margincheck.checks.kinds import Array, Integer, Signs, Weights
from margincheck.checks.kinds.cases import cases_of
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.origin import confirmed, derived, in_paper, reconstructed
from margincheck.checks.model.statistical import Findings, StatisticalClaim, Test
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import points
from margincheck.checks.quantities.points import gamma, k, m, margin
from margincheck.checks.statistics.hypotheses import mean_at_least
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.statistics.scaling import GAMMA, extreme
from margincheck.checks.strategies import distributional
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.distributions.points import Product
from margincheck.theory.distributions.shapes import SHAPES
from margincheck.theory.distributions.tasks import Separated
from margincheck.theory.errors import Undecided
from margincheck.theory.learning import minimisers, numeric, thresholds
from margincheck.theory.learning import symbolic as losses
from margincheck.theory.learning.curves import Experiment
from margincheck.theory.learning.learners import CONSTRUCTION, SVM
from margincheck.theory.shattering import batches, symbolic
from margincheck.theory.shattering import numeric as float_shattering


def _minimiser_with_signs(rows: Matrix, signs: Vector, size: int, gamma: Fraction) -> Vector | None:
    """The construction, if it is in the ball and has no loss on the first `size` points."""
    signed, labels = minimisers.signed(rows, signs), [int(y) for y in signs[:size]]
    w = minimisers.hard_predictor(signed[:size], signed[size:], gamma)
    if w is None or rational.dot(w, w) > 1 or losses.margin_loss(rows[:size], labels, w, gamma):
        return None
    return w


def gets_every_test_point_wrong(points: Matrix, labels: Vector, k: int, gamma: Fraction) -> bool:
    w = _minimiser_with_signs(points, labels, k, gamma)
    tests = zip(points[k:], labels[k:], strict=True)
    return w is not None and all(y * rational.dot(w, x) < 0 for x, y in tests)


_with_labels = {**points.domain.variables, "labels": Signs()}
shattered_sample_is_hard = Claim(
    "shattered-sample-is-hard",
    says="On shattered points, some w has no margin loss on the first k and errs on the rest.",
    origin=derived("the step inside the proof of the lower bound"),
    rests_on=["exact-margins"],
    over=Domain(
        "labelled points",
        cases_of(
            _with_labels,
            strategies.point_cases(
                thresholds=["margin"],
                nudges=strategies.AT_MOST,
                kinds=INDEPENDENT_KINDS,
                min_size=2,
            ).map(lambda case: {**case, "k": 1 + case["k"] % (len(case["points"]) - 1)}),
        ),
        **_with_labels,
    ),
    given=[margin >= gamma, k < m],
    then=quantity(
        "gets_every_test_point_wrong",
        latex=r"\exists\,\|w\| \le 1: \min_{i \le k} y_i\langle w,x_i\rangle > \gamma,\ "
        r"\max_{i > k} y_i\langle w,x_i\rangle < 0",
        exact=gets_every_test_point_wrong,
    ),
)


def _chance_of(event: Callable[[Matrix, Fraction], bool]) -> Callable[..., Fraction]:
    def chance(points: Matrix, weights: Vector, n: int, gamma: Fraction) -> Fraction:
        subsets = combinations(range(len(points)), 2 * n)
        chosen = (s for s in subsets if event(tuple(points[i] for i in s), gamma**2))
        total = sum(math.prod(weights[i] for i in subset) for subset in chosen)
        return math.factorial(2 * n) * total / Fraction(sum(weights)) ** (2 * n)

    return chance


def _expected_error(
    points: Matrix, weights: Vector, chances: Vector, n: int, gamma: Fraction
) -> Fraction:
    """Summed over every sample and its training labels. With no construction, errors count as 0."""
    total = Fraction(0)
    for training in combinations(range(len(points)), n):
        for test in combinations([i for i in range(len(points)) if i not in training], n):
            rows = tuple(points[i] for i in training + test)
            likely = [Fraction(1 if 2 * chances[i] >= 1 else -1) for i in test]
            for labels in product((Fraction(1), Fraction(-1)), repeat=n):
                if w := _minimiser_with_signs(rows, (*labels, *likely), n, gamma):
                    of_label = {1: chances, -1: [1 - chance for chance in chances]}
                    drawn = zip(training, labels, strict=True)
                    share = Fraction(math.prod(of_label[int(y)][i] for i, y in drawn))
                    share *= math.prod(weights[i] for i in training + test)
                    wrong = sum(
                        of_label[y][i]
                        for i in test
                        for y in (1, -1)
                        if y * rational.dot(w, points[i]) <= 0
                    )
                    total += share * wrong / n
    return math.factorial(n) ** 2 * total / Fraction(sum(weights)) ** (2 * n)


@st.composite
def _small_distributions(draw: st.DrawFn, threshold: str) -> dict[str, object]:
    """γ is near where some of the samples stop being shattered, and others do not."""
    support = draw(strategies.point_sets(min_size=2, max_size=5))
    n = draw(st.integers(1, len(support) // 2))
    sample = tuple(draw(st.permutations(support))[: 2 * n])
    level = strategies.geometric.THRESHOLDS[threshold](sample)
    return {"points": support, "n": n, "gamma": draw(strategies.margins(level, strategies.AT_MOST))}


def _labelled_supports(threshold: str) -> Domain:
    variables = {name: points.domain.variables[name] for name in ("points", "gamma")}
    variables |= {"weights": Weights(), "chances": Array(("m",), 0, 1), "n": Integer(1, 2)}
    strategy = cases_of(variables, _small_distributions(threshold))
    return Domain("finite distributions, with the chance of label +1", strategy, **variables)


expected_error = quantity(
    "expected_error",
    latex=r"\mathbb{E}\,\mathrm{error}",
    meaning="the constructed minimiser's expected test error at sample size n, as an exact sum",
    exact=_expected_error,
)
shattering_chance = quantity(
    "shattering_chance",
    latex=r"P[2n\ \mathrm{shattered}]",
    meaning="the probability that 2n drawn points are shattered",
    exact=_chance_of(symbolic.is_shattered),
)
lemma_chance = quantity(
    "lemma_chance",
    latex=r"P[\lambda_{\min} \geq 2n\gamma^2]",
    meaning="the probability that 2n drawn points have λmin ≥ 2nγ²",
    exact=_chance_of(symbolic.eigenvalue_lemma_applies),
)
_OTHER_LOSS = "for the loss with high probability"

shattering_makes_hard = Claim(
    "shattering-makes-hard",
    title="shattered samples make learning hard",
    says="If 2n points are shattered with probability η, some minimiser's expected error is ≥ η/2.",
    origin=in_paper("Section 5", f"Theorem 13, {_OTHER_LOSS}", 2131),
    rests_on=["shattered-sample-is-hard"],
    over=_labelled_supports("margin"),
    given=[shattering_chance > 0],
    then=expected_error >= shattering_chance / 2,
)

eigenvalue_makes_hard = Claim(
    "eigenvalue-makes-hard",
    title="so does a large λmin",
    says="The same follows from P[λmin ≥ 2nγ²] = η.",
    origin=confirmed("Theorem 5.5", f"Theorem 18, {_OTHER_LOSS}", 2134),
    rests_on=["shattering-makes-hard", "eigenvalue-lemma"],
    over=_labelled_supports("lemma"),
    given=[lemma_chance > 0],
    then=expected_error >= lemma_chance / 2,
)


def _hardness_trial(task: Separated, n: int, rng: np.random.Generator) -> tuple[float, ...]:
    """Whether the sample is shattered, whether the lemma shows it, and two learners' errors."""
    rows, labels, likely = task.draw(rng, 2 * n, compact=True)
    training, test = rows[:n] * labels[:n, None], rows[n:] * likely[n:, None]
    fits = [learner.fit(training, GAMMA, test) for learner in (CONSTRUCTION, SVM)]
    return (
        batches.shattered_bounds(rows[None], 1.0)[0][0],
        float(float_shattering.eigenvalue_lemma_margin(rows)) >= 1,
        *(
            numeric.margin_loss(rows[n:], labels[n:], f.predictor, 0) if f.is_minimiser else 0.0
            for f in fits
        ),
    )


def _sampled_study(lab: Lab) -> Findings:
    tests: list[Test] = []
    twin = []
    for task in lab.generated(
        distributional.signal_tasks(min_k=12, max_k=24), lab.sized(3, 10, 60)
    ):
        size = task.distribution.k_gamma(GAMMA)
        for n in (size // 6, size // 3):
            trial = partial(_hardness_trial, task, n)
            outcomes: Floats = lab.trials.named(len(tests)).repeat(trial, lab.sized(100, 200, 500))
            *events, built, by_svm = outcomes.T
            for name, event in zip(("shattered", "λmin ≥ 2nγ²"), events, strict=True):
                what = f"error − ½·[{name}] at n = {n} for {task}"
                tests.append(mean_at_least(what, built - event / 2, 0))
                twin.append(mean_at_least(what, by_svm - event / 2, 0))
    return Findings(tests, twin)


sampled_shattering_makes_hard = StatisticalClaim(
    "sampled-shattering-makes-hard",
    title="the same, on sampled distributions",
    says="Both hold on continuous distributions too, where the expectation must be sampled.",
    latex=r"\mathbb{E}\,\mathrm{error} \geq P[2n\ \mathrm{shattered}]/2",
    origin=confirmed("Theorem 5.5", f"Theorem 18, {_OTHER_LOSS}", 2134),
    rests_on=["shattering-makes-hard", "eigenvalue-makes-hard"],
    study=_sampled_study,
    tested="the constructed minimiser's error against half of each probability, on generated tasks",
    twin="the max-margin SVM errs as often",
)


def _hard_at(task: Separated, size: int, lab: Lab, number: int, error: float = 1 / 4) -> Test:
    """An output that was not checked to be a minimiser counts as making no error."""
    outcomes = Experiment(task, CONSTRUCTION, GAMMA).outcomes(size, 64, lab.trials.named(number))
    return mean_at_least(f"error at n = {size} for {task}", outcomes.prod(axis=1), error)


def _threshold_study(lab: Lab) -> Findings:
    tests: list[Test] = []
    twin, ratios = [], []
    tasks = distributional.signal_tasks(min_k=12, max_k=lab.sized(24, 48, 128))
    for number, task in enumerate(lab.generated(tasks, lab.sized(3, 12, 60))):
        size = task.distribution.k_gamma(GAMMA)
        failures = thresholds.lemma_sizes(task, GAMMA, 60, lab.trials.named(number), 2 * size + 8)
        # All 60 draws exceed twice the true mγ with probability 2⁻⁶⁰, which the level absorbs.
        below = math.ceil(failures.min() / 2) - 1
        tests += [_hard_at(task, n, lab, number) for n in {max(below // 2, 1), max(below, 1)}]
        twin.append(_hard_at(task, 8 * max(below, 1), lab, number))
        ratios.append(thresholds.eigenvalue_threshold(failures).scaled(1 / size))
    return Findings(tests, twin, {"the least mγ / kγ": extreme(min, ratios)})


threshold_lower_bound = StatisticalClaim(
    "threshold-lower-bound",
    title="mγ examples are needed",
    says="For ε < ¼ − ℓ*γ, the sample complexity is at least the eigenvalue threshold mγ.",
    latex=r"m(\epsilon,\gamma,D) \geq m_\gamma",
    origin=reconstructed("Section 5"),
    rests_on=["eigenvalue-makes-hard"],
    study=_threshold_study,
    tested="the constructed minimiser has expected error ¼ or more at sizes under mγ",
    twin="it still has at eight times that size",
)


# Large enough that kγ/8 examples are too many for the eight long directions to explain.
_LEAST_K = 128


@st.composite
def _any_labels(draw: st.DrawFn, largest: int) -> Separated:
    """Labels in any direction, on spectra whose first directions are long enough for ℓ*γ < ¼."""
    variances = SHAPES[draw(st.sampled_from(list(SHAPES)))](draw(st.integers(_LEAST_K, largest)))
    source = Product((draw(distributional.laws()),), (Fraction(10_000),) * 8 + variances)
    return draw(distributional.labelled(source))


def _lower_bound_study(lab: Lab) -> Findings:
    tasks = lab.generated(_any_labels(lab.sized(136, 192, 512)), lab.sized(2, 10, 60))
    sizes, ratios = [task.distribution.k_gamma(GAMMA) for task in tasks], []
    if min(sizes) < _LEAST_K:
        raise Undecided(f"a task has kγ = {min(sizes)}, which is too small to show the bound")

    def hard_at(size: Callable[[int], float], count: int | None = None) -> list[Test]:
        chosen = list(enumerate(zip(tasks, sizes, strict=True)))[:count]
        return [_hard_at(task, int(size(k)), lab, number, 1 / 2) for number, (task, k) in chosen]

    for number, (task, size) in enumerate(zip(tasks, sizes, strict=True)):
        failures = thresholds.lemma_sizes(task, GAMMA, 15, lab.trials.named(number), 2 * size + 8)
        ratios.append(thresholds.eigenvalue_threshold(failures).scaled(1 / size))
    near = {"β = 1/4": hard_at(lambda k: k / 4, 1), "β = 1": hard_at(lambda k: k, 1)}
    measured = {"β, as the least mγ / kγ": extreme(min, ratios)}
    return Findings(hard_at(lambda k: k / 8), near["β = 1"], measured, near=near)


lower_bound = StatisticalClaim(
    "lower-bound",
    title="Ω(kγ) examples are needed",
    says="Independently sub-Gaussian distributions need Ω(kγ) examples, whatever the labels.",
    latex=r"m(\epsilon,\gamma,D) \geq \beta k_\gamma",
    origin=in_paper("Section 6", f"Theorem 24, {_OTHER_LOSS}", 2136),
    rests_on=[
        "threshold-lower-bound",
        "finite-sample-eigenvalue",
        "rescaling-keeps-trace",
        "shrinking-lowers-eigenvalue",
    ],
    study=_lower_bound_study,
    tested="β = 1/8 for ρ ≤ 1.2 and kγ ≥ 128: at βkγ examples the constructed minimiser's expected"
    " error is ½ or more, for generated separators and noise",
    twin="the same with β = 1",
    order_of_growth=True,
)
