"""Who moves: the levels to write back, the level-ups, and what the summary says of them."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored, append_columns
from pipeline.columns.frames import to_table
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import View
from pipeline.games.wordz.players import players_table
from pipeline.games.wordz.rules import level
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.model import Drawing, Figure, Findings, Priority, Section
from pipeline.summary.spread import histogram, side_by_side
from pipeline.summary.tally import Counting, Counts, Listing, Tally, first_of
from pipeline.wording import counted, was

CHANGE_FIGURES = ("rows", "refused", "player_count", "players_up", "players_down")
_WRITTEN = ["player", "previous_level", "level", "total_points", "complete"]
_MOVES = {
    "up": "go up",
    "down": "go down",
    "same": "stay",
    "new": "had none stored",
    "held_back": "are held back",
}
_UP, _DOWN, _SAME, _NEW, _HELD_BACK = range(len(_MOVES))


def _moves(scored: Scored) -> pd.DataFrame:
    """Each player's level beside the stored one, and the `move` between them."""
    players = scored.groups["players"].rename(columns={"stored_level": "previous_level"})
    step = players["level"].astype("Int64") - players["previous_level"]
    rises, falls = (one.to_numpy(bool, na_value=False) for one in (step > 0, step < 0))
    is_new = players["previous_level"].isna()
    # What cannot be read may be higher than ours.
    may_fall = falls | (is_new & players["has_stored"])
    is_held = players["level"].isna() | (may_fall & ~players["complete"])
    moves = np.select([is_held, is_new, rises, falls], [_HELD_BACK, _NEW, _UP, _DOWN], _SAME)
    return players[_WRITTEN].assign(move=moves)


def changes_view(scored: Scored) -> pa.Table:
    """What --changes writes of the players who first appear in this batch."""
    moves = _moves(scored)
    return to_table(moves.loc[moves["move"].isin([_UP, _DOWN, _NEW]), _WRITTEN])


def level_ups_view(settings: WordzSettings, scored: Scored) -> pa.Table:
    """What --level-ups writes."""
    columns = scored.batch.columns
    totals = scored.workings["total_points"].to_numpy("int64", na_value=0)
    before = scored.workings["total_before"].to_numpy("int64", na_value=0)
    rows = np.flatnonzero(totals > before)
    rows = rows[level(totals[rows]) > level(before[rows])]
    table = pa.table(
        {
            "player": text_or_empty(columns["player"].take(rows)),
            "from_level": level(before[rows]),
            "to_level": level(totals[rows]),
            "total_points": totals[rows],
        }
    )
    headers = settings.history_headers | ({"round": "round"} if "round" in columns else {})
    own = {name: header for name, header in headers.items() if header not in table.column_names}
    return append_columns(table, {header: columns[name].take(rows) for name, header in own.items()})


def player_views(settings: WordzSettings) -> dict[str, View]:
    """The tables of a job that follows players."""
    return {
        "players": View(lambda scored: players_table(scored.groups["players"])),
        "changes": View(changes_view),
        "level-ups": View(partial(level_ups_view, settings)),
    }


def _count_moves(scored: Scored) -> Counts:
    moves = _moves(scored)
    after = (
        moves["level"].astype("Int64").mask(moves["move"] == _HELD_BACK, moves["previous_level"])
    )
    per_move = np.bincount(moves["move"], minlength=len(_MOVES)).tolist()
    return {
        "counts": dict(zip(_MOVES, per_move, strict=True)),
        "already_counted": scored.checks.count("already_counted"),
        "before": histogram(moves["previous_level"].dropna().to_numpy("int64")),
        "after": histogram(after.dropna().to_numpy("int64")),
    }


def _report_moves(state: Counts) -> Findings:
    counts = state["counts"]
    skipped = state["already_counted"]
    findings = Findings(
        figures=[
            *(
                Figure(f"players_{move}", move.replace("_", " ").capitalize(), counts[move])
                for move in _MOVES
            ),
            Figure("already_counted", "Already counted", skipped),
        ]
    )
    if skipped:
        findings.notices.append(
            f"{counted(skipped, 'row')} {was(skipped)} not after the opening file's "
            "counted_through, "
            "and added nothing. Any that arrived late must be added by a run from an "
            "earlier opening file."
        )
    if not state["before"]:
        return findings
    findings.remarks.append(
        f"{counts['up']:,} up, {counts['down']:,} down and {counts['same']:,} unchanged"
    )
    moves = [
        {"players": said, "count": counts[move]} for move, said in _MOVES.items() if counts[move]
    ]
    levels = side_by_side("level", before=state["before"], after=state["after"])
    findings.sections += [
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
    return findings


def _held_back(scored: Scored) -> Counts:
    moves = _moves(scored)
    held = moves.loc[moves["move"] == _HELD_BACK, _WRITTEN[:-1]]
    return first_of(held) if moves["previous_level"].notna().any() else {}


def _describe_held_back(state: Counts) -> Findings:
    held = state["count"]
    return Findings(
        alerts=[f"{counted(held, 'lower level')} {was(held)} held back"] if held else []
    )


def change_tallies(settings: WordzSettings) -> list[Tally[Any]]:
    """Who moves, and who is held back."""
    held_back = Listing(
        "held_back",
        "Held back: lower than stored, but with a refused row",
        tuple(_WRITTEN[:-1]),
        "--players PATH marks them incomplete",
        _held_back,
        _describe_held_back,
    )
    return [held_back, Counting(_count_moves, _report_moves)] if settings.tracks_changes else []
