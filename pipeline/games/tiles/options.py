"""The option that names a tile set."""

from typing import Annotated

from pipeline.commands.options import option

TileSetOption = Annotated[
    str | None,
    option(
        "Rules",
        "--tile-set",
        metavar="NAME|FILE",
        help=(
            "A name such as english, french, german or polish, or a table of letter, "
            "value and count."
        ),
    ),
]
