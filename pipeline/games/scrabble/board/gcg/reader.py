"""Game records as a frame of moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import null_unless, to_arrow
from pipeline.columns.checks import Checks, Whole
from pipeline.columns.frames import as_column
from pipeline.columns.splits import POSITION
from pipeline.columns.text import matches
from pipeline.games.scrabble.board.gcg.events import read_events
from pipeline.games.scrabble.board.gcg.records import Record
from pipeline.games.scrabble.board.gcg.seating import seat_players
from pipeline.games.scrabble.board.moves import MALFORMED, NOBODY
from pipeline.games.scrabble.variant import Choices, Unsupported, Variant
from pipeline.wording import clipped

GCG_CODES = {
    "malformed_event": (
        "The line is no event, withdraws nothing, or stands for a file with no readable events."
    ),
    "unsupported_game": "The game names a board, a type or a tile set that is not built in.",
    "unknown_player": "The nickname is on no `#player` line.",
}


# A quoted line of a mail. An event ends in its score and its total.
_QUOTED = r"^>(\s*>|$|From |\s.*(\D|[^+-]\b\d+\s+\d+|\D\s+\d+|[^\s\d]\d+)$)"
MAIL_NOTE = "Quoted lines of mail above or below the game were passed over"


@dataclass(frozen=True)
class RecordedGames:
    moves: pd.DataFrame
    variants: list[Variant]
    # The faults of the lines themselves.
    checks: Checks
    # The `game` and `player` of each seat that has no move.
    idle: pd.DataFrame
    # The names of the games that had mail around them.
    in_mail: pd.Series


def read_games(records: Sequence[Record], choices: Choices) -> RecordedGames:
    """The moves of these records, in the form that the audit takes."""
    names = pa.array([record.name for record in records], pa.string())
    moves = read_events(records)
    is_mail, is_note = _is_mail(moves), _is_note(records, moves)
    in_mail = pd.Series(as_column(names.take(moves.loc[is_mail, "game"].unique())))
    moves = _with_every_game(moves[~is_mail & ~is_note], records)
    games = moves["game"].to_numpy()
    seats, seat = seat_players(records, moves)
    players = to_arrow(seats["player"]).take(null_unless(seat, seat != NOBODY))
    declared = [
        (record.board, record.tiles, record.metadata.get("game-type", "")) for record in records
    ]
    kinds = {kind: _variant(choices, *kind) for kind in dict.fromkeys(declared)}
    variants = list(dict.fromkeys(variant for variant, _ in kinds.values()))
    numbers = {kind: variants.index(variant) for kind, (variant, _) in kinds.items()}

    moves["seat"] = seat
    moves["player"] = as_column(players.fill_null(""))
    moves["game_name"] = as_column(names.take(games))
    moves["variant"] = np.array([numbers[kind] for kind in declared]).take(games)
    moves["may_guess"] = np.array(
        [not tiles and not choices.tile_set for _, tiles, _ in declared]
    ).take(games)
    moves[POSITION] = moves.index
    checks = _check_lines(records, [kinds[kind][1] for kind in declared], moves)
    moves["refused"] = checks.refused
    idle = seats[~seats.index.isin(seat)]
    idle = idle.assign(game=as_column(names.take(idle["game"].to_numpy())))
    return RecordedGames(moves, variants, checks, idle, in_mail)


def _variant(choices: Choices, board: str, tiles: str, game_type: str) -> tuple[Variant, str]:
    """The variant of a game that declares these, and why it cannot be scored, if it cannot."""
    if game_type.lower() not in ("", "classic"):
        return (
            Variant(),
            f'#game-type is "{clipped(game_type, 40)}"; only the classic game can be scored',
        )
    try:
        return choices.variant(board, tiles), ""
    except Unsupported as reason:
        return Variant(), str(reason)


def _is_mail(lines: pd.DataFrame) -> pd.Series:
    """The quoted lines that stand before a game's first event, or after its last."""
    is_quoted = lines["event"] == MALFORMED
    if not is_quoted.any():
        return is_quoted
    is_quoted &= matches(to_arrow(lines["text"]), _QUOTED)
    # `> >nick: ...` is a quoted event, however well it reads.
    is_quoted |= matches(to_arrow(lines["text"]), r"^>\s+>")
    is_above = is_quoted.groupby(lines["game"]).cummin()
    is_below = is_quoted[::-1].groupby(lines["game"]).cummin()
    is_mail = is_above | is_below
    # A lone `>` is more likely an event that was cut short.
    says_something = is_mail & (lines["text"].str.strip() != ">").astype(bool)
    return is_mail & says_something.groupby(lines["game"]).transform("any")


def _is_note(records: Sequence[Record], lines: pd.DataFrame) -> pd.Series:
    """The lines without `>` that only look like events: a stranger's, or one that no turn lacks."""
    is_unmarked = ~lines["text"].str.startswith(">").astype(bool)
    if not is_unmarked.any():
        return is_unmarked
    seats = pd.Series(seat_players(records, lines)[1])
    neighbours = seats.mask(is_unmarked).groupby(lines["game"])
    fills_gap = neighbours.ffill() == neighbours.bfill()
    is_strangers = (seats == NOBODY) & (lines["in_note"] | ~fills_gap)
    return is_unmarked & (is_strangers | (lines["in_note"] & ~fills_gap))


def _with_every_game(moves: pd.DataFrame, records: Sequence[Record]) -> pd.DataFrame:
    """A game with no event gets one empty line, so that it is not lost."""
    games = pd.RangeIndex(len(records)).difference(moves["game"].unique())
    if games.empty:
        return moves.reset_index(drop=True)
    lines = [records[game].first_line for game in games]
    empty = pd.DataFrame({"game": games, "line": lines, "text": "", "move": "", "nickname": ""})
    empty = empty.assign(event=MALFORMED, may_be_play=True, in_note=False)
    empty = empty.astype(moves.dtypes[list(empty)])
    return pd.concat([moves, empty]).sort_values("game", kind="stable", ignore_index=True)


def _check_lines(records: Sequence[Record], unsupported: list[str], moves: pd.DataFrame) -> Checks:
    checks, games = Checks(len(moves)), moves["game"].to_numpy()

    def refuse_games(reasons: list[str], code: str) -> None:
        failing = np.array(list(map(bool, reasons))).take(games)
        checks.refuse(failing, code, None, Whole(lambda rows: pa.array(reasons).take(games[rows])))

    refuse_games([record.unreadable for record in records], "malformed_event")
    refuse_games(unsupported, "unsupported_game")
    no_events = "the file has no events; a game record has lines that start with >"
    checks.refuse((moves["text"] == "").to_numpy(bool), "malformed_event", None, no_events)
    form = '" is no event; a play is written >nick: RACK 8D WORD +score total'
    checks.refuse(
        (moves["event"] == MALFORMED).to_numpy(), "malformed_event", None, '"', moves["text"], form
    )
    stranger = (
        'the nickname "',
        moves["nickname"],
        '" is on no #player line; it must be one that is',
    )
    checks.refuse((moves["seat"] == NOBODY).to_numpy(), "unknown_player", "player", *stranger)
    return checks
