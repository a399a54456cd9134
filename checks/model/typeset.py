"""LaTeX as MathML, which browsers draw offline. Users may write it, so none is trusted."""

import base64
import html
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from margincheck.checks.model import wording
from margincheck.checks.model.plots import plots_of
from margincheck.checks.model.result import Result

_TAGS = {"math", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle"}
_TAGS |= {"msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"}
_ATTRIBUTES = {"mathvariant", "stretchy", "fence", "form", "width", "accent", "linethickness"}


def formula(parts: Mapping[str, Sequence[str]]) -> str:
    """Joins the premises and the parts of the conclusion into one line of LaTeX."""
    given, then = (r",\;\; ".join(parts[name]) for name in ("given", "then"))
    return rf"{given} \;\Rightarrow\; {then}" if given else then


def result_html(result: Result) -> str:
    latex = formula(result.about["latex"]) if result.about else ""
    parts = wording.headline(result), mathml(latex) if latex else result.about.get("says", "")
    page = Markup("<p><b>{}</b></p><p>{}</p><pre>{}</pre>")
    image = Markup('<img src="data:image/svg+xml;base64,{}" alt="A plot of {}">')
    plots = plots_of(result.failure.case) if result.failure else {}
    images = (image.format(base64.b64encode(svg).decode(), name) for name, svg in plots.items())
    return str(page.format(*parts, "\n".join(wording.details(result))) + Markup().join(images))


def mathml(latex: str) -> Markup:
    try:
        return _serialised(convert_to_element(latex))
    except Exception:  # the converter's errors share no base class
        return Markup("<code>{}</code>").format(latex)


def _serialised(element: Element) -> Markup:
    tag = element.tag if element.tag in _TAGS else "mrow"
    attributes = (
        Markup(' {}="{}"').format(*pair) for pair in element.items() if pair[0] in _ATTRIBUTES
    )
    inside = Markup().join([html.unescape(element.text or ""), *map(_serialised, element)])
    return Markup("<{0}{1}>{2}</{0}>").format(tag, Markup().join(attributes), inside)
