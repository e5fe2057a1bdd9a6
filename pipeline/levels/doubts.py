"""What a doubt is, how far it reaches, and how it is worded.

A doubt is one reason why a total or a change may be wrong. It has two margins: the true total may
be up to `may_gain` higher than ours, and up to `may_lose` lower. A margin of unknown size is OPEN.
A player's margins are the sums of their doubts'. Those of a row that could be anyone's are called
UNCLAIMED, and widen every player's range.

A frame of doubts has the DOUBT_COLUMNS. `detail` helps to find the source, where there is one.
"""

from enum import IntEnum, auto
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, null_unless
from pipeline.columns.frames import frame_of
from pipeline.columns.groups import Groups
from pipeline.columns.numbers import LARGEST
from pipeline.columns.partitions import ROW_ORDER
from pipeline.levels import option_names as options
from pipeline.option_names import column_from
from pipeline.wording import clipped

MARGINS = ["may_gain", "may_lose"]
DOUBT_COLUMNS = (ROW_ORDER, "player", *MARGINS, "cause", "detail")
# The margin of an amount that is not known. No total is larger.
OPEN = LARGEST
# What files call the margins that every player has.
UNCLAIMED = {"may_gain": "unclaimed_gains", "may_lose": "unclaimed_losses"}
# What files call the ways in which our total may be wrong.
TOO_LOW = "too_low"
TOO_HIGH = "too_high"
EITHER = "either"
_LONGEST_NAME = 60


class Cause(IntEnum):
    REFUSED_ROW = auto()
    NO_PLAYER = auto()
    CONFLICT = auto()
    NO_SESSION = auto()
    SAME_KEY = auto()
    MARKED = auto()
    DELETED_LATER = auto()
    DELETED_SINCE = auto()
    ALREADY_COUNTED = auto()
    TOTAL_FELL = auto()
    UNTIMED_TOTAL = auto()
    REUSED_ROUND = auto()
    SPLIT_ROUND = auto()
    TWO_SPELLINGS = auto()
    UNMATCHED_IDS = auto()
    ROW_OF_TOTALS = auto()
    GUARDED_ID = auto()
    EARLIER_DOUBT = auto()
    NO_TOTAL = auto()
    NO_SESSIONS = auto()
    HIDDEN_ROW = auto()
    POINTS_EXCEED_TOTAL = auto()


class DoubtText(NamedTuple):
    code: str
    # The start of the message: what the run found.
    seen: str
    # Its end: what to do so that the doubt goes away.
    advice: str
    # What follows from it, where that is not how far a total may be wrong.
    effect: str = ""


