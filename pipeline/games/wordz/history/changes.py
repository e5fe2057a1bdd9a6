"""The outputs of a job that follows players: its side tables, and its part of the summary.

The views come first. Each builds one batch's rows of --players, --changes or --level-ups. Then come
the tallies, most of which are a pair of functions: one counts a batch, and the other reports the
merged counts. They read `scored.groups["players"]`, a frame of concluded players, and
`scored.groups["doubts"]`, a frame of described doubts. `moves.py` sets out both.
"""

from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored, append_columns
from pipeline.columns.arrays import null_unless
from pipeline.columns.frames import frame_of, taken, to_table
from pipeline.columns.orders import order_texts
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import View
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.history.advice import doubts_table
from pipeline.games.wordz.history.moves import Move
from pipeline.games.wordz.history.ranges import UNCLAIMED, directions, total_range
from pipeline.games.wordz.players import PLAYER_COLUMNS, with_levels
from pipeline.games.wordz.report import PlayerCounts
from pipeline.games.wordz.rules import level
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.counts import doubts
from pipeline.summary.limits import limit_of
from pipeline.summary.model import MOST_EXAMPLES, Drawing, Figure, Findings, Priority, Section
from pipeline.summary.spread import histogram, side_by_side
from pipeline.summary.tally import Counting, Counts, Listing, OfGroups, Tally, first_of
from pipeline.wording import counted, listed, was

# Takes how many players go down, and how many there are. It says what fails, if anything does.
DownCheck = Callable[[int, int], str | None]

CHANGE_FIGURES = ("players_up", "players_down", "player_count", "rows", "rows_to_mend", "refused")
# Each column of --changes, and the column of the players that it comes from.
_CHANGE_COLUMNS = {
    "player": "player",
    "previous_level": "stored_level",
    "level": "level",
    "total_points": "total_points",
    "complete": "complete",
}
_HELD_BACK_COLUMNS = ("player", "previous_level", "level", "total_points")
_OF_REAL_PLAYERS = {"total_points", "level", "next_level_at", "points_to_next"}
_MOST_NAMED = 10
# The moves that the summary counts, and what it says of their players.
_MOVE_PHRASES = {
    Move.up: "go up",
    Move.down: "go down",
    Move.same: "stay",
    Move.new: "had none stored",
    Move.held_back: "are held back",
}


def _changes_of(players: pd.DataFrame, *moves: Move) -> pd.DataFrame:
    """Select the players who have one of these moves, with the columns of --changes."""
    chosen = np.flatnonzero(np.isin(players["move"], moves, kind="table"))
    return frame_of(
        {name: players[source].array.take(chosen) for name, source in _CHANGE_COLUMNS.items()}
    )


def levels_after(players: pd.DataFrame) -> pd.Series:
    """Work out each player's stored level once the changes are applied.

    Reads `level`, `stored_level` and `move`.
    """
    keeps_stored = players["move"].isin([Move.held_back, Move.no_player])
    return players["level"].astype("Int64").mask(keeps_stored, players["stored_level"])


def players_view(settings: WordzSettings, scored: Scored) -> pa.Table:
    """Build the rows of --players, with all that a later run needs to read them as --opening."""
    players = with_levels(scored.groups["players"], settings.curve)
    columns = {name: players[name] for name in PLAYER_COLUMNS}
    if "order" in players:
        columns["counted_through"] = order_texts(players)
    columns["doubt"] = directions(players)
    if settings.tracks_changes:
        columns["stored_level"] = levels_after(players)
    columns |= {name: players[name] for name in UNCLAIMED.values() if name in players}
    columns |= total_range(players).items()
    # A name that is no player's has a range, for a later run to add to, but no total or level.
    is_real = (players["move"] != Move.no_player.value).to_numpy()
    for name in columns.keys() & _OF_REAL_PLAYERS:
        columns[name] = null_unless(columns[name], is_real)
    return to_table(frame_of(columns))


def changes_view(scored: Scored) -> pa.Table:
    """Build the rows of --changes for the players who first appear in this batch."""
    return to_table(_changes_of(scored.groups["players"], Move.up, Move.down, Move.new))


