"""The summary as one HTML file that loads nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.gcg.squares import premium_at
from pipeline.render import cells
from pipeline.summary.model import Summary


def render_html(summary: Summary) -> str:
    environment = Environment(
        loader=PackageLoader("pipeline.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(cells=cells, premium_at=premium_at)
    environment.filters.update(cell=cells.cell, label=cells.label)
    return environment.get_template("report.html").render(summary=summary)
