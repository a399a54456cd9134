"""JUnit XML. Only the expected verdict passes; an inconclusive one is an error, never a skip."""

from collections.abc import Sequence
from xml.etree import ElementTree

from margincheck.checks.model import wording
from margincheck.checks.model.result import Result
from margincheck.cli.text.terminal import printable


def as_xml(results: Sequence[Result]) -> bytes:
    failures = sum(result.unexpected for result in results)
    errors = sum(not result.as_expected for result in results) - failures
    counts = {"tests": str(len(results)), "failures": str(failures), "errors": str(errors)}
    counts["time"] = f"{sum(result.seconds for result in results):.3f}"
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="margincheck", skipped="0")
    for about, result in ((result.about, result) for result in results):
        names = {"classname": printable(about["topic"]), "name": printable(result.id)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{result.seconds:.3f}")
        details = printable(
            "\n".join([about["statement"], *wording.details(result), about["command"]])
        )
        if result.as_expected:
            ElementTree.SubElement(case, "system-out").text = f"{result.verdict}: {details}"
        else:
            kind, message = (
                "failure" if result.unexpected else "error",
                f"{result.verdict}, expected {result.expected}",
            )
            ElementTree.SubElement(case, kind, message=message).text = details
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
