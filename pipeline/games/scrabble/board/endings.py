"""The ends of games that were not written down in full, worked out from the tiles."""

import numpy as np
import pandas as pd

from pipeline.games.scrabble.board.moves import (
    END_RACK,
    EXCHANGE,
    PASS,
    PLAY,
    RACK_PENALTY,
    WITH_END_RACK,
)
from pipeline.games.scrabble.board.racks import TileCounts
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.rules import RACK_SIZE

SCORELESS_TURNS = 6
WENT_OUT, PASSED_OUT = 1, 2
ENDING_NOTES = {
    WENT_OUT: "There is no end line, so the last rack was worked out from the unseen tiles",
    PASSED_OUT: (
        "After six scoreless turns, a rack that has no end line was taken from the last turn"
    ),
}


def work_out_endings(replay: Replay, counts: TileCounts) -> None:
    """Add `ended`, true in a finished game; `unwritten` points; and the `ending` that gave them."""
    moves = replay.moves
    moves["ended"] = replay.in_game_with(replay.has_event(*WITH_END_RACK))
    moves["unwritten"] = 0
    moves["ending"] = 0
    two_players = (
        moves.drop_duplicates("seat").groupby("game").size().reindex(moves["game"]).to_numpy() == 2
    )
    is_open = two_players & ~replay.in_game_with(replay.has_event(END_RACK) | ~replay.good)
    turns = moves.loc[
        is_open & replay.has_event(PLAY, EXCHANGE, PASS),
        ["game", "seat", "event", "stands", "ended"],
    ]
    if turns.empty:
        return
    _credit_going_out(replay, counts, turns[~turns["ended"]].drop_duplicates("game", keep="last"))
    _charge_racks(replay, counts, turns)
    # Some programs write no end line, and add its points to the last total.
    totals = moves["recorded_total"]
    step = totals - totals.groupby(moves["seat"]).shift(fill_value=0)
    included = (step - moves["recorded_score"].fillna(moves["score"]) == moves["unwritten"]).fillna(
        False
    )
    moves["recorded_total"] = totals - moves["unwritten"] * included


def _credit_going_out(replay: Replay, counts: TileCounts, last_turns: pd.DataFrame) -> None:
    if replay.notation.counts is None:
        return
    rows = last_turns.index[last_turns["stands"]].to_numpy()
    unseen = replay.notation.counts - counts.on_board[rows] - counts.used[rows]
    went_out = (counts.used[rows] == counts.held[rows]).all(axis=1) & (unseen >= 0).all(axis=1)
    went_out &= (unseen.sum(axis=1) > 0) & (unseen.sum(axis=1) <= RACK_SIZE)
    rows, moves = rows[went_out], replay.moves
    moves.loc[rows, "unwritten"] = 2 * (
        unseen[went_out].astype(np.int64) @ replay.notation.face_values
    )
    moves.loc[rows, "ending"] = WENT_OUT
    moves["ended"] |= replay.in_game_with(moves["ending"].to_numpy() == WENT_OUT)


def _charge_racks(replay: Replay, counts: TileCounts, turns: pd.DataFrame) -> None:
    moves = replay.moves
    last_six = turns.groupby("game").tail(SCORELESS_TURNS)
    scoreless = (~last_six["stands"]).groupby(last_six["game"]).transform("sum")
    last = last_six[scoreless == SCORELESS_TURNS].drop_duplicates("seat", keep="last")
    rows = last.index.to_numpy()
    sizes = pd.Series(counts.held[rows].sum(axis=1), last.index)
    is_whole = sizes == RACK_SIZE
    if replay.notation.counts is not None:
        # With the bag empty, a shorter rack is whole if the two hold every tile that is left.
        left = (replay.notation.counts - counts.on_board[rows]).sum(axis=1)
        is_whole |= sizes.groupby(last["game"]).transform("sum") == left
    # An exchange changes the rack.
    is_known = is_whole & (last["event"] != EXCHANGE)
    is_charged = last["seat"].isin(moves.loc[replay.has_event(RACK_PENALTY), "seat"])
    is_settled = (is_known | is_charged).groupby(last["game"]).transform("all")

    rows = last.index[is_settled & ~is_charged].to_numpy()
    moves.loc[rows, "unwritten"] = -(
        counts.held[rows].astype(np.int64) @ replay.notation.face_values
    )
    moves.loc[rows, "ending"] = PASSED_OUT
    moves.loc[moves["game"].isin(last.loc[is_settled, "game"]), "ended"] = True
    moves.loc[moves["game"].isin(last.loc[~is_settled, "game"]), "ended"] = False
