"""Reads what the rows of a result sheet say beside their scores: result, status and penalties.

It adds these to the sheet rows, but only for a sheet that has such a column:

    said_result     WIN, LOSS or TIE for `player`, as the sheet says; or NA
    is_void         The game does not count
    unclear_remark  A cell that could not be understood, with its column; or NA
    open_penalty    A penalty that the scores may or may not include; or NA
"""

import re

import numpy as np
import pandas as pd

from pipeline.columns.frames import TEXT, as_column
from pipeline.columns.keys import counting_keys
from pipeline.columns.text import TRUTH, VOID_WORDS
from pipeline.games.scrabble.rules import LOSS, TIE, WIN, results_of

PENALTIES = ("penalty_points", "opponent_penalty_points")
REMARKS = ("recorded_result", "status", "void", *PENALTIES)
ADDED = ("said_result", "is_void", "unclear_remark", "open_penalty")
_UNKNOWN, _SILENT = -1, -2
_RESULTS = {
    r"w|win|wins|won|wf|fw|y|yes|true|1(\.0)?|فوز": WIN,
    r"l|loss|lose|loses|lost|lf|fl|n|no|false|0(\.0)?|خسارة": LOSS,
    r"t|tie|tied|d|draw|drawn|drew|=|0?[.,]5|½|1/2|تعادل": TIE,
    r"|-|bye|f|ff|forfeit": _SILENT,
}
_VOID = rf"(?i)\W*(game )?({VOID_WORDS}|annulled|abandoned|not played)( game)?\W*"
_TWO_NUMBERS, _SPREAD = r"(\d{1,9}|\d?½)\s*[-–:]\s*(\d{1,9}|\d?½)", r"[-+]\d{1,9}"
# Smaller numbers in a result are the match's points, and not the game's.
_LEAST_SCORE = 4
_STANDS = (
    r"(?i)\W*(ok|okay|done|final|finished|complete(d)?|played|confirmed|verified|checked|valid"
    r"|approved|official|entered|signed|yes|y|x|true|1|bye|forfeit|replay(ed)?|rematch)?\W*"
)
NOTHING = r"(?i)[-+]?0*(\.0*)?|no|none|n|false|n/a|[-–—]"


def _result_of(cell: str) -> int:
    """Read a result: a word, a signed spread, two scores, or a word and then any of those.

    >>> [_result_of(cell) for cell in ("Won", "L -12", "+5", "338-454", "½-½", "maybe")]
    [0, 1, 0, 1, 2, -1]
    """
    cell = cell.casefold()
    if found := re.fullmatch(_TWO_NUMBERS, cell):
        own, other = (float(part.replace("½", ".5")) for part in found.groups())
        return int(results_of(np.sign(own - other)))
    if re.fullmatch(_SPREAD, cell):
        return int(results_of(np.sign(int(cell))))
    for pattern, result in _RESULTS.items():
        if re.fullmatch(rf"({pattern})(\s+(by )?[\W\d]*|\W+(by )?(bye|forfeit|on time)\W*)?", cell):
            return result
    return _UNKNOWN


def _cells(frame: pd.DataFrame, name: str) -> pd.Series:
    if name not in frame:
        return pd.Series("", frame.index, str)
    return pd.Series(as_column(counting_keys(frame[name])), frame.index).astype(str)


def _said_results(cells: pd.Series, games: pd.DataFrame) -> pd.Series:
    """Each cell as a result, _SILENT or _UNKNOWN. It may also be the winner's name."""
    results = cells.map({cell: _result_of(cell) for cell in cells.unique()}).astype("int64")
    for side, result in (("opponent", LOSS), ("player", WIN)):
        results = results.mask((cells == games[side].astype(str)) & (cells != ""), result)
    return results


def _has_other_numbers(cells: pd.Series, games: pd.DataFrame) -> pd.Series:
    """Whether each result states scores or a spread that are not those of its row."""
    scores = cells.str.extract(r"(\d{1,9})\s*[-–:]\s*(\d{1,9})").astype("float64")
    spreads = cells.str.extract(rf"(?:^|\s)({_SPREAD})$")[0].astype("float64").abs()
    typed = games[["player_score", "opponent_score"]]
    high, low = typed.max(axis=1), typed.min(axis=1)
    has_scores = scores.max(axis=1) >= _LEAST_SCORE
    differs = has_scores & ((scores.max(axis=1) != high) | (scores.min(axis=1) != low))
    differs |= scores[0].isna() & (spreads >= _LEAST_SCORE) & (spreads != high - low)
    return differs & ~games[["is_one_player", "is_awarded"]].any(axis=1)


def _with_penalties(games: pd.DataFrame, cells: list[pd.Series], said: pd.Series) -> pd.DataFrame:
    """Add `open_penalty`, and take off the scores any penalty that the stated result needs."""
    own, other = (pd.to_numeric(side, errors="coerce").abs().fillna(0) for side in cells)
    own, other = (side.where(side < 1000, 0).astype("int64") for side in (own, other))
    spreads = games["player_score"] - games["opponent_score"]
    as_typed, with_penalty = results_of(spreads), results_of(spreads - own + other)
    is_deciding = (as_typed != with_penalty) & ~games["is_one_player"] & ~games["is_blank"]
    is_due = is_deciding & (said == with_penalty)
    is_settled = is_due | (is_deciding & (said == as_typed))

    written = [side.astype(TEXT).mask(side.str.fullmatch(NOTHING)) for side in cells]
    penalties = written[0].fillna(written[1]).mask(is_settled)
    return games.assign(
        player_score=games["player_score"] - own.where(is_due, 0),
        opponent_score=games["opponent_score"] - other.where(is_due, 0),
        open_penalty=penalties,
    )


def with_remarks(games: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """The sheet rows, with the columns above. `frame` has their input."""
    if frame.columns.intersection(REMARKS).empty:
        return games
    results, statuses, flags = (_cells(frame, name) for name in REMARKS[:3])
    is_void = results.str.fullmatch(_VOID) | statuses.str.fullmatch(_VOID)
    is_void |= flags.str.fullmatch(rf"{_VOID}|[x✓✔]") | flags.str.casefold().map(TRUTH).eq(1)
    said = _said_results(results, games).mask(is_void, _SILENT)

    is_played = ~games["is_blank"] & ~is_void
    unclear = pd.Series(pd.NA, games.index, TEXT)
    unclear = unclear.mask(
        is_played & ~statuses.str.fullmatch(_STANDS), 'status "' + statuses + '"'
    )
    is_other_flag = ~flags.str.fullmatch(NOTHING) & ~flags.str.casefold().isin(TRUTH)
    unclear = unclear.mask(is_played & is_other_flag, 'void "' + flags + '"')
    is_unknown = said == _UNKNOWN
    if "recorded_result" in frame:
        is_unknown |= _has_other_numbers(results, games)
    is_odd = (is_played & is_unknown) | (games["is_blank"] & (said >= 0))
    unclear = unclear.mask(is_odd, 'recorded_result "' + results + '"')

    winners = _said_results(games["winner"].astype(str), games)
    penalties = [_cells(frame, name).mask(is_void, "") for name in PENALTIES]
    return _with_penalties(games, penalties, said.where(said >= 0, winners)).assign(
        said_result=said.astype("Int64").where(said >= 0), is_void=is_void, unclear_remark=unclear
    )
