"""Finds the rows of a ledger that tonight's run needs, and prepares them to be counted again.

`earlier` rows have the columns of a ledger's session files. Those of `tonight` have the `player`,
`session`, `points`, `refused` and any order of tonight's input.
"""

from collections.abc import Mapping
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.columns.aggregates import exact_sum
from pipeline.columns.arrays import Mask, to_arrow, to_mask
from pipeline.columns.frames import is_among
from pipeline.columns.keys import folded_keys
from pipeline.columns.orders import ORDER
from pipeline.games.wordz.history.ids import session_keys
from pipeline.games.wordz.history.ranges import MARGINS, UNCLAIMED, margins_of, opened
from pipeline.tables.reading.blocks import may_be_two_rows

# What a row is looked up by. Another spelling of a name may hold the same session.
_KEYS = {"player": folded_keys, "session": session_keys}


def lookup_keys(sessions: pd.DataFrame, columns: list[str]) -> dict[str, pa.Array]:
    """The distinct keys in those of `player` and `session` that `columns` names."""
    return {name: pc.unique(_KEYS[name](to_arrow(sessions[name]))) for name in columns}


def matching_rows(
    groups: list[tuple[str, int]], wanted: Mapping[str, pa.Array], misspelt: pa.Array
) -> pa.Table:
    """The rows of these row groups that have a wanted key in each of those columns.

    The file of doubts lacks the keys of three kinds of doubtful row, so all of those come too:
    skipped rows, lines that may be two rows, and the rows of the `misspelt` folded names.
    """
    tables = []
    for path, own in groupby(groups, key=lambda group: group[0]):
        numbers = [number for _, number in own]
        tables.append(pq.ParquetFile(path).read_row_groups(numbers, use_threads=False))
    rows = pa.concat_tables(tables)
    is_wanted = np.ones(len(rows), bool)
    for name, values in wanted.items():
        # Only the rows that have matched so far need a key.
        keys = _KEYS[name](to_arrow(rows[name].filter(is_wanted)))
        is_wanted[is_wanted] = to_mask(pc.is_in(keys, values))
    is_wanted |= to_mask(pc.equal(rows["error_code"], "already_counted"))
    is_wanted |= may_be_two_rows(to_arrow(rows["error_message"]))
    if len(misspelt):
        is_wanted |= to_mask(pc.is_in(folded_keys(to_arrow(rows["player"])), misspelt))
    return rows.filter(is_wanted)


def _come_again(nobodys: pd.DataFrame, tonight: pd.DataFrame) -> Mask:
    """Which of these rows with no player are in tonight's input too, still with none."""
    return is_among(nobodys, tonight[tonight["player"] == ""])


def without_claimed(
    earlier: pd.DataFrame, tonight: pd.DataFrame, doubts: pd.DataFrame
) -> pd.DataFrame:
    """Drop the rows that named no player, and have since come again with one.

    Only a session that is new to the ledger can be such a row mended. One that was settled on an
    earlier night is no longer among last night's `doubts`.
    """
    nobodys = earlier[earlier["player"] == ""]
    if nobodys.empty:
        return earlier
    good = tonight[~tonight["refused"]]
    known = earlier.loc[~earlier["refused"], ["player", "session"]]
    news = good[~is_among(good, known)]
    is_claimed = is_among(nobodys, news.filter(["session", "points", *ORDER]).dropna())
    is_settled = is_claimed | ~is_among(nobodys, doubts)
    return earlier.drop(nobodys.index[is_settled & ~_come_again(nobodys, tonight)])


def as_read_today(earlier: pd.DataFrame, corrections: bool) -> pd.DataFrame:
    """Recalled rows as a run parses them today. The first ledgers believed a malformed row."""
    is_damaged = (earlier["error_code"] == "malformed_row").to_numpy(bool, na_value=False)
    return earlier.drop(columns="error_code").assign(
        player=earlier["player"].mask(may_be_two_rows(to_arrow(earlier["error_message"])), ""),
        points=earlier["points"].astype("Int64").mask(is_damaged),
        may_subtract=earlier["may_subtract"] | (is_damaged & corrections),
        is_blank=is_damaged & (earlier["session"] == "").to_numpy(bool),
    )


def still_unclaimed(earlier: pd.DataFrame, tonight: pd.DataFrame) -> dict[str, int]:
    """The UNCLAIMED margins of the earlier rows, without those that tonight's add again."""
    nobodys = earlier[earlier["player"] == ""]
    if nobodys.empty:
        return {}
    lacks_session = (nobodys["session"] == "").to_numpy(bool)
    margins = opened(margins_of(nobodys["points"], nobodys["may_subtract"]), lacks_session)
    margins = margins[lacks_session | ~_come_again(nobodys, tonight)]
    return {UNCLAIMED[name]: exact_sum(margins[name]) for name in MARGINS}
