"""Reads --stored and --opening, and joins them as the table of `known.py`.

An opening file is often an earlier run's players file, so the doubts that it records are read back
as margins.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.keys import plain_keys, read_keys
from pipeline.columns.matching import OTHER, ColumnSpec, name_key
from pipeline.columns.numbers import LARGEST, Numbers, whole_numbers
from pipeline.columns.orders import optional_orders
from pipeline.columns.text import TRUTH, UNKNOWN, holds_text, read_choices, text_or_empty
from pipeline.engine.job import PLAYER
from pipeline.engine.side_files import SideFiles, SideTable, needing, parsed
from pipeline.errors import ScorepipeError
from pipeline.games.wordz.rules import level
from pipeline.games.wordz.score_totals import RECORDED_LEVEL
from pipeline.games.wordz.settings import WordzSettings
from pipeline.levels.doubts import EITHER, OPEN, TOO_HIGH, TOO_LOW, UNCLAIMED
from pipeline.levels.known import UNKNOWN_PLAYER, UNLISTED, IdIndex, KnownPlayers
from pipeline.levels.rows import stored_levels
from pipeline.option_names import column_from
from pipeline.tables.batch import Batch
from pipeline.tables.writing.text import unguarded
from pipeline.threads import in_order
from pipeline.wording import Detail, listed

# The columns that only side tables have, and that --column may name all the same.
SIDE_COLUMNS = ("complete", "level", "counted_through", "stored_player")
_RANGE_COLUMNS = ("lowest_total", "highest_total", *UNCLAIMED.values())
_OPENING = needing(
    ("player", "total_points"),
    (
        "complete",
        "doubt",
        "counted_through",
        "level",
        "stored_level",
        "points_owed",
        *_RANGE_COLUMNS,
    ),
    what="Opening totals need",
)
_STORED = needing(("player", "level"), what="Stored levels need")
_ID_HEADERS = ("player", *PLAYER.aliases, "account_id", "uid", "uuid", "id")
# The spellings of an opening file's columns, each with a number for `read_choices`.
_COMPLETE_CHOICES = {**TRUTH, "": TRUTH["true"]}
_DOUBT_CHOICES = {"": 0, TOO_LOW: 1, TOO_HIGH: 2, EITHER: 3}


def _with_headers(wanted: ColumnSpec, headers: Mapping[str, str]) -> ColumnSpec:
    """Let a side table use the headers from --column, but only where it lacks the usual ones."""
    turned_off = {name: "" for name in wanted.optional if headers.get(name) == ""}
    headers = {"level": headers.get("recorded_level", ""), **headers}
    aliases = {name: (header,) for name, header in headers.items() if header}
    named_players = (*aliases.get("stored_player", ()), *aliases.get("player", ()))
    return replace(
        wanted,
        aliases=aliases | {"player": (*named_players, *_ID_HEADERS)},
        option_names={"player": "stored_player"},
        fallbacks={"level": (RECORDED_LEVEL.name, *RECORDED_LEVEL.aliases, "lvl")},
        ranked=("player",),
        headers=turned_off,
    )


def _stored_columns(headers: Mapping[str, str]) -> ColumnSpec:
    """Declare the columns of the stored levels. Unless one is named, several may hold ids."""
    named = {"player": headers.get("stored_player"), "level": headers.get("level")}
    return replace(
        _with_headers(_STORED, headers),
        headers={name: header for name, header in named.items() if header},
        takes_others=not named["player"],
        option_names={"player": "stored_player", "level": "level"},
    )


class SideTables:
    """Reads the side tables that were given. `known_players` joins them, once the input is open."""

    def __init__(
        self,
        opening: SideTable | None,
        stored: SideTable | None,
        settings: WordzSettings,
        files: SideFiles,
        headers: Mapping[str, str],
    ) -> None:
        self._settings, self._notices = settings, files.notices
        self._names = {"opening": "opening" if isinstance(opening, pd.DataFrame) else opening}
        self.opening = None
        if opening is not None:
            parse = partial(_parse_opening, settings)
            self.opening = files.table(opening, "opening", _with_headers(_OPENING, headers), parse)
        self.stored_columns = _stored_columns(headers)
        self._stored: list[Batch] = []
        if stored is not None:
            found, loads = files.opened(stored, "stored", self.stored_columns)
            self._stored, self._stored_headers = list(in_order(loads)), found.headers

    @property
    def has_cutoffs(self) -> bool:
        """Whether the opening totals say through which time they have counted."""
        return self.opening is not None and "order" in self.opening

    def known_players(self, input_header: str, first_ids: Callable[[], pa.Array]) -> KnownPlayers:
        """Join the tables. The arguments are those of `id_column`."""
        stored, self._stored = self._stored, []
        if not stored:
            return self.joined([], "player")
        name = id_column(stored, self._stored_headers, input_header, first_ids)
        if name != "player":
            self._notices.append(
                Detail(
                    f'In the stored levels, "{self._stored_headers[name]}" was read as the player, '
                    "since it has the input's ids."
                )
            )
        return self.joined(stored, name)

    def joined(
        self, stored: Sequence[Batch], id_name: str, *, has_exact_ids: bool = False
    ) -> KnownPlayers:
        """Join the opening totals with these stored levels. Exact ids are not respelt."""
        tables = {}
        if self.opening is not None:
            tables["opening"] = self.opening
        if stored:
            loads = [partial(replace, batch) for batch in stored]
            table = parsed(loads, partial(_parse_stored, self._settings, id_name, has_exact_ids))
            tables["stored"] = table.assign(stored_row=np.arange(len(table), dtype=np.int32))
            self._names["stored"] = stored[0].file
        for table in tables.values():
            # In one piece, the ids can be shared with their index.
            table["player"] = as_column(to_arrow(table["player"]))
        indexes = {name: self._index(name, table["player"]) for name, table in tables.items()}
        if not tables:
            return KnownPlayers()
        if len(tables) == 1:
            (table,), (index,) = tables.values(), indexes.values()
        else:
            table = _joined(tables["opening"], tables["stored"], indexes["stored"])
            index = IdIndex(table["player"])
        unclaimed = {
            margin: int(table[name].to_numpy().max(initial=0))
            for margin, name in UNCLAIMED.items()
            if name in table
        }
        missing = {name: value for name, value in UNLISTED.items() if name not in table}
        table = table.drop(columns=list(UNCLAIMED.values()), errors="ignore").assign(**missing)
        return KnownPlayers(table, index, unclaimed)

    def _index(self, name: str, players: pd.Series) -> IdIndex:
        index = IdIndex(players)
        if not index.is_unique:
            raise ScorepipeError(
                f"{self._names[name]} lists the player "
                f'"{players[players.duplicated()].iloc[0]}" twice; each needs one row.'
            )
        return index


def id_candidates(headers: Mapping[str, str]) -> list[str]:
    """Name the columns of the stored levels that could hold the ids, from the header of each."""
    id_keys = set(map(name_key, _ID_HEADERS))
    others = (name for name in headers if name.startswith(OTHER))
    return ["player", *(name for name in others if name_key(headers[name]) in id_keys)]


def id_column(
    stored: Sequence[Batch],
    headers: Mapping[str, str],
    input_header: str,
    first_ids: Callable[[], pa.Array],
) -> str:
    """Choose the column of the stored levels that holds the input's ids.

    `first_ids` gives the players of the input's first rows. A column fits unless another has over
    twice as many of those. Where several fit and differ, the one with the most wins if it has the
    input's own header.
    """
    candidates = [name for name in id_candidates(headers) if name in stored[0].columns]
    if len(candidates) == 1:
        return candidates[0]
    index = IdIndex(plain_keys(first_ids())[0].unique().drop_null())
    matches = pd.DataFrame()
    for name in candidates:
        keys = (plain_keys(batch.columns[name])[0] for batch in stored)
        matches[name] = np.concatenate(list(map(index.positions, keys)))
    counts = (matches != UNKNOWN_PLAYER).sum()
    fitting = counts.index[2 * counts >= counts.max()]
    for name in fitting:
        is_certain = name_key(headers[name]) in (name_key(input_header), "player")
        is_certain &= counts[name] == counts.max()
        if is_certain or matches[fitting].eq(matches[name], axis=0).all(axis=None):
            return name
    raise ScorepipeError(
        f"In {stored[0].file}, the columns {listed(map(headers.__getitem__, fitting))} each have "
        f"the players' ids. Name the right one with {column_from('stored_player')}."
    )


def _joined(opening: pd.DataFrame, stored: pd.DataFrame, stored_index: IdIndex) -> pd.DataFrame:
    """Put the opening table's players first, with what --stored says of them, and then the rest."""
    positions = pd.Series(stored_index.positions(opening["player"]))
    # Two spellings that the opening table both lists stay two players. The exact one is stored.
    stored_names = stored["player"].array.take(positions.to_numpy(), allow_fill=True)
    is_exact = (opening["player"] == stored_names).fillna(False)
    has_rival = positions.duplicated(keep=False)
    positions = positions[(positions != UNKNOWN_PLAYER) & (is_exact | ~has_rival)]

    of_both = opening.loc[positions.index].assign(
        **stored.take(positions).set_axis(positions.index)
    )
    only_opening = opening.drop(positions.index).assign(in_stored=False)
    only_stored = stored.drop(positions)
    zeros = dict.fromkeys(opening.columns.difference(stored.columns), 0)
    only_stored = only_stored.assign(**zeros).astype(opening.dtypes.to_dict())
    of_opening = pd.concat([of_both, only_opening]).sort_index()
    return pd.concat([of_opening, only_stored], ignore_index=True)


