"""`margincheck complexity`."""

import math
import threading
import time
from argparse import Namespace
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from margincheck.checks.running.workers import workers
from margincheck.cli.commands import exact_complexity
from margincheck.cli.commands.reading import kernel_of, preparation_of, table_of
from margincheck.cli.status import Exit, print_json
from margincheck.cli.tables.labels import as_signs
from margincheck.cli.tables.table import HEADER_WORDS, Table
from margincheck.cli.text import complexity, terminal
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs
from margincheck.theory.data.preparation import Preparation
from margincheck.theory.errors import InvalidInput, Undecided
from margincheck.theory.learning import problems
from margincheck.theory.learning.advice import AUTO, Advisor, Subject
from margincheck.theory.learning.trials import Trials

_LONGEST_SILENCE = 15  # seconds
_OF_FILES = {"label", "drop", "positive", "center", "standardize", "normalize", "bias", "kernel"}


def run(options: Namespace) -> Exit:
    deadline = time.time() + (options.seconds or math.inf)
    _require_fitting_flags(options)
    if options.plot:
        from margincheck.cli import figures

        figures.require_drawable(options.plot, options.file)
    if options.file:
        with table_of(options, of_rows=True) as table:
            if (law := exact_complexity.small_law(options, table)) is not None:
                labels, about = _labelled(options, table, allows_one_class=True)
                terminal.warn(*table.notes)
                return exact_complexity.answer(options, table.rows, labels, law, about)
            epsilon, target = _shares(options)
            subject, gamma, about = _of_file(options, table)
    else:
        epsilon, target = _shares(options)
        subject, gamma, about = _named(options)
    effort = options.learner, options.trials, options.max_size
    advisor = Advisor(subject, gamma, epsilon or 0, target, *effort)
    with suppress(KeyboardInterrupt, Undecided), workers(options.jobs, options.scheduler) as pool:
        _follow(advisor, Trials(options.seed, deadline=deadline, pool=pool))
    if (found := advisor.found) is None:
        if options.json:
            print_json("complexity", **about, **complexity.unfinished(advisor), seed=options.seed)
        else:
            complexity.show_unfinished(advisor, about)
        return Exit.INCONCLUSIVE
    terminal.warn(*(notes := advisor.warnings("--bias", "--target-error")))
    about |= {**advisor.sizes, "warnings": [*about.get("warnings", ()), *notes]}
    if options.json:
        print_json("complexity", **about, **complexity.as_json(advisor, found), seed=options.seed)
    else:
        complexity.show(found, about, advisor.trade)
    if options.plot and found.complexities:
        figures.save(figures.curves_figure(found), options.plot)
    sizes = [each.size.value for each in found.complexities.values()]
    finished = len(sizes) == len(found.chosen) and math.inf not in sizes
    if len(sizes) < len(found.chosen):
        terminal.warn(complexity.STOPPED)
    return Exit.AS_EXPECTED if finished else Exit.INCONCLUSIVE


def _follow(advisor: Advisor, trials: Trials) -> None:
    """Tells of each step. One fit can take minutes, so a thread works while this one waits."""
    news: SimpleQueue[str | BaseException | None] = SimpleQueue()

    def work() -> None:
        try:
            for line in advisor.stages(trials):
                news.put(line)
            news.put(None)
        except BaseException as error:
            news.put(error)

    threading.Thread(target=work, daemon=True).start()
    started, is_warned = time.time(), False
    with terminal.progress(None, verbose=True) as step:
        while (left := trials.deadline - time.time()) > 0:
            try:
                line = news.get(timeout=min(left, _LONGEST_SILENCE))
            except Empty:
                line = f"still at work after {time.time() - started:.0f} seconds"
            if isinstance(line, BaseException):
                raise line
            if line is None:
                return
            step(line)
            if advisor.out_of_reach and not is_warned:
                terminal.warn(advisor.out_of_reach)
                is_warned = True


def _shares(options: Namespace) -> tuple[float | None, float | None]:
    return _share(options, "epsilon"), _share(options, "target_error")


def _share(options: Namespace, name: str) -> float | None:
    flag, typed = f"--{name.replace('_', '-')}", getattr(options, name)
    if typed is not None and not 0 < inputs.nearest_float(inputs.rational_number(typed, flag)) < 1:
        raise InvalidInput(f"{flag} must lie between 0 and 1")
    return None if typed is None else float(inputs.rational_number(typed, flag))


def _require_fitting_flags(options: Namespace) -> None:
    if bool(options.file) == bool(options.distribution):
        raise InvalidInput("give either a labelled FILE or --distribution")
    fitting = problems.OPTIONS.get(options.distribution, _OF_FILES)
    for flag in sorted(_OF_FILES.union(*problems.OPTIONS.values()) - fitting):
        if getattr(options, flag):
            raise InvalidInput(f"--{flag} does not apply to {options.distribution or 'a file'}")
    if options.file and options.gamma is None and options.target_error is None:
        raise InvalidInput("give the margin with --gamma, or --gamma auto to have one chosen")
    kernel_of(options)
    exact_complexity.flag_in_the_way(options)
    if options.trials == 1:
        raise InvalidInput("--trials must be at least 2")


def _named(options: Namespace) -> tuple[Subject, Any, dict[str, Any]]:
    given = {k: x for k in problems.OPTIONS[options.distribution] if (x := getattr(options, k))}
    task, usual = problems.named(options.distribution, **given)
    subject = Subject(task, partial(problems.sizes_of_source, task.distribution))
    return subject, usual if options.gamma is None else options.gamma, {"source": str(task)}


def _labelled(
    options: Namespace, table: Table, *, allows_one_class: bool = False
) -> tuple[Floats, dict[str, Any]]:
    """The labels as signs, and what the output says of the file."""
    if table.labels is None:
        raise InvalidInput("name the column of labels with --label")
    labels, positive = as_signs(table.labels(), options.positive, allows_one_class=allows_one_class)
    source = f"{len(labels)} rows and {table.rows.columns} columns used{HEADER_WORDS[table.header]}"
    source += f"; class {positive} ({(labels > 0).sum()} rows) against the rest"
    about = {"source": source, **preparation_of(options), "header": table.header}
    return labels, about | {"warnings": table.notes, "bias": options.bias, "kernel": None}


def _of_file(options: Namespace, table: Table) -> tuple[Subject, Any, dict[str, Any]]:
    steps, kernel, gamma = preparation_of(options), kernel_of(options), options.gamma or AUTO
    labels, about = _labelled(options, table)
    subject = Subject.of_rows(
        table.rows, labels, Preparation(**steps), kernel, options.seed, gamma, bias=options.bias
    )
    terminal.warn(*table.notes)
    if subject.kernel:
        about["source"] += f"; {subject.kernel}"
        about["kernel"] = subject.kernel.as_json()
    if options.bias:
        about["source"] += f"; a constant feature of {subject.bias:.3g}"
    return subject, gamma, about
