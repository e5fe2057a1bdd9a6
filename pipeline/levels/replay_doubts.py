"""The doubts about a log of words. `words` and `rounds` are as `replay.py` makes them."""

import numpy as np
import pandas as pd

from pipeline.columns.groups import Groups
from pipeline.columns.keys import without_leading_zeros
from pipeline.columns.orders import TIME
from pipeline.levels.doubts import OPEN, Cause
from pipeline.levels.history import History, deleted_elsewhere
from pipeline.levels.rows import NO_SESSION, Status

_DAY = 86_400
# A round that runs past midnight for less than this is still one round.
_LONGEST_ROUND = 3600


def _on_another_day(history: History, words: pd.DataFrame) -> pd.Series:
    """Find the words that were played on another day than their round's first."""
    is_late = pd.Series(False, words.index)
    if history.times is not None:
        times = history.times.take(words.index)
        seconds = times["order"].where(times["order_kind"] == TIME)
        first = seconds.groupby(words["round_id"]).transform("min")
        is_late |= (seconds // _DAY > first // _DAY) & (seconds - first > _LONGEST_ROUND)
    if "written_day" in words:
        days = words["written_day"].astype("Int64")
        is_late |= (days != days.groupby(words["round_id"]).transform("first")).fillna(False)
    return is_late.astype(bool)


def _doubt_split_rounds(history: History, words: pd.DataFrame) -> None:
    """Doubt the rounds of one number that only their sessions keep apart, if they may be one."""
    words = words.assign(number=without_leading_zeros(words["round"]))
    by_number = Groups.of(words["player"], words["number"])
    is_later_piece = words["round_id"] != by_number.first(words["round_id"]).take(by_number.codes)
    words = words[by_number.any(is_later_piece.to_numpy(bool)).take(by_number.codes)]
    words = words.assign(detail='round "' + words["round"] + '"')

    # Words that name no session may belong to any, or be a copy of its words.
    loose = words[words["session"] == NO_SESSION].drop_duplicates("round_id")
    history.doubt(loose, Cause.SPLIT_ROUND, may_gain=OPEN, may_lose=OPEN, detail=loose["detail"])

    same_round = ["player", "number", "mode", "required_total"]
    found = words[words["is_required"]].drop_duplicates([*same_round, "normalized_word"])
    by_round = found.groupby(same_round)["round_id"]
    is_mastered = by_round.transform("size") == found["required_total"]
    split = found[is_mastered & (by_round.transform("nunique") > 1)].drop_duplicates(same_round)
    history.doubt(split, Cause.SPLIT_ROUND, may_gain=OPEN, detail=split["detail"])


def doubt_words(history: History, words: pd.DataFrame, rounds: pd.DataFrame) -> None:
    """Doubt the words that do not count but might, and those that count but might not.

    What a word would add depends on the rest of its round, so its margins are open.
    """
    late = words[_on_another_day(history, words)].drop_duplicates("round_id")
    detail = 'round "' + late["round"] + '"'
    history.doubt(late, Cause.REUSED_ROUND, may_gain=OPEN, may_lose=OPEN, detail=detail)

    if "session" in words:
        _doubt_split_rounds(history, words)

    round_ids = words["round_id"].to_numpy()
    is_unplayed = ~rounds["played"].to_numpy().take(round_ids)
    is_left_out = words["refused"] | (words["duplicate"] & ~words["is_retry"]) | is_unplayed
    # A round that came again explains its own repeats and contradictions.
    is_explained = words["round_id"].isin(late["round_id"]) & ~words["refused"]
    left_out = words[is_left_out & ~is_explained]
    # One more extra word would dilute the bonus of a mastered round.
    has_bonus = rounds["mastered"] & rounds["played"]
    is_mastered = has_bonus.to_numpy().take(left_out["round_id"])
    is_unplaced = (left_out["round"] == "").to_numpy(bool) | (left_out["player"] == history.nobody)
    may_lose = np.where(is_mastered | is_unplaced, OPEN, 0)
    history.doubt(left_out, Cause.REFUSED_ROW, may_gain=OPEN, may_lose=may_lose)

    if history.settings.known.has_cutoffs:
        skipped = history.having(Status.ALREADY_COUNTED)
        # A skipped word may be an extra one of a round that goes on after the cutoff.
        goes_on = pd.MultiIndex.from_frame(skipped[["player", "round"]])
        mastered = rounds.loc[has_bonus, ["player", "round"]]
        goes_on = goes_on.isin(pd.MultiIndex.from_frame(mastered))
        skipped = skipped.assign(may_gain=OPEN, may_lose=np.where(goes_on, OPEN, 0))
        history.doubt_once(skipped, Cause.ALREADY_COUNTED)
    history.doubt_hidden(are_amounts=False)
    marked = history.marked()
    history.doubt(marked, Cause.MARKED, may_gain=OPEN, may_lose=OPEN, detail=marked["mark"])
    if len(deleted := history.having(Status.DELETED)):
        rows = history.select(np.flatnonzero(history.rows_of(deleted["player"])))
        disputed = deleted_elsewhere(rows, ["player", "round", "normalized_word"])
        history.doubt(disputed, Cause.DELETED_LATER, may_gain=OPEN, may_lose=OPEN)
