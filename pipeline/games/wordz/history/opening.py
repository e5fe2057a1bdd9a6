"""What a run knows of players before its first row: opening totals, and today's stored levels."""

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
from pipeline.games.wordz.history.ordering import CUTOFF
from pipeline.games.wordz.history.ranges import DIRECTIONS, OPEN, UNCLAIMED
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


def load_prior(
    opening: SideTable | None,
    stored: SideTable | None,
    settings: WordzSettings,
    files: SideFiles,
    headers: Mapping[str, str],
) -> Prior:
    """The tables `opening` and `stored`, as far as they are given."""
    sources = {
        "opening": (opening, _OPENING, partial(_parse_opening, settings, files.notices)),
        "stored": (stored, _STORED, partial(_parse_stored, settings)),
    }
    tables = {}
    for name, (source, wanted, parse) in sources.items():
        if source is not None:
            tables[name] = files.table(source, name, _with_headers(wanted, headers), parse)
            _refuse_repeats(
                tables[name]["player"], name if isinstance(source, pd.DataFrame) else source
            )
    tables = {name: table for name, table in tables.items() if len(table)}
    shared = {}
    if "opening" in tables:
        unclaimed = tables["opening"].filter(UNCLAIMED.values())
        shared = {name: int(column.max()) for name, column in unclaimed.items()}
    if any(shared.values()):
        files.notices.append(
            "The opening totals have a doubt about every player, from rows with no player or an "
            "empty export. It can hold changes back until all the sessions are counted again."
        )
    return Prior(tables, shared | known_totals(tables))


def load_replaced(source: SideTable, files: SideFiles, headers: Mapping[str, str]) -> pd.Series:
    """The players that a ledger is to replace. An empty one stands for the rows that name none."""

    def parse(batch: Batch, checks: Checks) -> pd.DataFrame:
        # Read as the sessions' names are. Taking off a formula guard could erase another player.
        players = checked_keys(batch.columns["player"], "player", checks)
        return frame_of({"player": text_or_empty(players)})

    return files.table(source, "replace", _with_headers(_REPLACED, headers), parse)["player"]


def _with_headers(wanted: ColumnSpec, headers: Mapping[str, str]) -> ColumnSpec:
    """A header from --column serves only where a side file lacks the usual one."""
    headers = {"level": headers.get("recorded_level", ""), **headers}
    return replace(
        wanted,
        aliases={name: (header,) for name, header in headers.items() if header},
        fallbacks={
            "level": (RECORDED_LEVEL.name, *RECORDED_LEVEL.aliases),
            "player": (*PLAYER.aliases, "id"),
        },
    )


def known_totals(tables: Mapping[str, pd.DataFrame]) -> Counts:
    """Whether the run `has_totals` from before its input, so that an empty one is no fault."""
    return {"has_totals": int("opening" in tables and tables["opening"]["opening_total"].any())}


def _refuse_repeats(players: pd.Series, source: object) -> None:
    alike = players[possible_repeats(pa.array(players))]
    if len(twice := alike[alike.duplicated()]):
        raise ScorepipeError(
            f'{source} lists the player "{twice.iloc[0]}" twice; each needs one row.'
        )


def _text(batch: Batch, column: Values) -> Values:
    """Our own CSV may have guarded a cell against being run as a formula."""
    return unguarded(text_or_empty(column)) if batch.is_delimited else column


def _parse_stored(settings: WordzSettings, batch: Batch, checks: Checks) -> pd.DataFrame:
    players = read_keys(batch.columns["player"], "player", checks)
    levels = stored_levels(batch.columns["level"], settings.for_batch(batch).number_format)
    return frame_of({"player": _text(batch, players), **levels})


def _parse_opening(
    settings: WordzSettings, notices: list[str], batch: Batch, checks: Checks
) -> pd.DataFrame:
    columns, number_format = batch.columns, settings.for_batch(batch).number_format

    def choice(name: str, spellings: Mapping[str, int], allowed: str) -> Ints:
        written = columns.get(name, pa.nulls(len(batch), pa.string()))
        choices = read_choices(written, spellings)
        checks.refuse(choices == UNKNOWN, "", name, f'{name} "', written, f'" must be {allowed}')
        return choices

    def points(name: str) -> Numbers:
        return whole_numbers(columns[name], name, checks, number_format, 0, LARGEST, optional=True)

    players = _text(batch, read_keys(columns["player"], "player", checks))
    complete = choice("complete", {**TRUTH, "": 1}, "true or false") == 1
    spellings = {name: place for place, name in enumerate(("", *DIRECTIONS))}
    sides = choice("doubt", spellings, listed(DIRECTIONS))
    totals = points("total_points")
    # A players file leaves a total empty only where it also says that it is incomplete.
    why_empty = "total_points is empty; it must be a whole number"
    checks.refuse(totals.missing & complete, "", "total_points", why_empty)
    unclaimed = {name: points(name).values for name in UNCLAIMED.values() if name in columns}

    def margin(name: str, end: str, is_in_doubt: Mask) -> Ints:
        """From the total to that end of its range, without the part that every player has."""
        reach = np.zeros(len(batch), np.int64)
        if end in columns:
            ends = points(end)
            reach = (
                ends.values - totals.values if name == "may_gain" else totals.values - ends.values
            )
            reach = np.where(ends.missing, 0, reach - unclaimed.get(UNCLAIMED[name], 0))
        # Earlier releases gave only a direction, which is an open end.
        return np.where(is_in_doubt, np.where(reach > 0, reach, OPEN), 0)

    # Files from before doubts had a direction say only that a total is incomplete.
    too_low = ~complete & (sides != spellings["too_high"])
    # A total that is empty, and has no upper end, may have been past the limit.
    has_no_end = points("highest_total").missing if "highest_total" in columns else True
    too_low |= totals.missing & has_no_end
    too_high = ~complete & np.isin(sides, [spellings["too_high"], spellings["either"]])
    levels = columns.get("stored_level", columns.get("level"))
    if levels is None:
        levels = level(totals.values * ~checks.refused, settings.curve)
    opening = frame_of(
        {
            "player": players,
            "opening_total": totals.values,
            "opening_may_gain": margin("may_gain", "highest_total", too_low),
            "opening_may_lose": margin("may_lose", "lowest_total", too_high),
            "is_listed": ~totals.missing,
            **stored_levels(levels, number_format),
            **unclaimed,
        }
    )
    if (through := columns.get("counted_through")) is None:
        return opening
    if settings.order_by is None:
        notices.append(
            f"{batch.file} has counted_through, "
            f"but without {options.ORDER_BY} every row is counted, even a second time."
        )
        return opening
    orders = checked_orders(_text(batch, through), "counted_through", checks, optional=True)
    return opening.join(orders).join(orders.set_axis(CUTOFF, axis=1))


def input_headers(
    headers: Mapping[str, str], settings: WordzSettings, *, has_side_file: bool
) -> dict[str, str]:
    """The headers that are meant for the run's own input."""
    others = set(_SIDE_ONLY) if has_side_file else set()
    if not settings.accumulate:
        others.discard("total_points")
    own = {name: header for name, header in headers.items() if name not in others}
    return own | settings.history_headers
