"""`margincheck dimension`."""

from argparse import Namespace

from margincheck.cli.commands.reading import kernel_of, preparation_of, table_of
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import dimension, terminal
from margincheck.theory.data import inputs
from margincheck.theory.data.kernels import KernelMatrix
from margincheck.theory.data.preparation import Preparation
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.errors import InvalidInput


def run(options: Namespace) -> Exit:
    for gamma in options.gamma:
        inputs.margin_squared(gamma)
    if options.plot:
        from margincheck.cli import figures

        figures.require_drawable(options.plot, options.file)
    steps = preparation_of(options)
    of_rows, kernel = options.input == "rows", kernel_of(options)
    if kernel and not of_rows:
        raise InvalidInput(f"--kernel needs rows, and not a {options.input}")
    with table_of(options, of_rows=of_rows) as table, terminal.progress(None, "reading"):
        if options.input == "spectrum" and table.rows.columns == 2 and len(table.rows.head) > 1:
            raise InvalidInput("a spectrum is one column; for decimal commas give --decimal ,")
        prepared = table.rows, Preparation(**steps)
        matrix = KernelMatrix.of(*prepared, kernel, options.seed) if kernel else None
        effort = {"with_range": not options.no_range, "seed": options.seed}
        if matrix:
            analysis = adapted_dimension(matrix.matrix, options.gamma, input="kernel", **effort)
        else:
            analysis = adapted_dimension(
                table.rows, options.gamma, input=options.input, **effort, **steps
            )
    notes = [*table.notes, *dimension.warnings(analysis)]
    terminal.warn(*notes)
    if options.json:
        found = dimension.as_json(analysis)
        about = {"header": table.header, "warnings": notes, "kernel": matrix and matrix.as_json()}
        print_json("dimension", input=options.input, **steps, **found, **about)
    else:
        dimension.show(
            analysis, options.input, steps, table.header, matrix, with_range=not options.no_range
        )
    if options.plot:
        figures.save(figures.dimension_figure(analysis), options.plot)
    decided = all(result.k_gamma is not None for result in analysis.results)
    return Exit.AS_EXPECTED if decided else Exit.INCONCLUSIVE
