"""What each player of each game takes to the tournament, and how a changed result came about."""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.columns.partitions import ROW_ORDER
from pipeline.games.scrabble.board.moves import EXCHANGE, PLAY, WITHDRAWN
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.rules import RACK_SIZE
from pipeline.games.scrabble.tournament.director import Tournament
from pipeline.games.scrabble.tournament.seats import decide_games, with_every_column
from pipeline.games.scrabble.tournament.statistics import mis_scoring
from pipeline.summary.model import MOST_EXAMPLES

# As many games as the list of changed results can name.
MOST_CHARTS = MOST_EXAMPLES // 2


def _fingerprints(replay: Replay) -> Ints:
    """A hash of each move's place in its game, its event, and the tiles that it laid."""
    moves, new = replay.moves, replay.boards.new
    tiles = np.zeros(len(moves), np.uint64)
    np.add.at(
        tiles,
        new.moves,
        pd.util.hash_array((new.squares % replay.variant.layout.area << 16) + new.codes),
    )
    turns = moves.groupby("game").cumcount().to_numpy() << 8 | moves["event"].to_numpy()
    return pd.util.hash_array(tiles + turns.astype(np.uint64)).view(np.int64)


def blanks_played(replay: Replay) -> Ints:
    """How many blanks each play that stands has laid."""
    new, stands = replay.boards.new, replay.moves["stands"].to_numpy()
    return np.bincount(new.moves[new.codes & 1 == 1], minlength=len(stands)) * stands


def seats_of(replay: Replay) -> pd.DataFrame:
    """One row for each game and seat, with the ROW_ORDER of its first move."""
    moves = replay.moves
    mistakes = moves["score_delta"].where(moves["wrong_score"] & replay.has_event(PLAY))
    mistakes = mistakes.to_numpy("int64", na_value=0)
    stands, on_board = moves["stands"], moves["score"] - moves["bonus"]
    sums = {
        "total": moves["score"] + moves["unwritten"],
        "written": moves["written"],
        "unwritten": moves["unwritten"],
        "fingerprint": _fingerprints(replay),
        "plays": stands,
        "play_points": on_board * stands,
        "bingos": stands & (replay.boards.counts == RACK_SIZE),
        "blanks_played": blanks_played(replay),
        "exchanges": replay.has_event(EXCHANGE),
        "challenged_off": replay.has_event(WITHDRAWN) & replay.good,
        **mis_scoring(mistakes),
    }
    if "is_phony" in moves:
        sums["phonies"] = moves["is_phony"]
    columns = pd.DataFrame(sums).assign(best=on_board.astype("Int64").where(stands))
    columns[["recorded", "refused"]] = moves[["recorded_total", "refused"]]
    # Moves of no known player share a seat number across games.
    seat_ids = moves.groupby(["game", "seat"], sort=False).ngroup()
    by_seat = columns.groupby(seat_ids, sort=False)
    seats = by_seat.agg(
        dict.fromkeys(sums, "sum") | {"best": "max", "recorded": "last", "refused": "any"}
    )
    seats["recorded"] = seats["recorded"].fillna(seats.pop("written")).astype("int64") + seats.pop(
        "unwritten"
    )

    firsts = moves.filter(
        ["game_name", "id", "division", "stated_round", "player", "ended", ROW_ORDER]
    )
    firsts = firsts[~seat_ids.duplicated()]
    firsts = firsts.rename(columns={"game_name": "game"}).reset_index(drop=True)
    seats = firsts.join(seats.reset_index(drop=True))
    return _with_idle_players(seats, moves) if "idle_players" in moves else seats


def _with_idle_players(seats: pd.DataFrame, moves: pd.DataFrame) -> pd.DataFrame:
    """A player who never moved still has a seat at the unfinished game."""
    names = {"game_name": "game", "idle_players": "player"}
    kept = [*names, "id", "stated_round", ROW_ORDER]
    idle = moves.loc[moves["idle_players"].notna(), kept].rename(columns=names)
    idle = idle.explode("player").reindex(columns=seats.columns, fill_value=0)
    return pd.concat([seats, idle.assign(best=pd.NA).astype(seats.dtypes)], ignore_index=True)


def turns_of_changed_games(replay: Replay, seats: pd.DataFrame) -> pd.DataFrame:
    """The running totals, `recorded` and `recomputed`, of the first such games."""
    differing = seats.loc[seats["total"] != seats["recorded"], "game"].unique()
    decided = decide_games(with_every_column(seats[seats["game"].isin(differing)], Tournament()))
    changed = decided[decided["result_changed"]].sort_values(ROW_ORDER)["game"].unique()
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
            ROW_ORDER: moves.groupby("game")[ROW_ORDER].transform("min"),
        }
    )
