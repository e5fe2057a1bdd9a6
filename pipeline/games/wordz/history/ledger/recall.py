"""Finds what tonight's run needs of a ledger, and prepares it to be counted again.

`earlier` rows have the columns of a ledger's files of sessions. Those of `tonight` have the
`player`, `session`, `points`, `refused` and any order of tonight's input.
"""

from collections.abc import Mapping
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.aggregates import exact_sum
from pipeline.columns.arrays import Mask, to_arrow, to_mask
from pipeline.columns.frames import is_among, to_frame
from pipeline.columns.hashes import possible_repeats
from pipeline.columns.keys import folded_keys
from pipeline.columns.numbers import LARGEST
from pipeline.columns.orders import NUMBER, ORDER, TIME
from pipeline.columns.partitions import stacked
from pipeline.games.wordz.history.ids import session_keys
from pipeline.games.wordz.history.ledger.sessions import RowGroup, Search, Sessions
from pipeline.games.wordz.history.ledger.views import FLAG_OF_MARGIN
from pipeline.games.wordz.history.ranges import MARGINS, OPEN, UNCLAIMED, margins_of, opened
from pipeline.tables.reading.blocks import may_be_two_rows
from pipeline.threads import in_order

# What a row is looked up by. Another spelling of a name may hold the same session.
_KEYS = {"player": folded_keys, "session": session_keys}
# The total of a player who has passed 10^18, so that they stay past it.
_PAST_THE_LIMIT = 2 * LARGEST


def as_opening(players: pd.DataFrame) -> tuple[pd.DataFrame, pa.Array]:
    """A ledger's file of players as an opening table, and the folded names that are `misspelt`.

    The first ledgers did not note the sessions on which two spellings disagree. So for those, all
    the rows of a name with several spellings must be recalled. For later ones, none is misspelt.
    """
    opening = players.drop(columns=["total_points", *FLAG_OF_MARGIN.values()]).assign(
        opening_total=players["total_points"].fillna(_PAST_THE_LIMIT).astype("int64"),
        has_stored=players["stored_level"].notna(),
        is_listed=players.get("is_listed", True),
    )
    if "opening_may_gain" in players:
        return opening, pa.array([], pa.string())
    margins = {margin: np.where(players[flag], OPEN, 0) for margin, flag in FLAG_OF_MARGIN.items()}
    folded = folded_keys(to_arrow(players["player"]))
    return opening.assign(**margins), folded.filter(possible_repeats(folded))


def earlier_rows(
    sessions: Sessions,
    tonight: pd.DataFrame,
    doubts: pd.DataFrame,
    misspelt: pa.Array,
    corrections: bool,
) -> pd.DataFrame:
    """The ledger's rows of the sessions that come again tonight, or are in last night's `doubts`.

    Any earlier row can decide whether a correction overdraws, so with corrections those players'
    other sessions come too. So do all the rows of the `misspelt` folded names, and of the players
    who mix numbers and times in their order.

    The rows gain `is_recounted`, which is true if their player's total is to be counted from
    nothing but their rows. That mends a total that the ledger cannot follow: one that passed 10^18,
    or in which the first ledgers mixed numbers and times.
    """
    mixed = _names_with_mixed_orders(sessions, tonight)
    whole = pa.concat_arrays([misspelt, mixed])
    named = pd.concat([tonight[["player", "session"]], doubts])
    columns = ["player"] if corrections else ["session", "player"]
    wanted = {name: pc.unique(_KEYS[name](to_arrow(named[name]))) for name in columns}
    search = partial(_matching_rows, wanted, whole, sessions.schema)
    found = in_order(partial(search, chunk) for chunk in sessions.chunks())
    earlier = stacked([sessions.schema.empty_table(), *found])
    earlier = as_read_today(_without_claimed(earlier, tonight, doubts), corrections)
    recounted = pa.concat_arrays([mixed, wanted["player"]]) if corrections else mixed
    is_recounted = pc.is_in(folded_keys(to_arrow(earlier["player"])), recounted)
    return earlier.assign(is_recounted=to_mask(is_recounted))


def _names_with_mixed_orders(sessions: Sessions, tonight: pd.DataFrame) -> pa.Array:
    """The folded names that have both numbers and times as orders, in the ledger or tonight.

    One time keeps all of a player's numbers from counting, whichever nights brought them.
    """
    nobody = pa.array([], pa.string())
    if "order_kind" not in tonight:
        return nobody
    earlier_kinds = in_order(partial(_kinds_of_order, chunk) for chunk in sessions.chunks())
    if not set(tonight["order_kind"].unique()).union(*earlier_kinds) >= {NUMBER, TIME}:
        return nobody

    columns = ["player", "order_kind"]
    tables = in_order(partial(group.read, columns) for group in sessions.groups)
    frames = chain([tonight[columns]], map(to_frame, tables))
    rows = pd.concat(frame.drop_duplicates() for frame in frames)
    names = folded_keys(to_arrow(rows["player"]))
    with_numbers = pc.unique(names.filter((rows["order_kind"] == NUMBER).to_numpy()))
    with_times = names.filter((rows["order_kind"] == TIME).to_numpy())
    return with_numbers.filter(pc.is_in(with_numbers, with_times))


def _kinds_of_order(groups: list[RowGroup]) -> set[int]:
    return {kind for group in groups for kind in group.distinct("order_kind")}


def _matching_rows(
    wanted: Mapping[str, pa.Array], whole: pa.Array, schema: pa.Schema, groups: list[RowGroup]
) -> pa.Table:
    """The rows of these groups that have a wanted key in each of those columns.

    All the rows of the folded names in `whole` come too. So do skipped rows, and lines that may be
    two rows, since the file of doubts lacks their keys.
    """
    search = Search(groups)
    is_wanted = _have_keys(search, wanted)
    errors = search.rows(np.ones_like(is_wanted), ["error_code", "error_message"])
    is_wanted |= to_mask(pc.equal(errors["error_code"], "already_counted"))
    is_wanted |= may_be_two_rows(to_arrow(errors["error_message"]))
    if len(whole):
        is_wanted |= _have_keys(search, {"player": whole})
    is_wanted &= search.is_remembered
    return search.rows(is_wanted, schema.names) if is_wanted.any() else schema.empty_table()


def _have_keys(search: Search, wanted: Mapping[str, pa.Array]) -> Mask:
    """Which rows have a wanted key in each of those columns."""
    matches = np.ones_like(search.is_remembered)
    for name, keys in wanted.items():
        if matches.any():
            cells = to_arrow(search.rows(matches, [name])[name])
            matches[matches] = to_mask(pc.is_in(_KEYS[name](cells), keys))
    return matches


def _come_again(nobodys: pd.DataFrame, tonight: pd.DataFrame) -> Mask:
    """Which of these rows with no player are in tonight's input too, still with none."""
    return is_among(nobodys, tonight[tonight["player"] == ""])


def _without_claimed(
    earlier: pd.DataFrame, tonight: pd.DataFrame, doubts: pd.DataFrame
) -> pd.DataFrame:
    """Drop the `earlier` rows that named no player, and have since come again with one.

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
