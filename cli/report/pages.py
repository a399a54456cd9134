"""Writes every form of a report from its JSON document."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from margincheck.checks.model import typeset
from margincheck.checks.stored import documents
from margincheck.cli.report import (
    content,
    diagram,
    document,
    grounds,
    journal,
    junit,
    paper_content,
    paper_document,
    story,
)
from margincheck.cli.text import terminal
from margincheck.theory.errors import InvalidInput

JSON_NAME = "report.json"
_SIGNS_OF_DAMAGE = (
    *(LookupError, TypeError, ValueError, AttributeError, ArithmeticError),
    jinja2.UndefinedError,
)


def require_folder(folder: Path) -> None:
    documents.require_writable(folder / JSON_NAME)


def save(report: Mapping[str, Any], folder: Path) -> list[Path]:
    """The JSON goes first, so that a long run is kept whatever happens while drawing."""
    documents.write(folder / JSON_NAME, documents.as_text(report))
    return [folder / JSON_NAME, *_write(_drawn(documents.read(folder / JSON_NAME)), folder)]


def write_again(report: Mapping[str, Any], folder: Path) -> list[Path]:
    """From a stored report, any part of which may have been edited or lost."""
    try:
        files = _drawn(report)
    except _SIGNS_OF_DAMAGE as error:
        raise InvalidInput(f"the report is damaged: {type(error).__name__}: {error}") from None
    return _write(files, folder)


def _write(files: Mapping[str, str | bytes], folder: Path) -> list[Path]:
    for name, text in files.items():
        documents.write(folder / name, text)
    return [folder / name for name in files]


def _drawn(report: Mapping[str, Any]) -> dict[str, str | bytes]:
    if documents.is_a(report, paper_document.REPORT_FORMAT):
        return _drawn_for_a_paper(report)
    results = document.results_in(report)
    values = {
        "report": report,
        **content.of(results),
        "journal": journal.of(results),
        "map": grounds.of(results),
        "figures": story.figures_of(results),
        "diagram": None,
    }
    pictures = {f"figures/{figure.name}.svg": figure.svg for figure in values["figures"]}
    pictures |= {plot["file"]: plot["svg"] for plot in values["plots"]}
    with story.left_out_if_it_fails("diagram"):
        if layout := diagram.of(results):
            svg = _template("diagram.svg").render(values, diagram=layout)
            values |= {"diagram": layout, "diagram_svg": svg}
            pictures["figures/diagram.svg"] = svg.encode()
    return {
        "report.html": _template("report.html").render(values),
        "report.md": _template("report.md").render(values),
        "junit.xml": junit.as_xml(results),
        **pictures,
    }


def _drawn_for_a_paper(report: Mapping[str, Any]) -> dict[str, str | bytes]:
    values = paper_content.of(report)
    return {f"report.{end}": _template(f"paper.{end}").render(values) for end in ("html", "md")}


def _template(name: str) -> jinja2.Template:
    """Every value is escaped for its format, unless the template marks it as ours."""
    is_markdown = name.endswith(".md")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=not is_markdown,
        finalize=_markdown_text if is_markdown else _without_controls,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "mathml": typeset.mathml,
        "as_printed": paper_content.typeset_as_printed,
        "formula": typeset.formula,
        "base64": lambda data: base64.b64encode(data).decode(),
        "fenced": _fenced,
    }
    return environment.get_template(name)


def _without_controls(value: Any) -> Any:
    return terminal.printable(value) if type(value) is str else value


def _markdown_text(value: Any) -> str:
    if hasattr(value, "__html__"):
        return str(value)
    line = " ".join(terminal.printable(str(value)).split())
    escaped = re.sub(r"[\\`*_\[\]<>|#$&~!@]|:(?=//)|(?<=www)\.", r"\\\g<0>", line)
    return re.sub(r"^(\d*)([-+=.)])(?= |[-=]|$)", r"\1\\\2", escaped)


def _fenced(text: str, language: str = "") -> Any:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return jinja2.filters.do_mark_safe(f"{fence}{language}\n{terminal.printable(text)}\n{fence}")
