"""The summary as one HTML file that loads nothing."""

from functools import cache
from typing import Any

from pipeline.render import cells
from pipeline.summary.model import Section, Summary


@cache
def _environment(package: str) -> Any:
    # Imported here, since only runs that write HTML should pay for it.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(cells=cells)
    environment.filters.update(cell=cells.cell, label=cells.label)
    return environment


def draw(package: str, macro: str, section: Section) -> str:
    """The HTML that a macro of the package's `templates/drawings.html` makes of a section."""
    return getattr(_environment(package).get_template("drawings.html").module, macro)(section)


def render_html(summary: Summary) -> str:
    """The whole page."""
    return _environment("pipeline.render").get_template("report.html").render(summary=summary)
