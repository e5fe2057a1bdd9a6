"""Checks the recorded scores and totals against the replay.

A mistake is a mistake on the score sheet. Its row is flagged, and still scored. One mistake gives
one error: the totals that merely carry an earlier mistake forward are not flagged.

The columns that these functions add to `replay.moves` are described in `audit.py`.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, mask_from_indices
from pipeline.columns.checks import Whole
from pipeline.columns.text import as_text, join_texts
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.board.moves import MALFORMED, NOBODY, WITHDRAWN
from pipeline.games.scrabble.board.replay import Replay

# The challenge bonus that a message suggests. A bonus of 5 has a line of its own in a game record.
_USUAL_BONUS = 10
MISTAKE_CODES = {
    "score_mismatch": "The recorded score is not what the board gives. The row is still scored.",
    "total_mismatch": (
        "The recorded total does not follow from the one before. The row is still scored."
    ),
    "rack_mismatch": (
        "A tile is played or exchanged that the seven-tile rack does not hold. "
        "The row is still scored."
    ),
    "bag_mismatch": (
        "The board and the rack hold more of a tile than the set has. The row is still scored."
    ),
}


def keep_totals(replay: Replay) -> None:
    """Add each player-game's running `total` and `total_known`, and bring `refused` up to date."""
    moves = replay.moves
    moves["refused"] = replay.checks.refused
    by_player_game = moves.groupby("player_game")
    moves["total"] = by_player_game["score"].cumsum()
    moves["total_known"] = ~by_player_game["refused"].cummax()


def flag_wrong_scores(replay: Replay) -> None:
    """Flag recorded scores that are not ours. Adds `score_delta`, `written` and `wrong_score`."""
    moves = replay.moves
    withdrawn = replay.has_event(WITHDRAWN)
    recorded = moves["recorded_score"]
    # Some programs write a withdrawal as +0, and only lower the total.
    unrecorded = withdrawn & (recorded == 0) & (moves["score"] != 0)
    moves["score_delta"] = (moves["score"] - recorded).mask(unrecorded.fillna(False))
    as_written = recorded.fillna(moves["score"]).to_numpy("int64")
    moves["written"] = np.where(withdrawn, -as_written[moves["turn_of"]], as_written)
    # A withdrawal that takes back just what was written for its play is no second mistake.
    undoes_mistake = withdrawn & (as_written == moves["written"])
    differs = moves["score_delta"].to_numpy("int64", na_value=0) != 0
    moves["wrong_score"] = replay.good & ~undoes_mistake & differs

    def advice(rows: Ints) -> pa.Array:
        if replay.settings.challenge_bonus:
            return pa.repeat("", len(rows))
        could_be_bonus = replay.earned_bonus(_USUAL_BONUS)[rows]
        option = options.CHALLENGE_BONUS.set_to(_USUAL_BONUS)
        text = f"; if that includes a bonus for a failed challenge, pass {option}"
        return pc.if_else(could_be_bonus, text, "")

    why = (Whole(replay.workings), ", recorded ", recorded, Whole(advice))
    replay.checks.flag(moves["wrong_score"].to_numpy(), "score_mismatch", "recorded_score", *why)


def flag_wrong_totals(replay: Replay) -> None:
    """Flag the recorded totals that do not follow from the same player's earlier ones.

    It works with each row's drift: the recorded total minus ours. An earlier mistake leaves a drift
    that stays the same from row to row, so only a change in the drift needs a reason.
    """
    moves = replay.moves
    # A malformed row is kept, with a null drift, so that the total after it is not judged.
    has_total = moves["recorded_total"].notna() | replay.has_event(MALFORMED)
    differs = (moves["recorded_total"] != moves["total"]).to_numpy(bool, na_value=False)
    rows = moves[has_total & (moves["player_game"] != NOBODY) & replay.in_game_with(differs)]
    if rows.empty:
        return
    drift = rows["recorded_total"] - rows["total"]
    previous_drift = drift.groupby(rows["player_game"]).shift(fill_value=0)
    wrong = rows.index[~_is_explained(rows, drift, previous_drift)]

    def sums(failing: Ints) -> pa.Array:
        """Write the addition that the sheet should show, as in `44 + 11 = 55`."""
        scores = moves["score"][failing]
        totals = moves["total"][failing] + previous_drift[failing]
        signs = pc.if_else(scores.to_numpy() < 0, " - ", " + ")
        return join_texts(
            as_text(totals - scores), signs, as_text(scores.abs()), " = ", as_text(totals)
        )

    why = (Whole(sums), ", recorded ", moves["recorded_total"])
    replay.checks.flag(
        mask_from_indices(wrong, len(moves)), "total_mismatch", "recorded_total", *why
    )


def _is_explained(rows: pd.DataFrame, drift: pd.Series, previous_drift: pd.Series) -> Mask:
    """Test which rows' recorded totals are right, follow from earlier ones, or cannot be judged.

    `rows` is part of `replay.moves`. It needs `player_game`, `refused`, `total_known`, `score`,
    `score_delta` and `written`. A player-game is one player in one game.
    """
    # The player may have added any of three scores. Each changes the drift by this much. The last
    # two differ only for a withdrawal: minus what its play was given, or what its own row says.
    changes = pd.DataFrame(
        {
            "our_score": 0,
            "written_score": rows["written"] - rows["score"],
            "recorded_score": -rows["score_delta"].to_numpy("int64", na_value=0),
        }
    )
    # They may have added it to their previous total, or to what that total should have been.
    # After 10 + 20 was written as 31, a play of 5 may give 36, or 35 if they added up again.
    previous_changes = changes.groupby(rows["player_game"]).shift(fill_value=0)
    drift_two_back = drift.groupby(rows["player_game"]).shift(2, fill_value=0)
    fixed_drifts = [drift_two_back + previous_changes[name] for name in changes.columns]

    is_right = rows["total_known"] & (drift == 0)
    explained = is_right | rows["refused"] | previous_drift.isna()
    for start in (previous_drift, *fixed_drifts):
        for name in changes.columns:
            explained |= drift == start + changes[name]
    return explained.to_numpy(bool, na_value=False)
