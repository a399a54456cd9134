"""The terminal. Everything is printed as plain text, so users' words are never read as markup."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

_UNLIMITED_WIDTH = 1000
_LOG_LINES = 4


def printable(text: str) -> str:
    """Control characters spelled out, so that a name cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(*lines: str, style: str = "", to_stderr: bool = False) -> None:
    console = Console(stderr=to_stderr, soft_wrap=True)
    console.print(Text(printable("\n".join(lines)), style))


def warn(*messages: str) -> None:
    for message in messages:
        say(f"warning: {message}", style="yellow", to_stderr=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[str | tuple[str, str]]]) -> None:
    """A cell is text, or text and a style. A heading that starts with > is right-aligned."""
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        justify = "right" if heading.startswith(">") else "left"
        grid.add_column(heading.lstrip(">"), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        cells = [(cell, "") if isinstance(cell, str) else cell for cell in row]
        grid.add_row(*(Text(printable(text), style) for text, style in cells))
    console = Console()
    if console.is_terminal:
        console.print(grid)
        return
    wide = Console(width=_UNLIMITED_WIDTH)
    with wide.capture() as capture:
        wide.print(grid)
    say(*(line.rstrip() for line in capture.get().splitlines()))


@contextmanager
def progress(
    total: int | None, title: str = "", *, verbose: bool = False
) -> Iterator[Callable[[str], None]]:
    """Yields a function to call after each step: a bar on a terminal, and a few lines in a log."""
    console = Console(stderr=True)
    columns = [BarColumn(), *([MofNCompleteColumn()] if total else []), TimeElapsedColumn()]
    label = TextColumn("{task.description}", markup=False)
    options = {"transient": True, "disable": not console.is_terminal, "redirect_stdout": False}
    with Progress(*columns, label, console=console, **options) as bar:  # type: ignore[arg-type]
        task = bar.add_task(title, total=total)

        def step(description: str) -> None:
            bar.update(task, advance=1, description=printable(description))
            done = int(bar.tasks[0].completed)
            is_due = total and done * _LOG_LINES % total < _LOG_LINES
            if not console.is_terminal and (verbose or is_due):
                count = f"[{done}/{total}] " if total else ""
                say(count + description, to_stderr=True)

        yield step
