"""Spellings that are surely one id, such as a UUID in either letter case.

Ids are written out as they came. Only their comparison uses the forms that are made here.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, factorize, text_bytes, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.hashes import possible_repeats
from pipeline.columns.keys import INVISIBLE, is_printable_ascii
from pipeline.columns.orders import NO_ORDER, look_like_times, read_orders
from pipeline.columns.text import as_text, join_texts, matches

_UUID = r"^\{?[0-9A-Fa-f]{8}(-?[0-9A-Fa-f]{4}){3}-?[0-9A-Fa-f]{12}\}?$"
# Ten digits of seconds since 1970, then any decimals in threes, then decimals that are all zero.
_TICKS = r"^(\d{10}(?:\d{3})*?)(?:000)+$"
_FEWEST_MILLISECONDS = 10**12


def player_keys(players: pa.Array) -> pa.Array:
    """The same text for the same player: a UUID in lower case, and any other id as it is."""
    if not (text_bytes(players)[0] - np.uint8(ord("A")) <= ord("F") - ord("A")).any():
        return players
    return pc.if_else(matches(players, _UUID), pc.ascii_lower(players), players)


def session_keys(sessions: pa.Array) -> pa.Array:
    """The same key for the same session, from ids that are all text or all integers.

    A UUID has no case, an invisible mark is nothing, and a time has no unit and no zone.

    >>> ids = ["2026-02-02 02:40:00.250Z", "2026-02-02T03:40:00.25+01", "1770000000250000", "aB"]
    >>> session_keys(pa.array(ids)).to_pylist()
    ['1770000000250', '1770000000250', '1770000000250', 'aB']
    """
    if pa.types.is_integer(sessions.type):
        if sessions.to_numpy().max(initial=0) < _FEWEST_MILLISECONDS:
            return sessions
        return _without_unit(as_text(sessions))
    if not is_printable_ascii(sessions):
        sessions = pc.utf8_trim_whitespace(pc.replace_substring_regex(sessions, INVISIBLE, ""))
    return _without_unit(_times_as_ticks(player_keys(sessions)))


def _times_as_ticks(ids: pa.Array) -> pa.Array:
    """The ids with each ISO time, or seconds with decimals, as its nanoseconds since 1970."""
    is_time = look_like_times(ids)
    if ord(".") in text_bytes(ids)[0]:
        is_time |= to_mask(pc.match_substring(ids, "."))
    if not is_time.any():
        return ids
    is_time[is_time] = matches(ids.filter(is_time), r"^(\d{4}-\d\d-\d\d|\d{10}\.\d{1,9}$)")
    written = ids.filter(is_time)
    times = read_orders(written, Checks(len(written)))
    decimals = pc.utf8_lpad(as_text(times["order_fraction"]), 9, "0")
    ticks = join_texts(as_text(times["order"]), decimals)
    is_read = (times["order_kind"] != NO_ORDER).to_numpy()
    return pc.replace_with_mask(ids, is_time, pc.if_else(is_read, ticks, written))


def _without_unit(ids: pa.Array) -> pa.Array:
    """The ids with each count of ticks since 1970 in the largest unit that holds it."""
    is_round = to_mask(pc.ends_with(ids, "000"))
    is_round &= np.diff(text_bytes(ids)[1]) >= len(str(_FEWEST_MILLISECONDS))
    if not is_round.any():
        return ids
    shorter = pc.replace_substring_regex(ids.filter(is_round), _TICKS, r"\1")
    return pc.replace_with_mask(ids, is_round, shorter)


def merged_players(names: pa.Array, opening: Ints, stored: Ints) -> tuple[pa.Array, Ints] | None:
    """Make one player of each UUID's spellings. None if each has only one.

    `opening` and `stored` are the places in `names` of those tables' players. Spellings stay apart
    where one table lists several, since it takes them for different players. Gives the players,
    each spelt as `stored` has it or else as first seen, and each name's place among them.
    """
    keys = player_keys(names)
    if keys is names or not possible_repeats(keys).any():
        return None
    uuids = pd.Series(factorize(keys)[1])
    listed = [uuids.take(table) for table in (opening, stored)]
    listed_twice = pd.concat(own[own.duplicated()] for own in listed)
    unused_numbers = len(uuids) + np.arange(len(uuids))
    numbers = pd.factorize(uuids.mask(uuids.isin(listed_twice), unused_numbers))[0]
    chosen = np.unique(numbers, return_index=True)[1]
    chosen[numbers.take(stored)] = stored
    return names.take(chosen), numbers
