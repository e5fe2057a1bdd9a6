"""The summary as one HTML file that loads nothing."""

from functools import cache
from typing import Any

from pipeline.report.model import Section, Summary
from pipeline.report.render import cells


@cache
def templates_of(*packages: str) -> Any:
    """The Jinja environment of these packages' `templates` folders."""
    # Imported here, since only runs that write HTML should pay for it.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(cells=cells)
    environment.filters.update(cell=cells.cell, label=cells.label)
    return environment


def _draw(section: Section) -> str:
    assert section.drawing
    macros = templates_of(section.drawing.package).get_template("drawings.html").module
    return getattr(macros, section.drawing.macro)(section)


def render_html(summary: Summary) -> str:
    """The whole page."""
    packages = {section.drawing.package for section in summary.sections if section.drawing}
    styles = [templates_of(name).get_template("drawings.css").render() for name in sorted(packages)]
    page = templates_of("pipeline.report.render").get_template("report.html")
    return page.render(summary=summary, styles=styles, draw=_draw)
