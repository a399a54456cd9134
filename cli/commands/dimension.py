"""`margincheck dimension`."""

from argparse import Namespace

from margincheck.cli.commands.reading import preparation_of, table_of
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import dimension, terminal
from margincheck.theory.data import inputs
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.errors import InvalidInput


def run(options: Namespace) -> Exit:
    for gamma in options.gamma:
        inputs.margin_squared(gamma)
    if options.plot:
        from margincheck.cli import figures

        figures.require_drawable(options.plot, options.file)
    steps = preparation_of(options)
    of_rows = options.input == "rows"
    with table_of(options, of_rows=of_rows) as table, terminal.progress(None, "reading"):
        if options.input == "spectrum" and table.rows.columns == 2 and len(table.rows.head) > 1:
            raise InvalidInput("a spectrum is one column; for decimal commas give --decimal ,")
        analysis = adapted_dimension(
            table.rows,
            options.gamma,
            input=options.input,
            with_range=not options.no_range,
            seed=options.seed,
            **steps,
        )
    notes = [*table.notes, *dimension.warnings(analysis)]
    terminal.warn(*notes)
    if options.json:
        found = dimension.as_json(analysis)
        about = {"header": table.header, "warnings": notes}
        print_json("dimension", input=options.input, **steps, **found, **about)
    else:
        dimension.show(
            analysis, options.input, steps, table.header, with_range=not options.no_range
        )
    if options.plot:
        figures.save(figures.dimension_figure(analysis), options.plot)
    decided = all(result.k_gamma is not None for result in analysis.results)
    return Exit.AS_EXPECTED if decided else Exit.INCONCLUSIVE
