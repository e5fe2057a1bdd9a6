"""Normalises player and session ids, so that two spellings of one id compare as equal.

Only spellings that are surely one id are merged, such as a UUID in either letter case, or one time
in two zones. The normal form is called a key. Keys are for comparing: ids are written as they came.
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
_ISO_DATE_OR_DECIMAL_SECONDS = r"^(\d{4}-\d\d-\d\d|\d{10}\.\d{1,9}$)"
# Ticks are seconds, milliseconds, microseconds or nanoseconds since 1970.
# Ten digits of seconds, then any decimals in threes, then decimals that are all zero.
_TICKS = r"^(\d{10}(?:\d{3})*?)(?:000)+$"
_FEWEST_MILLISECONDS = 10**12


def player_keys(players: pa.Array) -> pa.Array:
    """Put each UUID in lower case, and leave any other id as it is.

    Where no id has a capital from A to F, the result is the very array that was given.
    """
    all_bytes, _ = text_bytes(players)
    # A byte below "A" wraps around to a large number, so one comparison checks both ends.
    is_hex_capital = all_bytes - np.uint8(ord("A")) <= ord("F") - ord("A")
    if not is_hex_capital.any():
        return players
    return pc.if_else(matches(players, _UUID), pc.ascii_lower(players), players)


def session_keys(sessions: pa.Array) -> pa.Array:
    """Normalise session ids, which are all text or all integers.

    The key ignores the case of a UUID, invisible marks, and the unit and zone of a time.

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
    """Rewrite each ISO time, and seconds with decimals, as nanoseconds since 1970."""
    # Cheap tests find the candidates, and only those are matched against the pattern.
    is_time = look_like_times(ids)
    all_bytes, _ = text_bytes(ids)
    if ord(".") in all_bytes:
        is_time |= to_mask(pc.match_substring(ids, "."))
    if not is_time.any():
        return ids
    is_time[is_time] = matches(ids.filter(is_time), _ISO_DATE_OR_DECIMAL_SECONDS)
    written = ids.filter(is_time)
    times = read_orders(written, Checks(len(written)))
    decimals = pc.utf8_lpad(as_text(times["order_fraction"]), 9, "0")
    ticks = join_texts(as_text(times["order"]), decimals)
    is_read = (times["order_kind"] != NO_ORDER).to_numpy()
    return pc.replace_with_mask(ids, is_time, pc.if_else(is_read, ticks, written))


def _without_unit(ids: pa.Array) -> pa.Array:
    """Rewrite each count of ticks in the largest unit that holds it exactly."""
    _, offsets = text_bytes(ids)
    is_round = to_mask(pc.ends_with(ids, "000"))
    is_round &= np.diff(offsets) >= len(str(_FEWEST_MILLISECONDS))
    if not is_round.any():
        return ids
    shorter = pc.replace_substring_regex(ids.filter(is_round), _TICKS, r"\1")
    return pc.replace_with_mask(ids, is_round, shorter)


def merged_players(names: pa.Array, opening: Ints, stored: Ints) -> tuple[pa.Array, Ints] | None:
    """Merge the spellings of each UUID into one player. Return None if each has only one.

    `opening` and `stored` are the positions in `names` of those tables' players. Where one table
    lists several spellings, it takes them for different players, so they stay apart.

    Returns the players' names, and for each of `names` its player's position among them. A player
    is spelt as in `stored`, or else as first seen.
    """
    keys = player_keys(names)
    if keys is names or not possible_repeats(keys).any():
        return None
    _, codes = factorize(keys)
    key_numbers = pd.Series(codes)

    in_opening, in_stored = key_numbers.take(opening), key_numbers.take(stored)
    listed_twice = pd.concat(
        [in_opening[in_opening.duplicated()], in_stored[in_stored.duplicated()]]
    )
    # A spelling stays apart by getting a number that no other has.
    unused_numbers = len(names) + np.arange(len(names))
    key_numbers = key_numbers.mask(key_numbers.isin(listed_twice), unused_numbers)

    player_numbers, _ = pd.factorize(key_numbers)
    _, chosen_spellings = np.unique(player_numbers, return_index=True)
    chosen_spellings[player_numbers.take(stored)] = stored
    return names.take(chosen_spellings), player_numbers
