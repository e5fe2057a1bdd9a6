"""Turns game records into a frame of moves, and makes the `gcg` job that replays them.

Records often arrive inside a mail, or with notes that quote moves. Lines that only look like events
are dropped here. A record has no columns of its own to pass through, so the job's output has a
fixed schema, EVENT_COLUMNS, with one row for each event.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Mask, null_unless, to_arrow
from pipeline.columns.checks import ERROR_COLUMNS, Checks, MessagePart, Whole
from pipeline.columns.frames import as_column, to_frame, to_table
from pipeline.columns.text import matches
from pipeline.engine.grouped import GroupedJob
from pipeline.engine.job import Column, ExtraOutput
from pipeline.games.scrabble.board.moves import MALFORMED, NOBODY
from pipeline.tables.batch import Batch, Scored
from pipeline.tournament.game_records.gcg.events import player_game_players, read_events
from pipeline.tournament.game_records.gcg.records import Record
from pipeline.tournament.game_records.job import AUDIT_RESULTS, BOARD_CODES, PHONIES, moves_job
from pipeline.tournament.settings import TournamentSettings

# WordSmog allows anagrams, and scores them as the classic game does.
_GAME_TYPES = ["", "classic", "classic_super", "wordsmog", "wordsmog_super"]
GCG_CODES = {
    "malformed_event": (
        "The line is no event, withdraws nothing, or stands for a file with no readable events."
    ),
    "unsupported_game": "The game names a board, a type or a tile set that is not built in.",
    "unknown_player": "The nickname is on no `#player` line.",
}


# A quoted line of a mail: `>` alone, `>>`, `>From `, or `> ` and text that does not end as an event
# does, in a signed score and a total.
_QUOTED = r"^>(\s*>|$|From |\s.*(\D|[^+-]\b\d+\s+\d+|\D\s+\d+|[^\s\d]\d+)$)"


def read_games(records: Sequence[Record]) -> Batch:
    """Parse these games into one batch.

    Its `columns` are a frame of moves, as `moves.py` describes, together with the other columns
    of the frame of events and of `_declarations`. Its table has what the output shows as written.
    """
    lines = read_events(records)
    is_mail = _is_mail(lines)
    moves = _with_every_game(lines[~is_mail & ~_is_note(records, lines)], records)
    player_games, move_player_games = player_game_players(records, moves)
    players = to_arrow(player_games["player"]).take(
        null_unless(move_player_games, move_player_games != NOBODY)
    )
    moves["player"] = as_column(players.fill_null(""))
    moves["in_mail"] = moves["game"].isin(lines.loc[is_mail, "game"])
    idle_player_games = player_games[~player_games.index.isin(move_player_games)]
    if len(idle_player_games):
        moves["idle_players"] = as_column(
            _idle_players(idle_player_games, moves["game"], len(records))
        )
    declarations = _declarations(records).take(moves["game"].to_numpy())
    moves = moves.join(declarations.set_axis(moves.index))

    nicknames = moves["nickname"].mask(moves["event"] == MALFORMED)
    written = moves[["line", "rack", "position", "recorded_score", "recorded_total"]].assign(
        game=moves["game_name"],
        turn=moves.groupby("game").cumcount() + 1,
        player=moves["player"].mask(move_player_games == NOBODY, nicknames),
    )
    columns = {name: to_arrow(column) for name, column in moves.items()}
    return Batch(to_table(written), columns, columns["file"], moves["line"].to_numpy())


def _idle_players(idle_player_games: pd.DataFrame, games: pd.Series, game_count: int) -> pa.Array:
    """List each game's idle players on its last move, and give null for all other moves.

    `idle_player_games` has `game` and `player`, and `games` has each move's game.
    """
    names_by_game = (
        idle_player_games["player"].astype(object).groupby(idle_player_games["game"]).agg(list)
    )
    names_by_game = names_by_game.reindex(range(game_count))
    lists = pa.array(names_by_game, pa.list_(pa.string()), from_pandas=True)
    is_last = ~games.duplicated(keep="last").to_numpy()
    return lists.take(null_unless(games.to_numpy(), is_last))


def _declarations(records: Sequence[Record]) -> pd.DataFrame:
    """Give a row for each record, with the columns that all of its moves share."""
    rows = [
        {
            "file": record.file,
            "game_name": record.name,
            "id": record.metadata.get("id", ""),
            "stated_round": record.round,
            "board_layout": record.board,
            "tile_set": record.tiles,
            "game_type": record.metadata.get("game-type", ""),
            "unreadable": record.unreadable,
        }
        for record in records
    ]
    return to_frame(pa.Table.from_pylist(rows))


def _is_mail(lines: pd.DataFrame) -> pd.Series:
    """Find the quoted lines of mail in a frame of events: above a game's events, or below them."""
    is_quoted = lines["event"] == MALFORMED
    if not is_quoted.any():
        return is_quoted
    is_quoted &= matches(to_arrow(lines["text"]), _QUOTED)
    # `> >nick: ...` is a quoted event, however well it reads.
    is_quoted |= matches(to_arrow(lines["text"]), r"^>\s+>")
    # The running minimum stays true until the first line that is not quoted.
    is_above = is_quoted.groupby(lines["game"]).cummin()
    is_below = is_quoted[::-1].groupby(lines["game"]).cummin()
    is_mail = is_above | is_below
    # A lone `>` is more likely an event that was cut short.
    says_something = is_mail & (lines["text"].str.strip() != ">").astype(bool)
    return is_mail & says_something.groupby(lines["game"]).transform("any")


