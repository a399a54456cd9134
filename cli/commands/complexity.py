"""`margincheck complexity`."""

import math
from argparse import Namespace
from contextlib import suppress
from typing import Any

from margincheck.checks.running.workers import workers
from margincheck.cli.commands.reading import preparation_of, table_of
from margincheck.cli.status import Exit, print_json
from margincheck.cli.tables.labels import as_signs
from margincheck.cli.tables.table import HEADER_WORDS
from margincheck.cli.text import complexity, terminal
from margincheck.theory.data import inputs
from margincheck.theory.data.preparation import Preparation
from margincheck.theory.errors import InvalidInput
from margincheck.theory.learning import problems
from margincheck.theory.learning.assessment import Assessment
from margincheck.theory.learning.problems import Problem
from margincheck.theory.learning.trials import Trials

_OF_FILES = {"label", "drop", "positive", "center", "standardize", "normalize"}


def run(options: Namespace) -> Exit:
    _require_fitting_flags(options)
    epsilon = inputs.rational_number(options.epsilon, "epsilon")
    if not 0 < epsilon < 1 or options.trials < 2:
        raise InvalidInput("--epsilon must lie between 0 and 1, and --trials must be at least 2")
    if options.plot:
        from margincheck.cli import figures

        figures.require_drawable(options.plot, options.file)
    problem, about = _of_file(options) if options.file else _named(options)
    about = {**about, **problem.sizes}
    found = Assessment(
        problem.task, problem.gamma, float(epsilon), about["k_upper"], options.max_size
    )
    names = list(dict.fromkeys(options.learner or ["adversary", "svm"]))
    with (
        suppress(KeyboardInterrupt),
        workers(options.jobs, options.scheduler) as pool,
        terminal.progress(len(names) + 2) as step,
    ):
        for stage in found.stages(names, options.trials, Trials(options.seed, pool=pool)):
            step(stage)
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
    fitting = problems.OPTIONS.get(options.distribution, _OF_FILES)
    for flag in sorted(_OF_FILES.union(*problems.OPTIONS.values()) - fitting):
        if getattr(options, flag):
            raise InvalidInput(f"--{flag} does not apply to {options.distribution or 'a file'}")
    if options.file and options.gamma is None:
        raise InvalidInput("give the margin with --gamma")


def _named(options: Namespace) -> tuple[Problem, dict[str, Any]]:
    given = {k: x for k in problems.OPTIONS[options.distribution] if (x := getattr(options, k))}
    problem = problems.named(options.distribution, options.gamma, **given)
    return problem, {"source": str(problem.task)}


def _of_file(options: Namespace) -> tuple[Problem, dict[str, Any]]:
    steps = preparation_of(options)
    with table_of(options, of_rows=True) as table:
        if table.labels is None:
            raise InvalidInput("name the column of labels with --label")
        labels, positive = as_signs(table.labels(), options.positive)
        problem = problems.of_rows(table.rows, labels, options.gamma, Preparation(**steps))
    terminal.warn(*table.notes)
    source = f"{len(labels)} rows and {table.rows.columns} columns used{HEADER_WORDS[table.header]}"
    source += f"; class {positive} ({(labels > 0).sum()} rows) against the rest"
    return problem, {"source": source, **steps, "header": table.header, "warnings": table.notes}
