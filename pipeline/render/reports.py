"""Which rendering a report's name asks for."""

from collections.abc import Callable
from pathlib import PurePath

from pipeline.errors import ScorepipeError
from pipeline.summary.model import Summary
from pipeline.tables.locations import Location


def renderer_for(path: str) -> Callable[[Summary], str]:
    """The function that makes the report that this path's extension names."""
    location = Location.of(path)
    suffix = PurePath(location.name.lower()).suffix
    if suffix == ".md":
        from pipeline.render.markdown import render_markdown

        return render_markdown
    if suffix in (".html", ".htm"):
        from pipeline.render.html import render_html

        return render_html
    if suffix == ".xml":
        from pipeline.render.junit import render_junit

        return render_junit
    if suffix == ".json" or location.is_stream or location.path.startswith("/dev/"):
        from pipeline.render.data import render_json

        return render_json
    raise ScorepipeError(
        f"{location.name}: a report's name must end in .json, .md, .html or, for JUnit, .xml."
    )
