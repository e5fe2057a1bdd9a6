"""Sums up a checked replay for each player-game, which is one player in one game.

The frame of player-games is what `tournament/` ranks. Here it has these columns:

    game, player      Their names
    id, division, stated_round
                      Optional: as on the player-game's first move
    ended             Whether the game was played to its end
    ROW_ORDER         That of the player-game's first move
    total             The final total, by our scores
    recorded          The final total, by the score sheet
    refused           Whether any of the player-game's moves was refused
    has_surplus       Whether any of them shows more of a tile than the set has
    fingerprint       A hash of its moves, by which a game that was sent twice is found
    plays, play_points, best, bingos, blanks_played
                      Of the plays that stand. `best` is null if there is none.
    exchanges, challenged_off, phonies
                      Counts of such moves. `phonies` needs a word list.

It also has the sums of what `tournament.statistics.mis_scoring` gives.
"""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.columns.partitions import ROW_ORDER
from pipeline.games.scrabble.board.moves import EXCHANGE, PLAY, WITHDRAWN
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.rules import RACK_SIZE
from pipeline.report.model import MOST_EXAMPLES
from pipeline.tournament.director import Tournament
from pipeline.tournament.player_games import decide_games, with_every_column
from pipeline.tournament.statistics import mis_scoring

# As many games as the list of changed results can name.
MOST_CHARTS = MOST_EXAMPLES // 2


def _fingerprints(replay: Replay) -> Ints:
    """Hash each move's place in its game, its event, and the tiles that it laid."""
    moves, new = replay.moves, replay.boards.new
    # The shifts pack two small numbers into one: a square and a code, then a turn and an event.
    squares = new.squares % replay.variant.layout.area
    tile_hashes = pd.util.hash_array((squares << 16) + new.codes)
    tiles_by_move = np.zeros(len(moves), np.uint64)
    np.add.at(tiles_by_move, new.moves, tile_hashes)
    turns = moves.groupby("game").cumcount().to_numpy()
    turns_and_events = (turns << 8) | moves["event"].to_numpy()
    return pd.util.hash_array(tiles_by_move + turns_and_events.astype(np.uint64)).view(np.int64)


def blanks_played(replay: Replay) -> Ints:
    """Count, for each move, the blanks that it laid. A play that does not stand has none."""
    new, stands = replay.boards.new, replay.moves["stands"].to_numpy()
    is_blank = new.codes & 1 == 1
    return np.where(stands, np.bincount(new.moves[is_blank], minlength=len(stands)), 0)


def final_total_deltas(moves: pd.DataFrame) -> pd.Series:
    """Give, for each move, its player's final total by our scores minus that on the sheet."""
    by_player_game = moves.groupby(["game", "player_game"])
    recorded = by_player_game["recorded_total"].transform("last")
    return by_player_game["score"].transform("sum") - recorded.fillna(
        by_player_game["written"].transform("sum")
    )


def player_games_of(replay: Replay) -> pd.DataFrame:
    """Build the frame of player-games from a replay that `audit.py` has checked."""
    moves = replay.moves
    mistakes = moves["score_delta"].where(moves["wrong_score"] & replay.has_event(PLAY))
    mistakes = mistakes.to_numpy("int64", na_value=0)
    stands, on_board = moves["stands"], moves["score"] - moves["bonus"]
    # What each move adds to its player-game.
    sums = {
        "total": moves["score"] + moves["unwritten"],
        "written": moves["written"],
        "unwritten": moves["unwritten"],
        "fingerprint": _fingerprints(replay),
        "plays": stands,
        "play_points": on_board.where(stands, 0),
        "bingos": stands & (replay.boards.counts == RACK_SIZE),
        "blanks_played": blanks_played(replay),
        "exchanges": replay.has_event(EXCHANGE),
        "challenged_off": replay.has_event(WITHDRAWN) & replay.good,
        **mis_scoring(mistakes),
    }
    if "is_phony" in moves:
        sums["phonies"] = moves["is_phony"]
    columns = pd.DataFrame(sums).assign(best=on_board.astype("Int64").where(stands))
    columns["recorded"] = moves["recorded_total"]
    columns[["refused", "has_surplus"]] = moves[["refused", "has_surplus"]]
    # Moves of no known player share a player-game number across games, so the game is part of the
    # key.
    player_game_ids = moves.groupby(["game", "player_game"], sort=False).ngroup()
    aggregations = dict.fromkeys(sums, "sum") | {
        "best": "max",
        "recorded": "last",
        "refused": "any",
        "has_surplus": "any",
    }
    player_games = columns.groupby(player_game_ids, sort=False).agg(aggregations)
    # A sheet without totals is added up from its scores.
    recorded = player_games["recorded"].fillna(player_games["written"]).astype("int64")
    player_games["recorded"] = recorded + player_games["unwritten"]
    player_games = player_games.drop(columns=["written", "unwritten"])

    labels = moves.filter(
        ["game_name", "id", "division", "stated_round", "player", "ended", ROW_ORDER]
    )
    first_moves = labels[~player_game_ids.duplicated()].rename(columns={"game_name": "game"})
    player_games = first_moves.reset_index(drop=True).join(player_games.reset_index(drop=True))
    if "idle_players" in moves:
        return _with_idle_players(player_games, moves)
    return player_games


def _with_idle_players(player_games: pd.DataFrame, moves: pd.DataFrame) -> pd.DataFrame:
    """Append a player-game of zeros for each of the `idle_players`, who never moved."""
    names = {"game_name": "game", "idle_players": "player"}
    kept = [*names, "id", "stated_round", ROW_ORDER]
    idle = moves.loc[moves["idle_players"].notna(), kept].rename(columns=names)
    idle = idle.explode("player").reindex(columns=player_games.columns, fill_value=0)
    return pd.concat(
        [player_games, idle.assign(best=pd.NA).astype(player_games.dtypes)], ignore_index=True
    )


def turns_of_changed_games(replay: Replay, player_games: pd.DataFrame) -> pd.DataFrame:
    """Give the running totals of the first games whose result changes under our scores.

    There is a row for each move, with `game`, `player`, the player's `turn` from 1, the totals
    `recorded` and `recomputed`, and the game's first ROW_ORDER. `player_games` is from
    `player_games_of`.
    """
    differing = player_games.loc[player_games["total"] != player_games["recorded"], "game"].unique()
    decided = decide_games(
        with_every_column(player_games[player_games["game"].isin(differing)], Tournament())
    )
    changed = decided[decided["result_changed"]].sort_values(ROW_ORDER)["game"].unique()
    moves = replay.moves[replay.moves["game_name"].isin(changed[:MOST_CHARTS])]
    by_player_game = moves.groupby(["game", "player_game"])
    recorded = moves["recorded_total"].fillna(by_player_game["written"].cumsum()).astype("int64")
    unwritten = by_player_game["unwritten"].cumsum()
    return pd.DataFrame(
        {
            "game": moves["game_name"],
            "player": moves["player"],
            "turn": by_player_game.cumcount() + 1,
            "recorded": recorded + unwritten,
            "recomputed": by_player_game["score"].cumsum() + unwritten,
            ROW_ORDER: moves.groupby("game")[ROW_ORDER].transform("min"),
        }
    )
