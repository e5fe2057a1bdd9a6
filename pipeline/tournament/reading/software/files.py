"""Offers the files of tournament software to the engine, as tables of games."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from pipeline.columns.checks import RowError
from pipeline.engine.side_files import whole_text
from pipeline.tables.batch import Batch
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import HEAD_ROWS, Load, OwnFormat, ReadOptions, head_of
from pipeline.tournament.reading.sheet_rows import READER_COLUMNS
from pipeline.tournament.reading.software.pairing import SheetRow
from pipeline.tournament.reading.software.tou import tou_games
from pipeline.tournament.reading.software.tsh import archived_games, division_games

_SCHEMA = pa.schema(
    {
        "tournament": pa.string(),
        "division": pa.string(),
        "round": pa.int64(),
        "game": pa.string(),
        "player": pa.string(),
        "player_score": pa.int64(),
        "opponent": pa.string(),
        "opponent_score": pa.int64(),
        "winner": pa.string(),
    }
)


class _GamesFile:
    """An input file that `read` parses whole, and that is handed on as one batch."""

    schema = _SCHEMA

    def __init__(
        self,
        read: Callable[[str, Location, list[str]], list[SheetRow]],
        location: Location,
        options: ReadOptions,
        notices: list[str],
    ) -> None:
        self._name = location.name
        text = whole_text(location, options.encoding, notices)
        self._games = read(text, location, notices)

    def head(self) -> list[tuple[str, ...]]:
        rows = [game._asdict() for game in self._games[:HEAD_ROWS]]
        return head_of(pa.Table.from_pylist(rows, _SCHEMA))

    def loads(self) -> Iterator[tuple[Load, float]]:
        yield self._batch, 1.0

    def _batch(self) -> Batch:
        rows = [game._asdict() | {"game": self._id(game)} for game in self._games]
        errors = []
        for code in ("malformed_row", "pairing_mismatch"):
            if places := [place for place, row in enumerate(rows) if row["code"] == code]:
                messages = pa.array([rows[place]["message"] for place in places])
                errors.append(RowError(np.array(places), code, None, messages))
        lines = np.array([row["line"] for row in rows], np.int64)
        further = {
            name: pa.array([row[name] for row in rows], kind)
            for name, kind in READER_COLUMNS.items()
            if name in SheetRow._fields
        }
        return Batch(pa.Table.from_pylist(rows, _SCHEMA), further, lines=lines, errors=errors)

    def _id(self, game: SheetRow) -> str:
        """FILE:LINE#ROUND, since one line holds a game for each round."""
        line = f"{self._name}:{game.line}"
        return f"{line}#{game.round}" if game.round else line


SOFTWARE_FORMATS: dict[str, OwnFormat] = {
    ".t": partial(_GamesFile, division_games),
    ".tsh": partial(_GamesFile, archived_games),
    ".tou": partial(_GamesFile, tou_games),
}