def _is_note(records: Sequence[Record], lines: pd.DataFrame) -> pd.Series:
    """Find the lines without `>`, in a frame of events, that are remarks and not damaged events.

    There are three signs of a remark: the nickname is unknown, the line continues a `#note`, and
    no turn is missing where it stands. Any two of them decide.
    """
    is_unmarked = ~lines["text"].str.startswith(">").astype(bool)
    if not is_unmarked.any():
        return is_unmarked
    _, line_player_games = player_game_players(records, lines)
    player_games = pd.Series(line_player_games)
    # A turn is missing if the same player has the events both before and after the line.
    marked_player_games = player_games.mask(is_unmarked).groupby(lines["game"])
    fills_gap = marked_player_games.ffill() == marked_player_games.bfill()
    is_stranger, in_note = player_games == NOBODY, lines["in_note"]
    has_two_signs = (is_stranger & (in_note | ~fills_gap)) | (in_note & ~fills_gap)
    return is_unmarked & has_two_signs


def _with_every_game(moves: pd.DataFrame, records: Sequence[Record]) -> pd.DataFrame:
    """Add one empty, malformed event for each game that has none, so that it is not lost."""
    games = pd.RangeIndex(len(records)).difference(moves["game"].unique())
    if games.empty:
        return moves.reset_index(drop=True)
    lines = [records[game].first_line for game in games]
    empty = pd.DataFrame({"game": games, "line": lines, "text": "", "move": "", "nickname": ""})
    empty = empty.assign(event=MALFORMED, may_be_play=True, in_note=False)
    empty = empty.astype(moves.dtypes[list(empty)])
    return pd.concat([moves, empty]).sort_values("game", kind="stable", ignore_index=True)


def _check_lines(moves: pd.DataFrame, checks: Checks, settings: TournamentSettings) -> pd.DataFrame:
    """Refuse the lines that are wrong whatever the board holds.

    `moves` has the columns that `read_games` gives, and is returned as it is.
    """

    def refuse(failing: pd.Series, code: str, *why: MessagePart, column: str | None = None) -> None:
        checks.refuse(failing.to_numpy(bool), code, column, *why)

    reasons = to_arrow(moves["unreadable"])
    refuse(moves["unreadable"] != "", "malformed_event", Whole(reasons.take))
    is_classic = moves["game_type"].str.lower().isin(_GAME_TYPES)
    only_classic = '"; only the classic game and WordSmog can be scored'
    refuse(~is_classic, "unsupported_game", '#game-type is "', moves["game_type"], only_classic)
    no_events = "the file has no events; a game record has lines that start with >"
    refuse(moves["text"] == "", "malformed_event", no_events)
    form = '" is no event; a play is written >nick: RACK 8D WORD +score total'
    refuse(moves["event"] == MALFORMED, "malformed_event", '"', moves["text"], form)
    stranger = (
        'the nickname "',
        moves["nickname"],
        '" is on no #player line; it must be one that is',
    )
    refuse(moves["player"] == "", "unknown_player", *stranger, column="player")
    return moves


_OWN_COLUMNS = {
    "game": "The file; with `#2` and so on where it holds several games",
    "line": "The line, from 1",
    "player": "The full name, or else the nickname",
    "rack": "The rack, as far as it was written",
    "position": "Where the play starts",
    "recorded_score": "The score that was written down",
    "recorded_total": "The total that was written down",
    "turn": "The event's number in its game, from 1",
}
_MEANINGS = _OWN_COLUMNS | {result.name: result.meaning for result in (*AUDIT_RESULTS, PHONIES)}
# The output's columns, from left to right.
_ORDER = (
    "game line player event rack position word words_formed recorded_score score score_delta "
    "recorded_total total turn tiles_played bingo phonies"
)
EVENT_COLUMNS = {name: _MEANINGS[name] for name in _ORDER.split()}


def _events(scored: Scored) -> pa.Table:
    """Build the output: a row for each event, with EVENT_COLUMNS and the error columns.

    A refused row has no results, but it still shows its event and its words.
    """
    table = scored.batch.table
    columns = scored.results | dict(zip(table.column_names, table.columns, strict=True))
    columns |= {name: to_arrow(scored.workings[name]) for name in ("event", "word", "words_formed")}
    return pa.table(
        {name: columns[name] for name in (*EVENT_COLUMNS, *ERROR_COLUMNS) if name in columns}
    )


def _located(scored: Scored, chosen: Mask) -> pa.Table:
    """Give the chosen rows of the output, each with its `file`."""
    files = scored.batch.places(np.flatnonzero(chosen))["file"]
    return _events(scored).filter(chosen).append_column("file", files)


def gcg_job(settings: TournamentSettings) -> GroupedJob[TournamentSettings]:
    """Adapt the `moves` job to the batches of `read_games`.

    Each batch holds whole games already, so the job needs no key to partition by.
    """
    job = moves_job(settings)
    extra_outputs = {
        "output": ExtraOutput(_events),
        "errors": ExtraOutput(lambda scored: _located(scored, scored.checks.refused)),
        "mismatches": ExtraOutput(lambda scored: _located(scored, scored.checks.flagged)),
    }
    return replace(
        job,
        name="gcg",
        noun="event",
        reads=(Column("word", "The word played"),),
        codes=GCG_CODES | BOARD_CODES,
        parse=_check_lines,
        key=None,
        unsplittable="Players' names are matched across all the game records",
        extra_outputs=lambda settings: {**job.extra_outputs(settings), **extra_outputs},
        reads_places=False,
    )
