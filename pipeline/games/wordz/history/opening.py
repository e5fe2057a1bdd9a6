"""Reads the side files that say what is known of the players before a run's first row.

They become the tables of a `Prior`, which the engine partitions by player along with the input.

stored   From --stored: `player`, and today's level as `stored_level` and `has_stored`.
opening  From --opening: `player`, `opening_total`, `opening_may_gain`, `opening_may_lose`,
         `is_listed`, `stored_level` and `has_stored`. ORDER, CUTOFF and UNCLAIMED are optional.

`ordering.py` says what these columns mean. An opening file is often an earlier run's players file,
so the doubts that it records are read back as margins (see `ranges.py`).
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Batch
from pipeline.columns.arrays import Ints, Mask, Values
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.hashes import possible_repeats
from pipeline.columns.keys import checked_keys, read_keys
from pipeline.columns.names import ColumnSpec
from pipeline.columns.numbers import LARGEST, Numbers, whole_numbers
from pipeline.columns.orders import checked_orders
from pipeline.columns.text import TRUTH, UNKNOWN, read_choices, text_or_empty
from pipeline.engine.grouped import Prior
from pipeline.engine.job import PLAYER
from pipeline.engine.side_files import SideFiles, SideTable, needing
from pipeline.errors import ScorepipeError
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.history.ordering import CUTOFF_OF_ORDER
from pipeline.games.wordz.history.ranges import EITHER, OPEN, TOO_HIGH, TOO_LOW, UNCLAIMED
from pipeline.games.wordz.history.rows import stored_levels
from pipeline.games.wordz.levels import RECORDED_LEVEL
from pipeline.games.wordz.rules import level
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.tally import Counts
from pipeline.tables.writing.text import unguarded
from pipeline.wording import listed

# The columns that only these side files have, and that --column may name all the same.
_SIDE_ONLY = ("total_points", "complete", "level", "counted_through")
_MARGIN_COLUMNS = ("lowest_total", "highest_total", *UNCLAIMED.values())
_OPENING = needing(
    ("player", "total_points"),
    ("complete", "doubt", "counted_through", "level", "stored_level", *_MARGIN_COLUMNS),
    what="Opening totals need",
)
_REPLACED = ColumnSpec(
    ("player",), (), hints={"player": "A list of players to replace needs the header player."}
)
_STORED = needing(("player", "level"), what="Stored levels need")
# The spellings of an opening file's columns, each with a number for `read_choices`.
_COMPLETE_CHOICES = {**TRUTH, "": TRUTH["true"]}
_DOUBT_CHOICES = {"": 0, TOO_LOW: 1, TOO_HIGH: 2, EITHER: 3}


def load_prior(
    opening: SideTable | None,
    stored: SideTable | None,
    settings: WordzSettings,
    files: SideFiles,
    headers: Mapping[str, str],
) -> Prior:
    """Read the tables `opening` and `stored`. One that is not given, or is empty, is left out."""
    sources = {
        "opening": (opening, _OPENING, partial(_parse_opening, settings, files.notices)),
        "stored": (stored, _STORED, partial(_parse_stored, settings)),
    }
    tables = {}
    for name, (source, wanted, parse) in sources.items():
        if source is None:
            continue
        table = files.table(source, name, _with_headers(wanted, headers), parse)
        _refuse_repeats(table["player"], name if isinstance(source, pd.DataFrame) else source)
        if len(table):
            tables[name] = table

    unclaimed = {}
    if "opening" in tables:
        columns = tables["opening"].filter(UNCLAIMED.values())
        unclaimed = {name: int(column.max()) for name, column in columns.items()}
    if any(unclaimed.values()):
        files.notices.append(
            "The opening totals have a doubt about every player, from rows with no player or an "
            "empty export. It can hold changes back until all the sessions are counted again."
        )
    return Prior(tables, unclaimed | known_totals(tables))


def load_replaced(source: SideTable, files: SideFiles, headers: Mapping[str, str]) -> pd.Series:
    """Read the players that a ledger is to replace. "" stands for the rows that name none."""

    def parse(batch: Batch, checks: Checks) -> pd.DataFrame:
        # Read as the sessions' names are. Taking off a formula guard could erase another player.
        players = checked_keys(batch.columns["player"], "player", checks)
        return frame_of({"player": text_or_empty(players)})

    return files.table(source, "replace", _with_headers(_REPLACED, headers), parse)["player"]


def _with_headers(wanted: ColumnSpec, headers: Mapping[str, str]) -> ColumnSpec:
    """Let a side file use the headers from --column, but only where it lacks the usual ones."""
    headers = {"level": headers.get("recorded_level", ""), **headers}
    return replace(
        wanted,
        aliases={name: (header,) for name, header in headers.items() if header},
        fallbacks={
            "level": (RECORDED_LEVEL.name, *RECORDED_LEVEL.aliases),
            "player": (*PLAYER.aliases, "id"),
        },
        vague=() if "player" in headers else ("id",),
    )


def known_totals(tables: Mapping[str, pd.DataFrame]) -> Counts:
    """Give `has_totals` as 1 if any `opening_total` is above 0, and as 0 if not.

    A run that has totals from before takes an empty input for a quiet day, and not for a fault.
    """
    has_totals = "opening" in tables and tables["opening"]["opening_total"].any()
    return {"has_totals": int(has_totals)}


def _refuse_repeats(players: pd.Series, source: object) -> None:
    candidates = players[possible_repeats(pa.array(players))]
    twice = candidates[candidates.duplicated()]
    if len(twice):
        raise ScorepipeError(
            f'{source} lists the player "{twice.iloc[0]}" twice; each needs one row.'
        )


def _without_guards(batch: Batch, column: Values) -> Values:
    """Take off the guard that our own CSV puts on a cell which could be run as a formula."""
    return unguarded(text_or_empty(column)) if batch.is_delimited else column


def _parse_stored(settings: WordzSettings, batch: Batch, checks: Checks) -> pd.DataFrame:
    players = read_keys(batch.columns["player"], "player", checks)
    levels = stored_levels(batch.columns["level"], settings.for_batch(batch).number_format)
    return frame_of({"player": _without_guards(batch, players), **levels})


def _parse_opening(
    settings: WordzSettings, notices: list[str], batch: Batch, checks: Checks
) -> pd.DataFrame:
    """Parse one batch of an opening file. Only `player` and `total_points` must be there."""
    columns, number_format = batch.columns, settings.for_batch(batch).number_format

    def read_choice(name: str, spellings: Mapping[str, int], allowed: str) -> Ints:
        written = columns.get(name, pa.nulls(len(batch), pa.string()))
        choices = read_choices(written, spellings)
        checks.refuse(choices == UNKNOWN, "", name, f'{name} "', written, f'" must be {allowed}')
        return choices

    def read_points(name: str) -> Numbers:
        return whole_numbers(columns[name], name, checks, number_format, 0, LARGEST, optional=True)

    players = _without_guards(batch, read_keys(columns["player"], "player", checks))
    is_complete = read_choice("complete", _COMPLETE_CHOICES, "true or false") == TRUTH["true"]
    directions = read_choice("doubt", _DOUBT_CHOICES, listed((TOO_LOW, TOO_HIGH, EITHER)))
    totals = read_points("total_points")
    # A players file leaves a total empty only where it also says that it is incomplete.
    why_empty = "total_points is empty; it must be a whole number"
    checks.refuse(totals.missing & is_complete, "", "total_points", why_empty)
    unclaimed = {name: read_points(name).values for name in UNCLAIMED.values() if name in columns}
    highest = read_points("highest_total") if "highest_total" in columns else None
    lowest = read_points("lowest_total") if "lowest_total" in columns else None
    may_gain = _opening_gains(totals, highest, is_complete, directions, unclaimed)
    may_lose = _opening_losses(totals, lowest, is_complete, directions, unclaimed)

    levels = columns.get("stored_level", columns.get("level"))
    if levels is None:
        levels = level(np.where(checks.refused, 0, totals.values), settings.curve)
    opening = frame_of(
        {
            "player": players,
            "opening_total": totals.values,
            "opening_may_gain": may_gain,
            "opening_may_lose": may_lose,
            "is_listed": ~totals.missing,
            **stored_levels(levels, number_format),
            **unclaimed,
        }
    )
    if "counted_through" not in columns:
        return opening
    if settings.order_by is None:
        notices.append(
            f"{batch.file} has counted_through, "
            f"but without {options.ORDER_BY} every row is counted, even a second time."
        )
        return opening
    through = _without_guards(batch, columns["counted_through"])
    orders = checked_orders(through, "counted_through", checks, optional=True)
    # ORDER moves on with the player's new rows, and CUTOFF stays as it is.
    return opening.join(orders).join(orders.rename(columns=CUTOFF_OF_ORDER))


def _opening_gains(
    totals: Numbers,
    highest: Numbers | None,
    is_complete: Mask,
    directions: Ints,
    unclaimed: Mapping[str, Ints],
) -> Ints:
    """Work out how much higher each opening total may be, from the upper end of its range."""
    # A file that gives no direction says only that a total is incomplete, so it may be too low.
    is_in_doubt = ~is_complete & (directions != _DOUBT_CHOICES[TOO_HIGH])
    # A total that is empty, and has no upper end, may have been past the limit.
    if highest is None:
        return np.where(is_in_doubt | totals.missing, OPEN, 0)
    is_in_doubt |= totals.missing & highest.missing
    gains = highest.values - totals.values - unclaimed.get(UNCLAIMED["may_gain"], 0)
    return _own_margin(is_in_doubt, gains, highest.missing)


def _opening_losses(
    totals: Numbers,
    lowest: Numbers | None,
    is_complete: Mask,
    directions: Ints,
    unclaimed: Mapping[str, Ints],
) -> Ints:
    """Work out how much lower each opening total may be, from the lower end of its range."""
    says_too_high = np.isin(directions, [_DOUBT_CHOICES[TOO_HIGH], _DOUBT_CHOICES[EITHER]])
    is_in_doubt = ~is_complete & says_too_high
    if lowest is None:
        return np.where(is_in_doubt, OPEN, 0)
    losses = totals.values - lowest.values - unclaimed.get(UNCLAIMED["may_lose"], 0)
    return _own_margin(is_in_doubt, losses, lowest.missing)


def _own_margin(is_in_doubt: Mask, distances: Ints, has_no_end: Mask) -> Ints:
    """Turn the distance to one end of a range, less its UNCLAIMED part, into a player's margin.

    A doubt whose end is missing, or leaves it no room, is OPEN.
    """
    margins = np.where(has_no_end | (distances <= 0), OPEN, distances)
    return np.where(is_in_doubt, margins, 0)


def input_headers(
    headers: Mapping[str, str], settings: WordzSettings, *, has_side_file: bool
) -> dict[str, str]:
    """Select the headers from --column that are meant for the input, and not for a side file."""
    side_only = set(_SIDE_ONLY) if has_side_file else set()
    if not settings.accumulate:
        side_only.discard("total_points")
    own = {name: header for name, header in headers.items() if name not in side_only}
    return own | settings.history_headers