def level_ups_view(settings: WordzSettings, scored: Scored) -> pa.Table:
    """Build the rows of --level-ups, from each row's `total_before` and `total_points`."""
    columns = scored.batch.columns
    totals = scored.workings["total_points"].to_numpy("int64", na_value=0)
    totals_before = scored.workings["total_before"].to_numpy("int64", na_value=0)
    gaining_rows = np.flatnonzero(totals > totals_before)
    from_levels = level(totals_before[gaining_rows], settings.curve)
    to_levels = level(totals[gaining_rows], settings.curve)
    is_level_up = to_levels > from_levels
    rows = gaining_rows[is_level_up]
    table = pa.table(
        {
            "player": text_or_empty(columns["player"].take(rows)),
            "from_level": from_levels[is_level_up],
            "to_level": to_levels[is_level_up],
            "total_points": totals[rows],
        }
    )
    # The input's order, session and round follow, under the user's own headers.
    headers = dict(settings.history_headers)
    if "round" in columns:
        headers["round"] = "round"
    copied = {
        header: columns[name].take(rows)
        for name, header in headers.items()
        if header not in table.column_names
    }
    return append_columns(table, copied)


def player_views(settings: WordzSettings) -> dict[str, View]:
    """Declare the side tables of a job that follows players."""
    return {
        "players": View(partial(players_view, settings)),
        "doubts": View(partial(doubts_table, settings)),
        "changes": View(changes_view),
        "level-ups": View(partial(level_ups_view, settings)),
    }


def _real_players(columns: list[str], scored: Scored) -> pd.DataFrame:
    """Select the batch's players, without Move.no_player, and those of `columns` that exist."""
    players = scored.groups["players"]
    is_real = players["move"].to_numpy() != Move.no_player.value
    players = players.filter(columns)
    return players if is_real.all() else taken(players, np.flatnonzero(is_real))


def _count_moves(scored: Scored) -> Counts:
    """Count the players by move, and by level `before` and `after` the changes."""
    players = _real_players(["level", "stored_level", "move"], scored)
    after = levels_after(players)
    per_move = np.bincount(players["move"], minlength=max(Move) + 1).tolist()
    return {
        "counts": {move.name: per_move[move.value] for move in _MOVE_PHRASES},
        "before": histogram(players["stored_level"].dropna().to_numpy("int64")),
        "after": histogram(after.dropna().to_numpy("int64")),
    }


def _report_moves(state: Counts) -> Findings:
    counts = state["counts"]
    has_stored_levels = bool(state["before"])
    findings = Findings()
    for move in _MOVE_PHRASES:
        label = move.name.replace("_", " ").capitalize()
        findings.figures.append(Figure(f"players_{move.name}", label, counts[move.name]))
    if has_stored_levels:
        lead = f"{counts['up']:,} up, {counts['down']:,} down and {counts['same']:,} unchanged"
        findings.leads.append(lead)
    if counts["new"]:
        findings.leads.append(f"{counted(counts['new'], 'player')} had no stored level")
    if has_stored_levels:
        findings.sections += _move_sections(state)
    return findings


def _move_sections(state: Counts) -> list[Section]:
    counts = state["counts"]
    moves = [
        {"players": phrase, "count": counts[move.name]}
        for move, phrase in _MOVE_PHRASES.items()
        if counts[move.name]
    ]
    levels = side_by_side("level", before=state["before"], after=state["after"])
    return [
        Section(
            "moves",
            "Who moves",
            ("players", "count"),
            moves,
            bars="count",
            priority=Priority.OVERVIEW,
        ),
        Section(
            "levels_before_and_after",
            "Players at each level, before and after",
            ("level", "before", "after"),
            levels,
            drawing=Drawing("pipeline.games.wordz", "before_and_after"),
            priority=Priority.OVERVIEW,
            rows_on_terminal=len(levels),
        ),
    ]


def _count_held_back(scored: Scored) -> Counts:
    players = scored.groups["players"]
    held = _changes_of(players, Move.held_back).drop(columns="complete")
    # Without stored levels, the summary does not even say that none is held back.
    if held.empty and players["stored_level"].isna().all():
        return {}
    return first_of(held)