def wordings(totals: str = "HEADER", key: str = "HEADER") -> dict[Cause, DoubtText]:
    """Return the DoubtText of every cause. This is where the doubts' codes are declared.

    The advice quotes the header of the `totals`, and of the `key` that may name a session.
    """
    return {
        Cause.REFUSED_ROW: DoubtText(
            "refused_row", "A row was refused", "Fix it, or delete it if it should not count."
        ),
        Cause.NO_PLAYER: DoubtText(
            "no_player",
            "A damaged row could belong to any player",
            "Fix it, or delete it if it should not count.",
        ),
        Cause.CONFLICT: DoubtText(
            "conflicting_session",
            "Two rows of one session have different points",
            "Delete the wrong row, or give each an id of its own if both count.",
        ),
        Cause.NO_SESSION: DoubtText(
            "possible_repeat",
            "A row that lacks its session id or its round has the same points as another",
            "Delete it if it is a repeat, or else fill that in.",
        ),
        Cause.SAME_KEY: DoubtText(
            "possible_repeat",
            "Two rows have the same points, and match in a column that may identify a session",
            f"If they are one session, pass {column_from('session', key)}. If every row counts, "
            f"pass {column_from('session', '')}.",
        ),
        Cause.MARKED: DoubtText(
            "marked_row",
            "A row is marked as a refund, void or cancelled",
            "Give a refund a negative amount, and leave a void row out. If such rows count as "
            f"they stand, pass {column_from('status', '')}. A column that marks deleted rows is "
            f"read with {column_from('deleted')}.",
        ),
        Cause.HIDDEN_ROW: DoubtText(
            "hidden_row", "A row is hidden", "Unhide the rows that count, and delete the others."
        ),
        Cause.DELETED_LATER: DoubtText(
            "deleted_elsewhere",
            "Another file has this row as deleted",
            "Remove whichever of the two is out of date.",
        ),
        Cause.DELETED_SINCE: DoubtText(
            "deleted_elsewhere",
            "A deleted row may be part of the opening total",
            f"Run on the whole history, without {options.OPENING}.",
        ),
        Cause.ALREADY_COUNTED: DoubtText(
            "already_counted",
            "Rows were skipped as already counted, but the opening total may lack them",
            f"Run on the whole history, without {options.OPENING}.",
        ),
        Cause.TOTAL_FELL: DoubtText(
            "total_fell",
            "A cumulative total fell",
            f"If the latest total is right, pass {options.CORRECTIONS.set_to(True)}. If the rows "
            f"are each session's points, pass {column_from('points', totals)}.",
        ),
        Cause.POINTS_EXCEED_TOTAL: DoubtText(
            "points_exceed_total",
            "The points add up to more than the cumulative total",
            f"To go by the points, pass {options.ACCUMULATE.set_to(True)}. To go by the totals, "
            f"pass {column_from('points', '')}.",
        ),
        Cause.UNTIMED_TOTAL: DoubtText(
            "untimed_total",
            "A total without a readable time may be the latest",
            "Write its time like 2026-03-01 18:30. If the rows are already in order, pass "
            f"{column_from('time', '')}.",
        ),
        Cause.REUSED_ROUND: DoubtText(
            "reused_round",
            "A round number is used again on another day",
            "Give each round a number of its own. If one round can last so long, pass "
            f"{column_from('time', '')}.",
        ),
        Cause.SPLIT_ROUND: DoubtText(
            "reused_round",
            "One round may be split across several sessions",
            "Give each round a number of its own. If rounds go by their numbers alone, pass "
            f"{column_from('session', '')}.",
        ),
        Cause.TWO_SPELLINGS: DoubtText(
            "two_spellings",
            "An id has another spelling",
            "Use one spelling, or give each a stored level if they are two players.",
        ),
        Cause.UNMATCHED_IDS: DoubtText(
            "unmatched_ids",
            "Some ids have a stored level but no rows, and others have points but no stored level",
            "Use the same ids in both tables. If a player really has no sessions, give them a row "
            "of 0 points.",
            effect="their levels are not changed",
        ),
        Cause.ROW_OF_TOTALS: DoubtText(
            "row_of_totals",
            "The last id has one row, which is the sum of all the others",
            "Delete it if it is a row of totals, or else give the player a stored level.",
        ),
        Cause.GUARDED_ID: DoubtText(
            "guarded_id",
            "An id looks like a spreadsheet formula, and escaping it would alter it",
            "Pass --raw-text, or write the changes as .parquet or .json.",
            effect="the change of {whose} is held back",
        ),
        Cause.EARLIER_DOUBT: DoubtText(
            "earlier_doubt",
            "The opening total was in doubt in the earlier run",
            f"Run on the whole history, without {options.OPENING}.",
        ),
        Cause.NO_TOTAL: DoubtText(
            "no_total",
            "No total was found, or it is above 10^18",
            "Add a row with their total, even if it is 0, or fix the amount that is too large.",
            effect="the level of {whose} is not known",
        ),
        Cause.NO_SESSIONS: DoubtText(
            "empty_export",
            "No row could be counted",
            "Check the input, or fix its rows. If nobody has played, every level is 0.",
        ),
    }


