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
_VOID = rf"(?i)\W*({VOID_WORDS}|annulled|abandoned|not played)\b"
_STANDS = (
    r"(?i)\W*(ok|okay|done|final|finished|complete(d)?|played|confirmed|verified|checked|valid"
    r"|approved|official|entered|signed|yes|y|x|true|1|bye|forfeit|replay(ed)?|rematch)?\W*"
)
_NO_PENALTY = r"(?i)[-+]?0*(\.0*)?|no|none|n|false|n/a|[-–—]"


def _result_of(cell: str) -> int:
    """Read a result: a word, a signed spread, two scores, or a word and then any of those.

    >>> [_result_of(cell) for cell in ("Won", "L -12", "+5", "338-454", "½-½", "maybe")]
    [0, 1, 0, 1, 2, -1]
    """
    cell = cell.casefold()
    if found := re.fullmatch(r"([\d½]+)\s*[-–:]\s*([\d½]+)", cell):
        own, other = (
            float(part.replace("½", ".5")) if part != "½" * 2 else 0 for part in found.groups()
        )
        return int(results_of(np.sign(own - other)))
    if re.fullmatch(r"[-+]\d+", cell):
        return int(results_of(np.sign(int(cell))))
    for pattern, result in _RESULTS.items():
        if re.fullmatch(rf"({pattern})(\s.*)?", cell):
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


def _with_penalties(games: pd.DataFrame, cells: list[pd.Series], said: pd.Series) -> pd.DataFrame:
    """Add `open_penalty`, and take off the scores any penalty that the stated result needs."""
    own, other = (pd.to_numeric(side, errors="coerce").abs().fillna(0) for side in cells)
    own, other = (side.where(side < 1000, 0).astype("int64") for side in (own, other))
    spreads = games["player_score"] - games["opponent_score"]
    as_typed, with_penalty = results_of(spreads), results_of(spreads - own + other)
    is_deciding = (as_typed != with_penalty) & ~games["is_seat"] & ~games["is_blank"]
    is_due = is_deciding & (said == with_penalty)
    is_settled = is_due | (is_deciding & (said == as_typed))

    written = [side.mask(side.str.fullmatch(_NO_PENALTY)) for side in cells]
    penalties = written[0].fillna(written[1]).mask(is_settled)
    return games.assign(
        player_score=games["player_score"] - own * is_due,
        opponent_score=games["opponent_score"] - other * is_due,
        open_penalty=penalties.astype(TEXT),
    )


def with_remarks(games: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """The sheet rows, with the columns above. `frame` has their input."""
    if frame.columns.intersection(REMARKS).empty:
        return games
    results, statuses, flags = (_cells(frame, name) for name in REMARKS[:3])
    is_void = results.str.match(_VOID) | statuses.str.match(_VOID)
    is_void |= (flags != "") & flags.str.casefold().map(TRUTH).ne(TRUTH["false"])
    said = _said_results(results, games).mask(is_void, _SILENT)

    is_played = ~games["is_blank"] & ~is_void
    unclear = pd.Series(pd.NA, games.index, TEXT)
    unclear = unclear.mask(
        is_played & ~statuses.str.fullmatch(_STANDS), 'status "' + statuses + '"'
    )
    is_odd = (is_played & (said == _UNKNOWN)) | (games["is_blank"] & (said >= 0))
    unclear = unclear.mask(is_odd, 'recorded_result "' + results + '"')

    winners = _said_results(games["winner"].astype(str), games)
    penalties = [_cells(frame, name).mask(is_void, "") for name in PENALTIES]
    return _with_penalties(games, penalties, said.where(said >= 0, winners)).assign(
        said_result=said.astype("Int64").where(said >= 0), is_void=is_void, unclear_remark=unclear
    )