def _report_held_back(state: Counts) -> Findings:
    held = state["count"]
    if not held:
        return Findings()
    return Findings(alerts=[f"{counted(held, 'change')} {was(held)} held back"])


def _first_doubts(settings: WordzSettings, scored: Scored) -> Counts:
    """Count the batch's doubts, and word only the few that the summary can show."""
    found = scored.groups["doubts"]
    first = copy(scored)
    first.groups = {"doubts": found.head(MOST_EXAMPLES)}
    return {"count": len(found), "examples": doubts_table(settings, first).to_pylist()}


def _count_undone(scored: Scored) -> Counts:
    """Count the players whose `is_undone` is true, and name the first few."""
    players = scored.groups["players"]
    if "is_undone" not in players:
        return {"count": 0, "names": []}
    names = players.loc[players["is_undone"], "player"]
    return {"count": len(names), "names": names.head(_MOST_NAMED).tolist()}


def _report_undone(state: Counts) -> Findings:
    count, names = state["count"], listed(state["names"][:_MOST_NAMED])
    if not count:
        return Findings()
    if count > _MOST_NAMED:
        names += f" and {count - _MOST_NAMED:,} more"
    notice = (
        f"{counted(count, 'player has', 'players have')} another stored level than the ledger's "
        f"last night gave, and {'is' if count == 1 else 'are'} moved back: {names}. If their "
        "sessions were deleted, edited or moved, give all their rows and list them in "
        f"{options.REPLACE}. If that night's changes were never applied, there is nothing to do."
    )
    return Findings(notices=[notice])


UNDONE_LEVELS = Counting(_count_undone, _report_undone)


def _count_skipped(scored: Scored) -> Counts:
    return {"rows": scored.checks.count("already_counted")}


def _report_skipped(state: Counts) -> Findings:
    return Findings(figures=[Figure("already_counted", "Already counted", state["rows"])])


def _count_units(scored: Scored) -> Counts:
    return scored.survey["units"]


def _report_units(state: Counts) -> Findings:
    if not (state["seconds"] and state["milliseconds"]):
        return Findings()
    notice = (
        f"Of the values of {options.ORDER_BY}, {state['seconds']:,} look like seconds and "
        f"{state['milliseconds']:,} like milliseconds, which all count as later. Use one unit."
    )
    return Findings(notices=[notice])


def few_down(limit: str) -> DownCheck:
    """Make the check of --max-down, whose `limit` is a count or a percentage."""
    most = limit_of(options.MAX_DOWN, limit)

    def check(down: int, players: int) -> str | None:
        if down > most(players):
            given = options.MAX_DOWN.set_to(int(limit) if limit.isdigit() else limit)
            return f"{counted(down, 'player')} would go down, more than {given}"
        return None

    return check


def count_down(batches: Iterable[Scored]) -> tuple[int, int]:
    """Return how many players go down, and how many players there are."""
    moves = pd.concat(_real_players(["move"], scored)["move"] for scored in batches)
    return int((moves == Move.down.value).sum()), len(moves)


def player_counts(settings: WordzSettings) -> Tally[Any]:
    """Make the tally of the players in doubt, and of how many are at each level."""
    players_of = partial(_real_players, [*PLAYER_COLUMNS, "opening_level"])
    return OfGroups("players", PlayerCounts(players_of, settings.curve))


def change_tallies(settings: WordzSettings) -> list[Tally[Any]]:
    """Make the tallies of the doubts and, as the settings ask, of who moves or is held back."""
    held_back = Listing(
        "held_back",
        "Held back, since the total is in doubt",
        _HELD_BACK_COLUMNS,
        "--players PATH marks them incomplete",
        _count_held_back,
        _report_held_back,
    )
    tallies: list[Tally[Any]] = [OfGroups("doubts", doubts(partial(_first_doubts, settings)))]
    if settings.tracks_changes:
        tallies.append(OfGroups("players", held_back))
        tallies.append(OfGroups("players", Counting(_count_moves, _report_moves)))
        tallies.append(Counting(_count_skipped, _report_skipped))
    if settings.keeps_ledger:
        tallies.append(OfGroups("players", UNDONE_LEVELS))
    if settings.order_by:
        tallies.append(Counting(_count_units, _report_units))
    return tallies
