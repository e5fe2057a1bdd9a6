"""`scorepipe sample`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import command
from pipeline.errors import ScorepipeError, reason
from pipeline.wording import visible

app = typer.Typer()

_PACKAGE = Path(__file__).parent.parent


def _database_from(script: str) -> bytes:
    import sqlite3

    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        return database.serialize()


@command(app, "sample sample_data")
def sample(folder: Annotated[str, typer.Argument(metavar="FOLDER", show_default=False)]) -> None:
    """Write the made-up sample files that the README uses."""
    # A wheel carries them inside the package; a clone has them beside it.
    origin = next(
        place
        for place in (_PACKAGE / "sample_data", _PACKAGE.parent / "sample_data")
        if place.is_dir()
    )
    files = [
        file
        for file in sorted(origin.rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    ]
    copies = {Path(folder, file.relative_to(origin)): file.read_bytes() for file in files}
    copies[Path(folder, "game.db")] = _database_from((origin / "game.sql").read_text("utf-8"))
    try:
        if changed := [
            path
            for path, content in copies.items()
            if path.exists() and path.read_bytes() != content
        ]:
            raise ScorepipeError(
                f"{changed[0]} exists and differs from the sample. Name another folder."
            )
        for path, content in copies.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise ScorepipeError(f"Cannot write the samples to {folder}: {reason(error)}.") from error
    typer.echo(
        visible(
            f"Wrote {len(copies)} files. Try: "
            f"scorepipe scrabble {Path(folder, 'scrabble_plays.csv')}"
        ),
        err=True,
    )
