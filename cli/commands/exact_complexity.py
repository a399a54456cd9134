"""`margincheck complexity` on a file with so few distinct rows that the answer can be summed."""

from argparse import Namespace
from typing import Any

import numpy as np

from margincheck.cli.status import Exit, print_json
from margincheck.cli.tables.labels import as_signs
from margincheck.cli.tables.table import Table
from margincheck.cli.text import complexity, terminal
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data.rows import Rows
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.errors import InvalidInput
from margincheck.theory.learning import problems
from margincheck.theory.learning.advice import is_auto
from margincheck.theory.learning.finite import answers
from margincheck.theory.learning.finite.answers import MAX_ATOMS, LabelledLaw

# These ask for a measurement, or give rows that are not rational.
_MEASURED = "distribution target_error learner plot kernel bias standardize normalize"
_MOST_CELLS = 10**6  # that are read as fractions
_SECONDS_OF_USUAL_EFFORT = 6


def flag_in_the_way(options: Namespace) -> str:
    """A flag that rules out an exact answer, if one is given. With --delta that is an error."""
    flags = [f"--{x.replace('_', '-')}" for x in _MEASURED.split() if getattr(options, x)]
    if is_auto(options.gamma):
        flags.append("--gamma auto")
    if flags and options.delta is not None:
        raise InvalidInput(
            f"--delta does not apply with {flags[0]}: it needs the exact answer, which is for the"
            " rows of a small file at a given margin"
        )
    return flags[0] if flags else ""


def small_law(options: Namespace, table: Table) -> LabelledLaw | None:
    """The law of the labelled rows, if the answer for it is to be exact."""
    if flag_in_the_way(options) or table.labels is None:
        return None
    if _may_have_few(table.rows):
        labels, _ = as_signs(table.labels(), options.positive, allows_one_class=True)
        rows = np.array(table.rows.exact(), dtype=object)
        if options.center:
            rows = rows - rows.sum(axis=0) / len(rows)
        if len(answers.signed_law(rows, labels)) <= MAX_ATOMS:
            return answers.labelled_law(rows, labels)
    if options.delta is not None:
        raise InvalidInput(
            f"--delta needs the exact answer, which is limited to {MAX_ATOMS} distinct signed rows"
            f" in a file of {_MOST_CELLS:,} numbers; without it the expected error is measured"
        )
    return None


def _may_have_few(rows: Rows) -> bool:
    """A look in floats, which a large file fails within its first rows."""
    seen: set[bytes] = set()

    def adds_few(block: Floats) -> bool:
        for row in block:
            seen.add((row + 0.0).tobytes())
            if len(seen) > 2 * MAX_ATOMS:  # x and −x may be one signed row
                return False
        return True

    if not adds_few(rows.head):
        return False
    cells = 0
    for chunk in rows.chunks():
        cells += chunk.size
        if cells > _MOST_CELLS or not adds_few(chunk):
            return False
    return True


def answer(
    options: Namespace,
    rows: Rows,
    labels: Floats,
    law: LabelledLaw,
    about: dict[str, Any],
) -> Exit:
    gamma = problems.checked_margin(options.gamma)
    epsilon = answers.checked_share(options.epsilon, "--epsilon")
    delta = None if options.delta is None else answers.checked_share(options.delta, "--delta")
    effort = min(options.seconds / _SECONDS_OF_USUAL_EFFORT, 1000) if options.seconds else 1
    points, signs = zip(*law, strict=True)
    found = answers.exact_sample_complexity(
        points, gamma, epsilon, delta, labels=signs, weights=list(law.values()), effort=effort
    )
    (sizes,) = adapted_dimension(rows, [gamma], with_range=False, center=options.center).results
    about |= problems.sizes_of(sizes, rows.columns)
    if options.json:
        commonest = float(min(np.mean(labels > 0), np.mean(labels < 0)))
        fields = complexity.exact_as_json(found, commonest)
        print_json("complexity", **about, **fields, seed=options.seed)
    else:
        complexity.show_exact(found, about)
    if not found.is_exact:
        terminal.warn("a larger --seconds may narrow the bracket; --learner measures a learner")
    return Exit.AS_EXPECTED if found.is_exact else Exit.INCONCLUSIVE
