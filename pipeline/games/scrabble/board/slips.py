"""What the score sheet got wrong, found so that one slip gives one error."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, mask_from_indices
from pipeline.columns.checks import Whole
from pipeline.columns.text import as_text, join_texts
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.board.moves import MALFORMED, NOBODY, WITHDRAWN
from pipeline.games.scrabble.board.replay import Replay

# A bonus of 5 has a line of its own in a game record.
_USUAL_BONUS = 10
SLIP_CODES = {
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
    """Add each seat's running `total`, and `total_known`, which is false once a row is refused."""
    moves = replay.moves
    moves["refused"] = replay.checks.refused
    by_seat = moves.groupby("seat")
    moves["total"] = by_seat["score"].cumsum()
    moves["total_known"] = ~by_seat["refused"].cummax()


def flag_wrong_scores(replay: Replay) -> None:
    """Add `score_delta`, `wrong_score`, and `written`: the score by which the sheet went on."""
    moves = replay.moves
    withdrawn = replay.has_event(WITHDRAWN)
    recorded = moves["recorded_score"]
    # Some programs write a withdrawal as +0, and only lower the total.
    unrecorded = withdrawn & (recorded == 0) & (moves["score"] != 0)
    moves["score_delta"] = (moves["score"] - recorded).mask(unrecorded.fillna(False))
    as_written = recorded.fillna(moves["score"]).to_numpy("int64")
    moves["written"] = np.where(withdrawn, -as_written[moves["turn_of"]], as_written)
    undoes_slip = withdrawn & (as_written == moves["written"])
    moves["wrong_score"] = (
        replay.good & ~undoes_slip & (moves["score_delta"].to_numpy("int64", na_value=0) != 0)
    )

    def advice(rows: Ints) -> pa.Array:
        could_be = replay.earned_bonus(_USUAL_BONUS)[rows] & (not replay.settings.challenge_bonus)
        option = options.CHALLENGE_BONUS.set_to(_USUAL_BONUS)
        text = f"; if it was challenged in vain, {option} allows that"
        return pc.if_else(could_be, text, "")

    why = (Whole(replay.workings), ", recorded ", recorded, Whole(advice))
    replay.checks.flag(moves["wrong_score"].to_numpy(), "score_mismatch", "recorded_score", *why)


def flag_wrong_totals(replay: Replay) -> None:
    """A total may follow from the one before, or mend it; by our score, or by the written one."""
    moves = replay.moves
    unreadable = replay.has_event(MALFORMED)
    on_sheet = (moves["recorded_total"].notna() | unreadable) & (moves["seat"] != NOBODY)
    astray = (moves["recorded_total"] != moves["total"]).to_numpy(bool, na_value=False)
    rows = moves[on_sheet & replay.in_game_with(astray)]
    if rows.empty:
        return
    # How far the sheet is from our total, and the amounts by which this row may move that.
    sheet = pd.DataFrame(
        {
            "offset": rows["recorded_total"] - rows["total"],
            "by_ours": 0,
            "by_written": rows["written"] - rows["score"],
            "by_recorded": -rows["score_delta"].to_numpy("int64", na_value=0),
        }
    )
    steps = ["by_ours", "by_written", "by_recorded"]
    before = sheet.groupby(rows["seat"]).shift(fill_value=0)
    earlier_offset = sheet["offset"].groupby(rows["seat"]).shift(2, fill_value=0)
    bases = [before["offset"], *(earlier_offset + before[step] for step in steps)]

    fits = (
        rows["refused"] | before["offset"].isna() | (rows["total_known"] & (sheet["offset"] == 0))
    )
    for base in bases:
        for step in steps:
            fits |= sheet["offset"] == base + sheet[step]
    wrong = rows.index[~fits.to_numpy(bool, na_value=False)]

    def sums(failing: Ints) -> pa.Array:
        scores = moves["score"][failing]
        totals = moves["total"][failing] + before["offset"][failing]
        signs = pc.if_else(scores.to_numpy() < 0, " - ", " + ")
        return join_texts(
            as_text(totals - scores), signs, as_text(scores.abs()), " = ", as_text(totals)
        )

    why = (Whole(sums), ", recorded ", moves["recorded_total"])
    replay.checks.flag(
        mask_from_indices(wrong, len(moves)), "total_mismatch", "recorded_total", *why
    )
