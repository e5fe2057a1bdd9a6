"""Reads the two score cells of each row of a result sheet.

A cell holds a number, or nothing, or a mark: `F` for a side that forfeited, and `W` for the side
that won by it. Opposite an `F`, a number is the spread, and no score.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, Values, text_bytes, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.numbers import whole_numbers
from pipeline.columns.text import as_text, read_choices
from pipeline.games.scrabble.rules import LARGEST_SCORE
from pipeline.tournament.settings import TournamentSettings

_WON, _FORFEITED = 1, 2
_MARKS = {
    **dict.fromkeys(["w", "wf", "fw", "win", "won"], _WON),
    **dict.fromkeys(["f", "ff", "lf", "fl", "forfeit", "forfeited", "noshow"], _FORFEITED),
}


class _Cells(NamedTuple):
    """One column of scores. A number is 0 where the cell holds none."""

    numbers: Ints
    is_empty: Mask
    is_w: Mask
    is_f: Mask

    def or_else(self, is_kept: Mask, others: "_Cells") -> "_Cells":
        """These cells in the rows that `is_kept` marks, and the others in the rest."""
        return _Cells(*(np.where(is_kept, *pair) for pair in zip(self, others, strict=True)))


def is_absent(frame: pd.DataFrame, name: str) -> Mask:
    """Mark the rows of files that lack the column. Only they have nulls in it."""
    return frame[name].isna().to_numpy() if name in frame else np.ones(len(frame), bool)


def _has_letters(column: pa.Array) -> bool:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return False
    return bool(text_bytes(as_text(column))[0].max(initial=0) > ord("9"))


def _read_cells(column: Values, name: str, checks: Checks, settings: TournamentSettings) -> _Cells:
    """Read a column of scores, and refuse a cell that is no number, no mark and not empty."""
    column, marks = to_arrow(column), np.zeros(len(column), np.int8)
    if _has_letters(column):
        marks = read_choices(column, _MARKS, drop=r"[\s().-]")
        column = pc.if_else(marks > 0, None, as_text(column))
    limits = (-LARGEST_SCORE, LARGEST_SCORE)
    scores = whole_numbers(column, name, checks, settings.number_format, *limits, optional=True)
    return _Cells(scores.values, scores.missing & (marks <= 0), marks == _WON, marks == _FORFEITED)


def _with_marks(cells: Values, frame: pd.DataFrame, side: str) -> Values:
    """Put back the marks that `read_results` keeps apart, since its scores are numbers."""
    if f"{side}_mark" not in frame:
        return cells
    return pc.coalesce(as_text(cells), as_text(frame[f"{side}_mark"]))


def _cells_by_side(
    frame: pd.DataFrame, names: pd.DataFrame, checks: Checks, settings: TournamentSettings
) -> tuple[_Cells, _Cells]:
    """The player's cells and the opponent's.

    A sheet may have the winner's and the loser's score instead. Where the opponent is the winner,
    those two are swapped.
    """
    is_by_winner = is_absent(frame, "player_score") & ("winner_score" in frame)
    first_column = frame.get("player_score", frame.get("winner_score"))
    if is_by_winner.any() and not is_by_winner.all():
        first_column = pc.if_else(
            is_by_winner, as_text(frame["winner_score"]), as_text(first_column)
        )
    elif is_by_winner.any():
        first_column = frame["winner_score"]
    second_column = frame.get("opponent_score", pa.nulls(len(frame), pa.string()))

    first_column = _with_marks(first_column, frame, "player")
    second_column = _with_marks(second_column, frame, "opponent")
    first = _read_cells(first_column, "player_score", checks, settings)
    second = _read_cells(second_column, "opponent_score", checks, settings)
    opponent_won = (names["winner"] == names["opponent"]).to_numpy(bool)
    swapped = is_by_winner & opponent_won & ~names["is_one_player"].to_numpy()
    if not swapped.any():
        return first, second
    return second.or_else(swapped, first), first.or_else(swapped, second)


def read_scores(
    frame: pd.DataFrame, names: pd.DataFrame, checks: Checks, settings: TournamentSettings
) -> dict[str, Values]:
    """Give each side's `_score` and `_forfeits`, and `is_awarded` and `is_blank`.

    `names` has the columns of sheet rows that say who played. `sheet_rows.py` describes both.
    """
    tournament = settings.tournament
    player, opponent = _cells_by_side(frame, names, checks, settings)
    is_one_player = names["is_one_player"].to_numpy()
    player_is_bye = names["player_is_bye"].to_numpy()
    opponent_is_bye = names["opponent_is_bye"].to_numpy()
    is_forfeit = player.is_f | opponent.is_f
    # A blank game may be still to play. `comparing.py` decides that, from the whole round.
    is_blank = (player.is_empty | player_is_bye) & (
        opponent.is_empty | opponent_is_bye | is_one_player
    )
    is_blank &= (player.numbers == 0) & (opponent.numbers == 0) & ~is_forfeit

    found: dict[str, Values] = {}
    is_awarded = player.is_f & opponent.is_f
    sides = (
        ("player", player, player_is_bye, opponent, opponent_is_bye),
        ("opponent", opponent, opponent_is_bye | is_one_player, player, player_is_bye),
    )
    for side, own, is_nobody, other, faces_bye in sides:
        name = f"{side}_score"
        is_lone_w = own.is_w & ~other.is_f & ~faces_bye & ~is_one_player
        why = f"{name} is W, which needs F as the other score; a game that was played needs both"
        checks.refuse(is_lone_w, "not_a_number", name, why)
        is_lacking = own.is_empty & ~is_nobody & ~is_forfeit & ~is_blank
        checks.refuse(is_lacking, "missing_value", name, f"{name} is empty")

        wins_unplayed = own.is_w | (other.is_f & ~own.is_f & (own.numbers == 0))
        if tournament.bye_spread is not None:
            wins_unplayed |= is_blank & faces_bye
        scores = np.where(other.is_f, abs(own.numbers), own.numbers)
        scores[wins_unplayed] = tournament.forfeit_spread
        scores[own.is_f & other.is_f] = -tournament.forfeit_spread
        is_awarded |= wins_unplayed & ~(is_one_player & is_nobody)
        found |= {name: scores, f"{side}_forfeits": own.is_f}

    found["player_score"][checks.refused] = 0
    found["opponent_score"][checks.refused | is_one_player] = 0
    is_blank &= ~is_awarded & ~checks.refused & ~(is_one_player & player_is_bye)
    return found | {"is_awarded": is_awarded & ~checks.refused, "is_blank": is_blank}
