"""The summary as JUnit XML: one test for each kind of finding, however many rows fail."""

from typing import NamedTuple
from xml.etree import ElementTree

from pipeline.report.model import Priority, Section, Summary
from pipeline.report.render.cells import cell, conclusion, remainder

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


class _Test(NamedTuple):
    name: str
    # The element that says how it ended, `failure` or `skipped`. Empty for a pass.
    outcome: str = ""
    message: str = ""
    text: str = ""


def _tests(summary: Summary) -> list[_Test]:
    """One test for the run, and one for each diagnosis. One that a baseline knows is skipped."""
    sections = [section for section in summary.shown_sections if section.rows]
    tests = [_Test("all rows")]
    if summary.needs_action:
        urgent = [own for own in sections if own.priority in (Priority.DOUBT, Priority.ACTION)]
        tests = [_Test("all rows", "failure", summary.headline, "\n".join(map(_listing, urgent)))]
    rows = [row for own in sections if own.priority == Priority.CONCLUSION for row in own.rows]
    for number, row in enumerate(rows, 1):
        heading, extent = conclusion(row)
        lines = list(row.get("map", ()))
        if "test" in row:
            lines += [f"{extent}A test to paste:", row["test"], *row.get("picture", ())]
        outcome = "skipped" if row.get("known") else "failure"
        name = f"{number}: {row.get('kind', 'pattern')}"
        tests.append(_Test(name, outcome, heading, "\n".join(lines)))
    return tests


def render_junit(summary: Summary) -> str:
    """The JUnit report."""
    tests = _tests(summary)
    outcomes = [test.outcome for test in tests]
    seconds = f"{summary.seconds:.3f}"
    totals = {
        "tests": str(len(tests)),
        "failures": str(outcomes.count("failure")),
        "errors": "0",
        "time": seconds,
    }
    name = f"scorepipe.{summary.job}"
    root = ElementTree.Element("testsuites", totals)
    skipped = str(outcomes.count("skipped"))
    suite = ElementTree.SubElement(root, "testsuite", {"name": name, **totals, "skipped": skipped})
    properties = ElementTree.SubElement(suite, "properties")
    for figure in summary.figures:
        ElementTree.SubElement(
            properties,
            "property",
            name=figure.key,
            value="" if figure.value is None else str(figure.value),
        )
    for test in tests:
        # The first test is the whole run, and the others only report on it.
        time = seconds if test is tests[0] else "0.000"
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=test.name, time=time)
        if test.outcome:
            # GitLab shows the body, and not the message.
            ending = ElementTree.SubElement(case, test.outcome, message=test.message)
            ending.text = f"{test.message}\n{test.text}"
    ElementTree.indent(root)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        + ElementTree.tostring(root, encoding="unicode")
        + "\n"
    )
