"""Both players' totals turn by turn, in the games whose result changed."""

from typing import Any

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.columns.splits import POSITION
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.drawings import TOTALS_CHARTS
from pipeline.games.scrabble.tournament.games import decide_games, with_every_column
from pipeline.games.scrabble.tournament.settings import Tournament
from pipeline.summary.model import MOST_EXAMPLES, Priority, Section

# As many games as the list of changed results can name.
MOST_CHARTS = MOST_EXAMPLES // 2


def turns_of_changed_games(replay: Replay, seats: pd.DataFrame) -> pd.DataFrame:
    """The running totals, `recorded` and `recomputed`, of the first such games."""
    differing = seats.loc[seats["total"] != seats["recorded"], "game"].unique()
    decided = decide_games(with_every_column(seats[seats["game"].isin(differing)], Tournament()))
    changed = decided[decided["result_changed"]].sort_values(POSITION)["game"].unique()
    moves = replay.moves[replay.moves["game_name"].isin(changed[:MOST_CHARTS])]
    by_seat = moves.groupby(["game", "seat"])
    written = by_seat["written"].cumsum()
    return pd.DataFrame(
        {
            "game": moves["game_name"],
            "player": moves["player"],
            "turn": by_seat.cumcount() + 1,
            "recorded": moves["recorded_total"].fillna(written).astype("int64")
            + by_seat["unwritten"].cumsum(),
            "recomputed": by_seat["score"].cumsum() + by_seat["unwritten"].cumsum(),
            POSITION: moves.groupby("game")[POSITION].transform("min"),
        }
    )


def charts_section(turns: pd.DataFrame, games: list[str]) -> Section:
    """One row for each of these games, with each player's `recorded` and `recomputed` totals."""
    rows: dict[str, dict[str, Any]] = {game: {} for game in games}
    for turn in to_records(turns[turns["game"].isin(games)]):
        line = {"player": turn["player"], "recorded": [], "recomputed": []}
        line = rows[turn["game"]].setdefault(turn["player"], line)
        for kind in ("recorded", "recomputed"):
            line[kind].append(turn[kind])
    return Section(
        "changed_game_totals",
        "How the changed results came about",
        ("game",),
        [{"game": game, "players": list(lines.values())} for game, lines in rows.items() if lines],
        drawing=TOTALS_CHARTS,
        priority=Priority.OVERVIEW,
        rows_on_terminal=0,
        rows_in_markdown=0,
    )
