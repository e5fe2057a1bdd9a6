"""The tokens as reports and terminals draw them."""

from rich.console import Console
from rich.text import Text

from pipeline.render.terminal import glyph
from pipeline.summary.model import Drawing, Row


def _with_pips(console: Console, token: Row, cells: dict[str, Text]) -> None:
    cells["pips"] = Text(glyph(console, "•", "*") * token["pips"])
    if token["is_red"]:
        cells["number"].stylize("bold red")
        cells["pips"].stylize("bold red")


TOKEN_DRAWING = Drawing("pipeline.games.catan", "tokens", "above", restyle=_with_pips)
