"""One move of a game record."""

from pipeline.commands.explaining import Working
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board.audit import checked_replay
from pipeline.games.scrabble.board.explain import explain_move, move_on_line
from pipeline.games.scrabble.board.gcg.reader import read_games
from pipeline.games.scrabble.board.gcg.records import Names, read_record
from pipeline.games.scrabble.board.gcg.scoring import score_records
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.tables.locations import Location


def explain_event(path: str, line: int | None, options: AuditOptions) -> Working:
    """The row of results for that line of the file, with its working and its board."""
    record = read_record(Location.of(path), options, Names(), [])
    if record.unreadable:
        raise ScorepipeError(f"{record.name}: {record.unreadable}.")
    moves = read_games([record]).moves
    row = move_on_line(moves, line, record.name)
    (results,) = score_records([record], options).table().slice(row, 1).to_pylist()
    return results | explain_move(checked_replay(moves, record.variant, options), row)
