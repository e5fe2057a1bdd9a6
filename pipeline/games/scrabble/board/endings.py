"""Works out the final points of two-player games whose end was not written down in full.

A game ends in one of two ways, and either can be recognised from the tiles:

- A player goes out, by playing their last tile. They gain twice the opponent's rack, which must be
  the tiles that are not on the board.
- Six turns in a row score nothing. Each player loses the value of their own rack.
"""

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
# The values of the column `ending`.
NOT_WORKED_OUT, WENT_OUT, PASSED_OUT = 0, 1, 2
ENDING_NOTES = {
    WENT_OUT: "There is no end line, so the last rack was worked out from the unseen tiles",
    PASSED_OUT: (
        "After six scoreless turns, a rack that has no end line was taken from the last turn"
    ),
}


def work_out_endings(replay: Replay, counts: TileCounts) -> None:
    """Add `ended`, `unwritten` and `ending` to `replay.moves`, as `audit.py` describes them.

    A `recorded_total` that already includes the unwritten points has them taken out.
    """
    moves = replay.moves
    moves["ended"] = replay.in_game_with(replay.has_event(*WITH_END_RACK))
    moves["unwritten"] = 0
    moves["ending"] = NOT_WORKED_OUT
    player_games_per_game = moves.drop_duplicates("player_game").groupby("game").size()
    has_two_players = player_games_per_game.reindex(moves["game"]).to_numpy() == 2
    # With an end rack there is nothing to work out. With a refused move the tiles are not known.
    is_candidate = has_two_players & ~replay.in_game_with(replay.has_event(END_RACK) | ~replay.good)
    turns = moves.loc[
        is_candidate & replay.has_event(PLAY, EXCHANGE, PASS),
        ["game", "player_game", "event", "stands", "ended"],
    ]
    if turns.empty:
        return
    last_turns = turns[~turns["ended"]].drop_duplicates("game", keep="last")
    _credit_going_out(replay, counts, last_turns)
    _charge_racks(replay, counts, turns)

    # Some programs write no end line, and add its points to the last total.
    beyond_score = replay.recorded_total_changes() - moves["recorded_score"].fillna(moves["score"])
    is_included = (beyond_score == moves["unwritten"]).to_numpy(bool, na_value=False)
    moves["recorded_total"] = moves["recorded_total"] - moves["unwritten"].where(is_included, 0)


def _credit_going_out(replay: Replay, counts: TileCounts, last_turns: pd.DataFrame) -> None:
    """Credit twice the opponent's rack to each last turn that went out, and end its game.

    `last_turns` has a row of `replay.moves` for each unfinished game. Only `stands` is read.
    """
    moves, notation = replay.moves, replay.notation
    if notation.counts is None:
        return
    rows = last_turns.index[last_turns["stands"]].to_numpy()
    # A row for each of these plays and a column for each face: the tiles that are off the board.
    unseen = notation.counts - counts.on_board[rows] - counts.used[rows]
    unseen_count = unseen.sum(axis=1)
    used_whole_rack = (counts.used[rows] == counts.held[rows]).all(axis=1)
    one_rack_is_left = (unseen >= 0).all(axis=1) & (unseen_count > 0) & (unseen_count <= RACK_SIZE)
    went_out = used_whole_rack & one_rack_is_left

    rack_values = unseen[went_out].astype(np.int64) @ notation.face_values
    moves.loc[rows[went_out], "unwritten"] = 2 * rack_values
    moves.loc[rows[went_out], "ending"] = WENT_OUT
    moves["ended"] |= replay.in_game_with(moves["ending"].to_numpy() == WENT_OUT)


def _charge_racks(replay: Replay, counts: TileCounts, turns: pd.DataFrame) -> None:
    """Charge each player their own rack, in games that end with six scoreless turns.

    Such a game has `ended` only if each player's rack is known, or is charged in the record.
    `turns` has rows of `replay.moves`, with `game`, `player_game`, `event` and `stands`.
    """
    moves, notation = replay.moves, replay.notation
    last_six = turns.groupby("game").tail(SCORELESS_TURNS)
    scoreless_count = (~last_six["stands"]).groupby(last_six["game"]).transform("sum")
    # Each player-game's last turn in those games.
    last = last_six[scoreless_count == SCORELESS_TURNS].drop_duplicates("player_game", keep="last")
    rows = last.index.to_numpy()
    rack_sizes = pd.Series(counts.held[rows].sum(axis=1), last.index)
    is_whole = rack_sizes == RACK_SIZE
    if notation.counts is not None:
        # With the bag empty, a shorter rack is whole if the two hold every tile that is left.
        tiles_left = (notation.counts - counts.on_board[rows]).sum(axis=1)
        is_whole |= rack_sizes.groupby(last["game"]).transform("sum") == tiles_left
    # An exchange changes the rack.
    is_known = is_whole & (last["event"] != EXCHANGE)
    is_charged = last["player_game"].isin(moves.loc[replay.has_event(RACK_PENALTY), "player_game"])
    is_settled = (is_known | is_charged).groupby(last["game"]).transform("all")

    to_charge = last.index[is_settled & ~is_charged].to_numpy()
    rack_values = counts.held[to_charge].astype(np.int64) @ notation.face_values
    moves.loc[to_charge, "unwritten"] = -rack_values
    moves.loc[to_charge, "ending"] = PASSED_OUT
    moves.loc[moves["game"].isin(last.loc[is_settled, "game"]), "ended"] = True
    moves.loc[moves["game"].isin(last.loc[~is_settled, "game"]), "ended"] = False
