"""The summary as JUnit XML: one test for each kind of finding, however many rows fail."""

from xml.etree import ElementTree

from pipeline.render.cells import cell, conclusion, remainder
from pipeline.summary.model import Priority, Section, Summary

_MOST_ROWS = 20


def _listing(section: Section) -> str:
    rows = section.rows[:_MOST_ROWS]
    lines = [
        ", ".join(
            f"{name}: {cell(row[name], name)}"
            for name in section.columns
            if row.get(name) not in (None, "")
        )
        for row in rows
    ]
    return "\n".join([cell(section.title), *lines, remainder(section, len(rows))])


def _failures(summary: Summary) -> list[tuple[str, str, str]]:
    """The name, message and text of a failing test for the run, and one for each diagnosis."""
    urgent = [
        one for one in summary.shown_sections if one.priority in (Priority.DOUBT, Priority.ACTION)
    ]
    details = "\n".join(_listing(section) for section in urgent if section.rows)
    failures = [("all rows", summary.headline, details)]
    concluding = (
        section for section in summary.shown_sections if section.priority == Priority.CONCLUSION
    )
    for number, row in enumerate((row for section in concluding for row in section.rows), 1):
        heading, extent = conclusion(row)
        lines = [f"{extent}. Smallest: {cell(row['example'], 'example')}", *row.get("picture", ())]
        failures.append((f"{number}: {row.get('kind', 'pattern')}", heading, "\n".join(lines)))
    return failures


def render_junit(summary: Summary) -> str:
    """The JUnit report."""
    failures = _failures(summary) if summary.needs_action else []
    counts = {"tests": str(len(failures) or 1), "failures": str(len(failures)), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(
        root, "testsuite", {"name": f"scorepipe.{summary.job}", **counts}
    )
    properties = ElementTree.SubElement(suite, "properties")
    for figure in summary.figures:
        ElementTree.SubElement(
            properties,
            "property",
            name=figure.key,
            value="" if figure.value is None else str(figure.value),
        )
    for name, message, text in failures or [("all rows", "", "")]:
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"scorepipe.{summary.job}", name=name
        )
        if message:
            # GitLab shows the body, and not the message.
            ElementTree.SubElement(case, "failure", message=message).text = f"{message}\n{text}"
    ElementTree.indent(root)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        + ElementTree.tostring(root, encoding="unicode")
        + "\n"
    )
