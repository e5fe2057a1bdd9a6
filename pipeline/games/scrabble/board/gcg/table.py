"""Game records as a table of moves."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import TEXT, to_table
from pipeline.games.scrabble.board.gcg.files import record_locations
from pipeline.games.scrabble.board.gcg.reader import read_games
from pipeline.games.scrabble.board.gcg.records import Names, read_records
from pipeline.games.scrabble.variant import Choices
from pipeline.tables.reading.encodings import Encoding, codec_named


def moves_table(paths: Sequence[str], encoding: str | None, notices: list[str]) -> pa.Table:
    """One row for each event. A line that cannot be read keeps its text as its `move`."""
    given, names = Encoding(encoding and codec_named(encoding)), Names()
    locations = record_locations(paths, notices)
    records = [
        record for location in locations for record in read_records(location, given, names, notices)
    ]
    notices += [f"{record.name}: {record.unreadable}." for record in records if record.unreadable]
    moves = read_games(records, Choices()).moves
    declared = pd.DataFrame([(record.board, record.tiles) for record in records], dtype=TEXT)
    moves[["board_layout", "tile_set"]] = declared.take(moves["game"]).set_axis(moves.index)
    moves["turn"] = moves.groupby("game").cumcount() + 1
    moves["game"] = moves["game_name"]
    columns = (
        "game line turn player rack position move recorded_score recorded_total board_layout "
        "tile_set"
    )
    return to_table(moves[columns.split()])
