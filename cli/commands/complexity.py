"""`margincheck complexity`."""

import math
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from margincheck.checks.running.workers import workers
from margincheck.cli.commands.reading import preparation_of, table_of
from margincheck.cli.status import Exit, print_json
from margincheck.cli.tables.labels import as_signs
from margincheck.cli.tables.table import HEADER_WORDS
from margincheck.cli.text import complexity, terminal
from margincheck.theory.data import inputs
from margincheck.theory.data.preparation import Preparation, Prepared
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.dimension.symbolic import norm_bound
from margincheck.theory.distributions import laws, shapes
from margincheck.theory.distributions.tasks import DataSet, GaussianMixture, Separated, Task
from margincheck.theory.errors import InvalidInput, LimitExceeded
from margincheck.theory.learning.assessment import Assessment
from margincheck.theory.learning.trials import Trials

MAX_CELLS = 50_000_000
MAX_DIMENSION = 10_000
MAX_K = 1024
_LAWS = {
    "gaussian": laws.Gaussian(),
    "sign": laws.Sign(),
    "uniform": laws.Uniform(),
    "bernoulli": laws.Bernoulli(Fraction(1, 5)),
    "heavy-tailed": laws.HeavyTailed(),
}
# Each source of points, and the flags that it takes besides the common ones.
_FLAGS = {
    "file": {"label", "drop", "positive", "center", "standardize", "normalize"},
    "mixture": {"dimension", "separation"},
    "signs": {"dimension", "noise"},
    **{shape: {"k", "law", "noise"} for shape in shapes.SHAPES},
}


def run(options: Namespace) -> Exit:
    _require_fitting_flags(options)
    epsilon = inputs.rational_number(options.epsilon, "epsilon")
    if not 0 < epsilon < 1 or options.trials < 2:
        raise InvalidInput("--epsilon must lie between 0 and 1, and --trials must be at least 2")
    if options.plot:
        from margincheck.cli import figures

        figures.require_drawable(options.plot, options.file)
    task, gamma, about = _of_file(options) if options.file else _named(options)
    found = Assessment(task, gamma, float(epsilon), about["k_upper"], options.max_size)
    names = list(dict.fromkeys(options.learner or ["adversary", "svm"]))
    with (
        suppress(KeyboardInterrupt),
        workers(options.jobs, options.scheduler) as pool,
        terminal.progress(len(names) + 2) as step,
    ):
        trials = Trials(options.seed, pool=pool)
        found.measure_loss(trials)
        step("the least margin loss")
        found.measure_shattering(options.trials, trials)
        step("shattering")
        for name in names:
            found.measure_learner(name, options.trials, trials)
            step(name)
    if options.json:
        print_json("complexity", **about, **complexity.as_json(found), seed=options.seed)
    else:
        complexity.show(found, about)
    if options.plot and found.complexities:
        figures.save(figures.curves_figure(found), options.plot)
    sizes = [each.size.value for each in found.complexities.values()]
    finished = len(sizes) == len(names) and math.inf not in sizes
    return Exit.AS_EXPECTED if finished else Exit.INCONCLUSIVE


def _require_fitting_flags(options: Namespace) -> None:
    if bool(options.file) == bool(options.distribution):
        raise InvalidInput("give either a labelled FILE or --distribution")
    source = options.distribution or "file"
    for flag in sorted(set().union(*_FLAGS.values()) - _FLAGS[source]):
        if getattr(options, flag):
            raise InvalidInput(f"--{flag} does not apply to {options.distribution or 'a file'}")


def _gamma(options: Namespace, default: Fraction | None) -> Fraction:
    if options.gamma is None and default is not None:
        return default
    if options.gamma is None:
        raise InvalidInput("give the margin with --gamma")
    if not 1e-100 < inputs.nearest_float(inputs.margin_squared(options.gamma)) < 1e100:
        raise LimitExceeded("gamma is limited to between 1e-50 and 1e50; rescale the data")
    return inputs.rational_number(options.gamma)


def _named(options: Namespace) -> tuple[Task, Fraction, dict[str, Any]]:
    d, k = options.dimension or 100, options.k or 16
    if d > MAX_DIMENSION or not 2 <= k <= MAX_K:
        raise LimitExceeded(f"--dimension is limited to {MAX_DIMENSION:,}, and --k to 2 to {MAX_K}")
    task: Separated | GaussianMixture
    if options.distribution == "mixture":
        task = GaussianMixture(inputs.rational_number(options.separation or 4, "the separation"), d)
        gamma = _gamma(options, task.v / 2)
    else:
        signs = options.distribution == "signs"
        law = _LAWS[options.law or "gaussian"]
        task = shapes.sign_task(d) if signs else shapes.signal_task(options.distribution, law, k)
        task = replace(task, noise=inputs.rational_number(options.noise or 0, "the noise"))
        gamma = _gamma(options, Fraction(1, 2) if signs else Fraction(1))
    source = task.distribution
    sizes = dict.fromkeys(("k_gamma", "k_lower", "k_upper"), source.k_gamma(gamma))
    bound = norm_bound(source.trace(), gamma**2)
    return task, gamma, {"source": str(task), **sizes, "d": source.dimension, "norm_bound": bound}


def _of_file(options: Namespace) -> tuple[Task, Fraction, dict[str, Any]]:
    gamma, steps = _gamma(options, None), preparation_of(options)
    with table_of(options, of_rows=True) as table:
        if table.labels is None:
            raise InvalidInput("name the column of labels with --label")
        rows = Prepared(table.rows, Preparation(**steps)).rows
        points = rows.gathered(MAX_CELLS // rows.columns, "`complexity`") * float(rows.scale)
        labels, positive = as_signs(table.labels(), options.positive)
        (found,) = adapted_dimension(table.rows, gamma, with_range=False, **steps).results
    for note in table.notes:
        terminal.warn(note)
    used = f"{len(points)} rows and {rows.columns} columns used{HEADER_WORDS[table.header]}"
    return (
        DataSet(points, labels),
        gamma,
        {
            "source": f"{used}; class {positive} ({(labels > 0).sum()} rows) against the rest",
            **{
                name: getattr(found, name)
                for name in ("k_gamma", "k_lower", "k_upper", "norm_bound")
            },
            "d": rows.columns,
            **steps,
            "header": table.header,
            "warnings": table.notes,
        },
    )