def margins_of(differences: pd.Series) -> pd.DataFrame:
    """Make a frame of MARGINS from amounts by which a total may be off.

    >>> margins_of(pd.Series([5, -7])).to_dict("list")
    {'may_gain': [5, 0], 'may_lose': [0, 7]}
    """
    amounts = differences.to_numpy("int64")
    margins = {"may_gain": amounts.clip(0, OPEN), "may_lose": (-amounts).clip(0, OPEN)}
    return pd.DataFrame(margins, differences.index)


def summed(margins: pd.Series, groups: Groups) -> Ints:
    """Add up the margins of each group, and cap the sums at OPEN."""
    # Integers could wrap, so floats say which sums are far too large.
    is_large = groups.sum(margins.to_numpy(float)) > 2 * OPEN
    return np.where(is_large, OPEN, np.minimum(groups.sum(margins.to_numpy("int64")), OPEN))


def directions(margins: pd.DataFrame) -> pa.Array:
    """Name the way in which each total may be wrong, from its MARGINS. Null if both are 0."""
    too_low = margins["may_gain"].to_numpy() > 0
    too_high = margins["may_lose"].to_numpy() > 0
    cases = {EITHER: too_low & too_high, TOO_LOW: too_low, TOO_HIGH: too_high}
    # Selecting numbers and then taking their names is much quicker than selecting text.
    first_true_case = np.select(list(cases.values()), range(len(cases)))
    return null_unless(pa.array(list(cases)).take(first_true_case), too_low | too_high)


def total_range(players: pd.DataFrame, unclaimed: dict[str, int]) -> pd.DataFrame:
    """Make a frame of each player's `lowest_total` and `highest_total`. An open end is NA.

    Reads `balance`, `has_total` and the MARGINS. `unclaimed` has the margins that all share.
    """
    balances, has_total = players["balance"].to_numpy(), players["has_total"].to_numpy()
    gains, losses = (players[name].to_numpy() + unclaimed[name] for name in MARGINS)
    lowest, highest = np.maximum(balances - losses, 0), np.maximum(balances + gains, 0)
    has_highest = has_total & (gains < OPEN) & (highest <= LARGEST)
    ends = {
        "lowest_total": pd.arrays.IntegerArray(lowest, ~has_total | (losses >= OPEN)),
        "highest_total": pd.arrays.IntegerArray(highest, ~has_highest),
    }
    return frame_of(ends).set_axis(players.index)


def spelt_out(name: str) -> str:
    """Shorten a name, and show its invisible marks, or two spellings would look the same."""
    name = clipped(name, _LONGEST_NAME)
    return "".join(own if own.isprintable() else f"<U+{ord(own):04X}>" for own in name)


def messages(doubts: pd.DataFrame, totals_header: str) -> list[str]:
    """Word each doubt, from its `cause`, `detail`, MARGINS and its player's `name`."""
    with_key = cache(partial(wordings, totals_header))
    texts = []
    columns = (doubts[name].tolist() for name in ("cause", "detail", "name", *MARGINS))
    for cause, detail, name, may_gain, may_lose in zip(*columns, strict=True):
        wording = with_key(detail if cause == Cause.SAME_KEY else "")[cause]
        whose = f"player {spelt_out(name)}" if name else "any player"
        effect = wording.effect.format(whose=whose)
        effect = effect or f"the total of {whose} may be {_extent(may_gain, may_lose)}"
        source = "" if pd.isna(detail) else f" ({detail})"
        texts.append(f"{wording.seen}{source}, so {effect}. {wording.advice}")
    return texts


def _extent(may_gain: int, may_lose: int) -> str:
    """Word a doubt's margins, as in "up to 5 too low, or too high"."""
    if may_gain == may_lose == OPEN:
        return "wrong"
    sides = {"too low": may_gain, "too high": may_lose}
    return ", or ".join(
        side if margin == OPEN else f"up to {margin} {side}"
        for side, margin in sides.items()
        if margin
    )
