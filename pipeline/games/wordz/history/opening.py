"""Opening totals: what each player had before the first row of a run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pipeline.batch import Batch
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import read_keys
from pipeline.columns.names import ColumnSpec
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.orders import checked_orders
from pipeline.columns.text import TRUTH, UNKNOWN, read_choices, text_or_empty
from pipeline.engine.side_files import SideFiles, SideTable, needing
from pipeline.errors import ScorepipeError
from pipeline.games.wordz.history.ordering import stored_levels
from pipeline.games.wordz.levels import RECORDED_LEVEL
from pipeline.games.wordz.rules import level
from pipeline.games.wordz.settings import WordzSettings
from pipeline.tables.writing.text import unguarded

# The columns that only an opening file has, and that --column may name all the same.
OPENING_ONLY = ("total_points", "complete", "level", "counted_through")


def _wanted(headers: Mapping[str, str], settings: WordzSettings) -> ColumnSpec:
    """A header from --column serves only where the file lacks the usual one."""
    optional = ("complete", "counted_through", *(["level"] if settings.tracks_changes else []))
    wanted = needing(("player", "total_points"), optional, what="Opening totals need")
    headers = {"level": headers.get("recorded_level", ""), **headers}
    return replace(
        wanted,
        aliases={name: (header,) for name, header in headers.items() if header},
        fallbacks={"level": (RECORDED_LEVEL.name, *RECORDED_LEVEL.aliases)},
    )


def load_opening(
    source: SideTable | None,
    settings: WordzSettings,
    files: SideFiles,
    headers: Mapping[str, str],
) -> pd.DataFrame | None:
    """Each `player`'s `opening_total`, and whether it is `complete`.

    Where the run needs them, also the `stored_level`, and the order through which each is counted.
    """
    if source is None:
        return None
    wanted = _wanted(headers, settings)
    parse = partial(_parse, settings, files.notices)
    opening = files.table(source, "opening", wanted, parse)
    if not opening["player"].is_unique:
        twice = opening.loc[opening["player"].duplicated(), "player"].iloc[0]
        name = "opening" if isinstance(source, pd.DataFrame) else source
        raise ScorepipeError(
            f'{name} lists the player "{twice}" twice; each needs one opening total.'
        )
    return opening if len(opening) else None


def _parse(
    settings: WordzSettings, notices: list[str], batch: Batch, checks: Checks
) -> pd.DataFrame:
    columns, number_format = batch.columns, settings.for_batch(batch).number_format
    players = read_keys(columns["player"], "player", checks)
    if batch.is_delimited:
        players = unguarded(players)
    complete = np.ones(len(batch), bool)
    if "complete" in columns:
        answers = read_choices(columns["complete"], {**TRUTH, "": 1})
        why = ('complete "', columns["complete"], '" must be true or false')
        checks.refuse(answers == UNKNOWN, "", "complete", *why)
        complete = answers == 1
    totals = whole_numbers(
        columns["total_points"], "total_points", checks, number_format, 0, LARGEST, optional=True
    )
    # A players file leaves a total empty only where it also says that it is incomplete.
    why_empty = "total_points is empty; it must be a whole number"
    checks.refuse(totals.missing & complete, "", "total_points", why_empty)
    opening = frame_of({"player": players, "opening_total": totals.values, "complete": complete})

    if settings.tracks_changes:
        levels = columns.get("level", level(totals.values * ~checks.refused))
        opening = opening.assign(**stored_levels(levels, number_format))
    if (through := columns.get("counted_through")) is None:
        return opening
    if settings.order_by is None:
        notices.append(
            f"{batch.file} has counted_through, "
            "but without --order-by every row is counted, even a second time."
        )
        return opening
    through = unguarded(text_or_empty(through)) if batch.is_delimited else through
    return opening.join(checked_orders(through, "counted_through", checks, optional=True))


def input_headers(
    headers: Mapping[str, str], settings: WordzSettings, *, has_opening: bool
) -> dict[str, str]:
    """The headers that are meant for the run's own input."""
    others = OPENING_ONLY if has_opening else ()
    own = {name: header for name, header in headers.items() if name not in others}
    return own | settings.history_headers
