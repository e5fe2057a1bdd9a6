"""The same game twice: under the same id, or with the same players and moves."""

import numpy as np
import pandas as pd

_MOST_NAMED = 5


def without_repeats(seats: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Decided seats with each game once, and a notice that names the others.

    A finished copy wins.
    """
    players = pd.factorize(seats["player"])[0]
    marks = pd.util.hash_array(seats["fingerprint"].to_numpy() + players).view(np.int64)
    by_game = seats.assign(mark=marks).groupby("game_id")
    games = by_game.agg({"mark": "sum", "plays": "sum", "complete": "first"})
    games[["game", "id"]] = (
        seats.drop_duplicates("game_id").set_index("game_id").reindex(columns=["game", "id"])
    )
    games = games.sort_values("complete", ascending=False, kind="stable")

    pairs: list[tuple[str, str]] = []
    for key, is_known in (
        ("id", games["id"].notna() & (games["id"] != "")),
        ("mark", games["plays"] > 0),
    ):
        known = games[is_known.reindex(games.index)]
        alike = known[known.duplicated(key, keep=False)]
        repeats = alike.assign(first=alike.groupby(key)["game"].transform("first"))[
            alike.duplicated(key)
        ]
        pairs += zip(repeats["game"], repeats["first"], strict=True)
        games = games.drop(repeats.index)
    if not pairs:
        return seats, []
    named = "; ".join(f'"{repeat}" repeats "{first}"' for repeat, first in pairs[:_MOST_NAMED])
    more = f"; and {len(pairs) - _MOST_NAMED:,} more" if len(pairs) > _MOST_NAMED else ""
    return seats[seats["game_id"].isin(games.index)], [f"The same game counts once: {named}{more}."]
