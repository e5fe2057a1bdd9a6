"""One move of a game record."""

from pipeline.commands.explaining import Working
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board.explain import explain_move, move_on_line
from pipeline.games.scrabble.board.gcg.reader import read_games
from pipeline.games.scrabble.board.gcg.records import Names, read_records
from pipeline.games.scrabble.board.gcg.scoring import score_records
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.tables.locations import Location
from pipeline.tables.reading.encodings import Encoding


def explain_event(
    path: str, line: int | None, options: AuditOptions, encoding: Encoding
) -> Working:
    """The row of results for that line of the file, with its working and its board."""
    records = list(read_records(Location.of(path), encoding, Names(), []))
    if len({record.file for record in records}) > 1:
        raise ScorepipeError(f"{path} is an archive of several files. Unpack it, and name one.")
    record = [record for record in records if line is None or record.first_line <= line][-1]
    if record.unreadable:
        raise ScorepipeError(f"{record.name}: {record.unreadable}.")
    games = read_games([record], options.choices)
    row = move_on_line(games.moves, line, record.name)
    (results,) = score_records([record], options).table().slice(row, 1).to_pylist()
    return results | explain_move(games.moves, games.variants[0], options, row)