def _parse_stored(
    settings: WordzSettings, id_name: str, has_exact_ids: bool, batch: Batch, checks: Checks
) -> pd.DataFrame:
    cells = batch.columns[id_name]
    players = text_or_empty(cells) if has_exact_ids else read_keys(cells, "player", checks)
    levels = stored_levels(batch.columns["level"], settings.for_batch(batch).number_format)
    stored = frame_of({"player": players, **levels}).assign(in_stored=True)
    if holds_text(cells) and not players.equals(spellings := text_or_empty(cells)):
        stored["spelling"] = pd.arrays.ArrowExtensionArray(spellings)
    return stored


def _parse_opening(settings: WordzSettings, batch: Batch, checks: Checks) -> pd.DataFrame:
    """Parse one batch of an opening file. Only `player` and `total_points` must be there."""
    columns, number_format = batch.columns, settings.for_batch(batch).number_format

    def read_choice(name: str, spellings: Mapping[str, int], allowed: str) -> Ints:
        written = columns.get(name, pa.nulls(len(batch), pa.string()))
        choices = read_choices(written, spellings)
        checks.refuse(choices == UNKNOWN, "", name, f'{name} "', written, f'" must be {allowed}')
        return choices

    def read_points(name: str) -> Numbers:
        written = columns.get(name, pa.nulls(len(batch), pa.int64()))
        return whole_numbers(written, name, checks, number_format, 0, LARGEST, optional=True)

    def as_written(text: pa.Array) -> pa.Array:
        """Take off the guard that our own CSV puts on a cell which could be run as a formula."""
        return unguarded(text_or_empty(text)) if batch.is_delimited else text

    players = as_written(read_keys(columns["player"], "player", checks))
    is_complete = read_choice("complete", _COMPLETE_CHOICES, "true or false") == TRUTH["true"]
    directions = read_choice("doubt", _DOUBT_CHOICES, listed((TOO_LOW, TOO_HIGH, EITHER)))
    totals = read_points("total_points")
    # A players file leaves a total empty only where it also says that it is incomplete.
    why_empty = "total_points is empty; it must be a whole number"
    checks.refuse(totals.missing & is_complete, "", "total_points", why_empty)
    lowest, highest, unclaimed_gains, unclaimed_losses = map(read_points, _RANGE_COLUMNS)

    # A file that gives no direction says only that a total is incomplete, so it may be too low.
    may_be_low = ~is_complete & (directions != _DOUBT_CHOICES[TOO_HIGH])
    # A total that is empty, and has no upper end, may have been past the limit.
    may_be_low |= totals.missing & highest.missing
    says_too_high = np.isin(directions, [_DOUBT_CHOICES[TOO_HIGH], _DOUBT_CHOICES[EITHER]])
    balances = totals.values - read_points("points_owed").values
    gains = highest.values - balances - unclaimed_gains.values
    losses = totals.values - lowest.values - unclaimed_losses.values

    levels = columns.get("stored_level", columns.get("level"))
    if levels is None:
        levels = to_arrow(level(np.where(checks.refused, 0, totals.values), settings.curve))
    opening = frame_of(
        {
            "player": players,
            "in_opening": ~totals.missing,
            "opening_total": balances,
            "may_gain": _margins(may_be_low, gains, highest.missing),
            # A range that ends at 0 does not say how far below 0 the sum may be.
            "may_lose": _margins(~is_complete & says_too_high, losses, lowest.values == 0),
            UNCLAIMED["may_gain"]: unclaimed_gains.values,
            UNCLAIMED["may_lose"]: unclaimed_losses.values,
            **stored_levels(levels, number_format),
        }
    )
    if "counted_through" not in columns:
        return opening
    cutoffs = as_written(columns["counted_through"])
    return opening.join(optional_orders(cutoffs, "counted_through", checks))


def _margins(is_in_doubt: Mask, distances: Ints, has_no_end: Mask) -> Ints:
    """Turn the distance to one end of a range, less its UNCLAIMED part, into a player's margin.

    A doubt whose end is missing, or leaves it no room, is OPEN.
    """
    margins = np.where(has_no_end | (distances <= 0), OPEN, distances)
    return np.where(is_in_doubt, margins, 0)
