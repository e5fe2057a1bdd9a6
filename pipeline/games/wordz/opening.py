"""Opening totals: what each player had before the first row of a run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pipeline.batch import Batch
from pipeline.columns.checks import Checks
from pipeline.columns.choices import TRUTH, UNKNOWN, read_choices
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import read_keys
from pipeline.columns.names import Wanted
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.orders import checked_orders
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import Options
from pipeline.engine.side_files import SideFiles, SideTable, needing
from pipeline.errors import ScorepipeError
from pipeline.games.wordz.history.ledger import stored_levels
from pipeline.games.wordz.history.options import History
from pipeline.games.wordz.level_formula import levels_of
from pipeline.games.wordz.levels import RECORDED_LEVEL
from pipeline.tables.writing.delimited import unguarded

# The columns that only an opening file has, and that --column may name all the same.
OPENING_ONLY = ("total_points", "complete", "level", "counted_through")


def _wanted(headers: Mapping[str, str], history: History | None) -> Wanted:
    """A header from --column serves only where the file lacks the usual one."""
    optional = ("complete", "counted_through", *(["level"] if history else []))
    wanted = needing(("player", "total_points"), optional, what="Opening totals need")
    headers = {"level": headers.get("recorded_level", ""), **headers}
    return replace(
        wanted,
        aliases={name: (header,) for name, header in headers.items() if header},
        fallbacks={"level": (RECORDED_LEVEL.name, *RECORDED_LEVEL.aliases)},
    )


def load_opening(
    source: SideTable | None,
    options: Options,
    files: SideFiles,
    headers: Mapping[str, str] | None = None,
    history: History | None = None,
) -> pd.DataFrame | None:
    """Each `player`'s `points` so far, and whether a row of theirs was `refused`.

    With a history, also their `stored_level`, and the order through which they are counted.
    """
    if source is None:
        return None
    wanted = _wanted(headers or {}, history)
    parse = partial(_parse, options, history, files.notices)
    opening = files.table(source, "opening", wanted, parse)
    if not opening["player"].is_unique:
        twice = opening.loc[opening["player"].duplicated(), "player"].iloc[0]
        name = "opening" if isinstance(source, pd.DataFrame) else source
        raise ScorepipeError(
            f'{name} lists the player "{twice}" twice; each needs one opening total.'
        )
    return opening if len(opening) else None


def _parse(
    options: Options, history: History | None, notices: list[str], batch: Batch, checks: Checks
) -> pd.DataFrame:
    columns, marks = batch.columns, options.for_batch(batch).marks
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
        columns["total_points"], "total_points", checks, marks, 0, LARGEST, optional=True
    )
    # A players file leaves a total empty only where it also says that it is incomplete.
    why_empty = "total_points is empty; it must be a whole number"
    checks.refuse(totals.missing & complete, "", "total_points", why_empty)
    opening = frame_of({"player": players, "points": totals.values, "refused": ~complete})

    if history and "level" in columns:
        opening["stored_level"] = stored_levels(columns["level"], marks)
    elif history:
        opening["stored_level"] = levels_of(totals.values * ~checks.refused)["level"]
    if (through := columns.get("counted_through")) is None:
        return opening
    if not history or history.order_by is None:
        notices.append(
            f"{batch.file} has counted_through, "
            "but without --order-by every row is counted, even a second time."
        )
        return opening
    through = unguarded(text_or_empty(through)) if batch.is_delimited else through
    return opening.join(checked_orders(through, "counted_through", checks, optional=True))


def input_headers(
    headers: Mapping[str, str], history: History | None, *, has_opening: bool
) -> dict[str, str]:
    """The headers that are meant for the run's own input."""
    own = {
        name: header
        for name, header in headers.items()
        if not (has_opening and name in OPENING_ONLY)
    }
    if history and "" in history.headers.values():
        raise ScorepipeError("--order-by and --session each need the name of a column.")
    return own | (history.headers if history else {})
