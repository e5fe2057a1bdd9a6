"""Reads the list of entrants, which decides who exists and how each name is spelt."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of, to_records
from pipeline.columns.keys import counting_keys
from pipeline.columns.notation import cells_in_ascii
from pipeline.columns.numbers import NumberFormat, whole_numbers
from pipeline.columns.text import matches
from pipeline.engine.setup import Setup
from pipeline.engine.side_files import SideTable
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.tables.batch import Batch
from pipeline.tournament.headers import ENTRANTS
from pipeline.tournament.names import BYE_FORMS

_MOST_ENTRANTS = 20_000
_HIGHEST_NUMBER = 9_999
# Letters whose stroke is an accent to people, though not to Unicode.
_STROKES = str.maketrans("øłđħıØŁĐĦ’", "oldhiOLDH'") | {ord("ß"): "ss"}
# Rows that are no people: a heading within the list, its header again, or its total.
_NO_ENTRANT = r"(?i)^((division|section)\b.*|(player )?name|player|total)$"


class Entrant(NamedTuple):
    """One row of the list. A number that it does not give is None."""

    player: str
    rating: int | None
    division: str
    player_class: str
    first_round: int | None
    last_round: int | None


def without_accents(text: str) -> str:
    """The text in plain letters, as far as they are Latin ones."""
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).translate(_STROKES)


def spelling_key(name: str) -> str:
    """What is left of a name without case, spacing and accents.

    >>> spelling_key("Søren  D’ÁVILA") == spelling_key("soren d'avila")
    True
    """
    return "".join(without_accents(name).casefold().split())


def respelling(entrants: Sequence[Entrant]) -> Callable[[str], str]:
    """The function that gives a name as the list spells it. Any other name stays as it is."""
    keys = {entrant.player: spelling_key(entrant.player) for entrant in entrants}
    sharing = Counter(keys.values())
    return partial(_respelt, {key: name for name, key in keys.items() if sharing[key] == 1})


def _respelt(names_by_key: dict[str, str], name: str) -> str:
    return names_by_key.get(spelling_key(name), name)


def _numbers(batch: Batch, name: str, checks: Checks, form: NumberFormat) -> pd.Series:
    """A column of whole numbers. A cell of 0 or without digits, such as `unrated`, has none."""
    cells = cells_in_ascii(counting_keys(batch.columns.get(name, pa.nulls(len(batch)))))
    cells = pc.if_else(pc.match_substring_regex(cells, r"\d"), cells, "")
    # A rating that is provisional has a mark or a word after it.
    cells = pc.replace_substring_regex(cells, r"(?i) ?([*?p]|\(\D*\)|prov\w*\.?)$", "")
    cells = pc.replace_substring_regex(cells, r"(?i)^(round|rd|r) ?", "")
    numbers = whole_numbers(cells, name, checks, form, 0, _HIGHEST_NUMBER, optional=True)
    return pd.Series(numbers.nullable()).replace(0, pd.NA)


def _parse(setup: Setup, batch: Batch, checks: Checks) -> pd.DataFrame:
    """Check the list, and give a column for each field of `Entrant`, and each row's `line`."""
    form = setup.settings.for_batch(batch).number_format
    texts = {"player": "name", "division": "division", "player_class": "class"}
    nothing = pa.nulls(len(batch))
    rows = frame_of(
        {key: counting_keys(batch.columns.get(own, nothing)) for key, own in texts.items()}
    )
    for name in ("rating", "first_round", "last_round"):
        rows[name] = _numbers(batch, name, checks, form)
    is_nameless = (rows["player"] == "") & rows["rating"].notna()
    checks.refuse(is_nameless.to_numpy(bool), "", "name", "name is empty")
    is_reversed = (rows["first_round"] > rows["last_round"]).to_numpy(bool, na_value=False)
    checks.refuse(is_reversed, "", "last_round", "last_round is before first_round")
    rows = rows.join(frame_of(batch.files_and_lines(np.arange(len(batch)))))
    if "sheet" in batch.columns and "division" not in batch.columns:
        rows["division"] = as_column(batch.columns["sheet"])
    is_no_person = matches(to_arrow(rows["player"]), f"^$|{_NO_ENTRANT}|{BYE_FORMS}")
    return rows[~is_no_person]


def read_entrants(setup: Setup, table: SideTable) -> tuple[Entrant, ...]:
    """Read the list, from a path or a DataFrame. A workbook may have a tab for each division."""
    rows = setup.files.table(table, "entrants", ENTRANTS, partial(_parse, setup), every_sheet=True)
    if not 0 < len(rows) <= _MOST_ENTRANTS:
        raise ScorepipeError(
            f"{options.ENTRANTS} has {len(rows):,} names, and takes 1 to {_MOST_ENTRANTS:,}."
        )
    rows = rows.drop_duplicates(list(Entrant._fields))
    for row in to_records(rows[rows.duplicated("player")]):
        raise ScorepipeError(
            f'{row["file"]}, line {row["line"]}: "{row["player"]}" is on the list twice. If they '
            "are two people, give each a name of their own."
        )
    return tuple(Entrant(**row) for row in to_records(rows[list(Entrant._fields)]))
