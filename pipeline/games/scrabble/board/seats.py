"""What each player of each game takes to the tournament."""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.columns.splits import POSITION
from pipeline.columns.sums import NO_MAXIMUM
from pipeline.games.scrabble.board.moves import EXCHANGE, WITHDRAWN
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.variant import RACK_SIZE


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


def seats_of(replay: Replay) -> pd.DataFrame:
    """One row for each game and seat, with the POSITION of its first move."""
    moves, new = replay.moves, replay.boards.new
    stands, on_board = moves["stands"], moves["score"] - moves["bonus"]
    sums = {
        "total": moves["score"] + moves["unwritten"],
        "written": moves["written"],
        "unwritten": moves["unwritten"],
        "fingerprint": _fingerprints(replay),
        "plays": stands,
        "play_points": on_board * stands,
        "bingos": stands & (replay.boards.counts == RACK_SIZE),
        "blanks_played": np.bincount(new.moves[new.codes & 1 == 1], minlength=len(moves)) * stands,
        "exchanges": replay.has_event(EXCHANGE),
        "challenged_off": replay.has_event(WITHDRAWN) & replay.good,
    }
    if "is_phony" in moves:
        sums["phonies"] = moves["is_phony"]
    columns = pd.DataFrame(sums).assign(best=on_board.where(stands, NO_MAXIMUM))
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

    firsts = moves.filter(["game_name", "division", "player", "ended", POSITION])[
        ~seat_ids.duplicated()
    ]
    firsts = firsts.rename(columns={"game_name": "game"}).reset_index(drop=True)
    return firsts.join(seats.reset_index(drop=True))
