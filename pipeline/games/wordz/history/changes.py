"""Who moves: the levels to write back, the level-ups, and what the summary says of them."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored, append_columns
from pipeline.columns.frames import frame_of, to_records, to_table
from pipeline.columns.numbers import LARGEST
from pipeline.columns.text import text_or_empty
from pipeline.games.wordz.history.ledger import UNREADABLE
from pipeline.games.wordz.history.options import History
from pipeline.games.wordz.level_formula import levels_of
from pipeline.summary.model import MOST_EXAMPLES, Drawing, Figure, Findings, Priority, Section
from pipeline.summary.spread import histogram, merged_histograms, side_by_side
from pipeline.summary.tally import added
from pipeline.wording import counted, was

_WRITTEN = ["player", "previous_level", "level", "total_points", "complete"]
_MOVES = {
    "up": "go up",
    "down": "go down",
    "same": "stay",
    "new": "had none stored",
    "held_back": "are held back",
}
_UP, _DOWN, _SAME, _NEW, _HELD_BACK = range(len(_MOVES))


def _moves(players: pd.DataFrame) -> pd.DataFrame:
    """Each player's level beside the stored one, and the `move` between them."""
    totals = players["total_points"].to_numpy()
    stored = players["stored_level"].to_numpy()
    has_level = (totals >= 0) & (totals <= LARGEST)
    levels = levels_of(totals * has_level)["level"].to_numpy()
    complete = players["complete"].to_numpy() & has_level
    has_stored = stored > UNREADABLE
    # What cannot be read may be higher than ours.
    may_demote = ~has_level | (~complete & ((levels < stored) | (stored == UNREADABLE)))
    moves = np.select(
        [may_demote, ~has_stored, levels > stored, levels < stored],
        [_HELD_BACK, _NEW, _UP, _DOWN],
        _SAME,
    )
    return frame_of(
        {
            "player": players["player"].array,
            "previous_level": pd.arrays.IntegerArray(stored * has_stored, ~has_stored),
            "level": pd.arrays.IntegerArray(levels, ~has_level),
            "total_points": pd.arrays.IntegerArray(totals, ~has_level),
            "complete": complete,
            "move": moves,
        }
    )


def changes_view(scored: Scored) -> pa.Table:
    """What --changes writes of the players who first appear in this batch."""
    moves = _moves(scored.groups["players"])
    return to_table(moves.loc[moves["move"].isin([_UP, _DOWN, _NEW]), _WRITTEN])


def level_ups_view(history: History, scored: Scored) -> pa.Table:
    """What --level-ups writes."""
    totals = scored.values("total_points")
    columns = scored.batch.columns
    before = scored.values("total_before")
    rows = np.flatnonzero((totals > before) & (totals <= LARGEST))
    old, new = (levels_of(own[rows])["level"].to_numpy() for own in (before, totals))
    rises = new > old
    rows = rows[rises]
    table = pa.table(
        {
            "player": text_or_empty(columns["player"].take(rows)),
            "from_level": old[rises],
            "to_level": new[rises],
            "total_points": totals[rows],
        }
    )
    headers = history.headers | ({"round": "round"} if "round" in columns else {})
    return append_columns(
        table,
        {
            header: columns[name].take(rows)
            for name, header in headers.items()
            if header not in table.column_names
        },
    )


class Movers:
    def measure(self, scored: Scored) -> dict[str, Any]:
        moves = _moves(scored.groups["players"])
        is_held = moves["move"] == _HELD_BACK
        after = moves["level"].mask(is_held, moves["previous_level"])
        skipped = sum(
            len(fault.rows) for fault in scored.checks.faults if fault.code == "already_counted"
        )
        per_move = np.bincount(moves["move"], minlength=len(_MOVES)).tolist()
        return {
            "counts": {
                **dict(zip(_MOVES, per_move, strict=True)),
                "already_counted": skipped,
                "examples": to_records(moves.loc[is_held, _WRITTEN[:-1]].head(MOST_EXAMPLES)),
            },
            "before": histogram(moves["previous_level"].dropna().to_numpy("int64")),
            "after": histogram(after.dropna().to_numpy("int64")),
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        spreads = {
            name: merged_histograms(earlier[name], later[name]) for name in ("before", "after")
        }
        return spreads | {"counts": added(earlier["counts"], later["counts"], MOST_EXAMPLES)}

    def report(self, state: dict[str, Any]) -> Findings:
        counts = state["counts"]
        held, skipped = counts["held_back"], counts["already_counted"]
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
        if held:
            findings.alerts.append(f"{counted(held, 'lower level')} {was(held)} held back")
        moves = [
            {"players": said, "count": counts[move]}
            for move, said in _MOVES.items()
            if counts[move]
        ]
        levels = side_by_side("level", before=state["before"], after=state["after"])
        findings.sections += [
            Section(
                "held_back",
                "Held back: lower than stored, but with a refused row",
                tuple(_WRITTEN[:-1]),
                counts["examples"],
                held,
                "--players PATH marks them incomplete",
                priority=Priority.ACTION,
            ),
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
