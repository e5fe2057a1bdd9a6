"""The table of players: one total and one level for each."""

import pandas as pd

from pipeline.columns.aggregates import Groups
from pipeline.columns.frames import frame_of
from pipeline.columns.partitions import ROW_ORDER
from pipeline.games.wordz.rules import Curve, levels_of

PLAYER_COLUMNS = ["player", "total_points", "level", "next_level_at", "points_to_next", "complete"]


def with_levels(players: pd.DataFrame, curve: Curve | None) -> pd.DataFrame:
    """Add the level columns. A player without a total has no level, and is not `complete`."""
    players = players.assign(**levels_of(players["total_points"], curve))
    return players.assign(complete=players["complete"] & players["total_points"].notna())


def follow_totals(stretches: pd.DataFrame) -> pd.DataFrame:
    """One row for each player, from consecutive stretches of their cumulative totals.

    A stretch has its `first`, `last` and `highest` total, its `drops`, and whether it is
    `complete`.
    """
    codes, names = pd.factorize(stretches["player"])
    by_player = Groups(codes, len(names))
    # Stretches without a total are left out, so the totals around them are neighbours.
    with_total = by_player.where(stretches["first"].notna())
    before = stretches["last"].groupby(with_total.key, observed=False).shift()
    fell = (stretches["first"] < before).to_numpy(bool, na_value=False)
    return frame_of(
        {
            "player": names.array,
            ROW_ORDER: by_player.first(stretches[ROW_ORDER]).to_numpy("int64"),
            "highest": by_player.max(stretches["highest"]),
            "complete": ~by_player.any(~stretches["complete"]),
            "first": by_player.first(stretches["first"]),
            "last": by_player.last(stretches["last"]),
            "drops": by_player.sum(stretches["drops"].astype("int64") + fell),
        }
    )
