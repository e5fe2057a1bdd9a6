"""The user's choices for a Wordz job."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Values
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.text import UNKNOWN, read_choices
from pipeline.engine.job import Settings
from pipeline.engine.side_files import SideFiles, SideTable, needing
from pipeline.errors import ScorepipeError
from pipeline.games.tiles.loading import Tiles, load_tile_set
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.games.wordz.rules import Curve
from pipeline.tables.batch import Batch

_SPELLINGS = {
    **dict.fromkeys(["fr", "fra", "fre", "french", "français", "francais"], 0),
    **dict.fromkeys(["الفرنسية", "فرنسية", "فرنسي"], 0),
    **dict.fromkeys(["en", "eng", "english", "anglais"], 1),
    **dict.fromkeys(["الإنجليزية", "إنجليزية", "إنجليزي", "الإنكليزية"], 1),
    **dict.fromkeys(["الانجليزية", "انجليزية", "انجليزي", "الانكليزية"], 1),
}
_HIGHEST_LEVEL = 10**9
_REGION = r"[-_]([a-z]{2}|\d{3})$"


@dataclass(frozen=True)
class WordzSettings(Settings):
    tile_set: TileSet | None = None
    # For the rows that name none.
    language: str | None = None
    curve: Curve | None = None

    def stand_ins(self) -> Mapping[str, str]:
        if self.language or self.tile_set:
            return {"language": self.language or ""}
        return {}


def load_settings(
    common: Settings,
    files: SideFiles,
    *,
    tile_set: Tiles = None,
    language: str | None = None,
    curve: SideTable | None = None,
) -> WordzSettings:
    """Check the user's choices of rules, and read the files that they name."""
    if language and read_languages(pa.array([language]))[0] == UNKNOWN:
        raise ScorepipeError(f'The language "{language}" is unknown; it must be fr or en.')
    return WordzSettings(
        trim=common.trim,
        number_format=common.number_format,
        tile_set=load_tile_set(tile_set, files),
        language=language,
        curve=None if curve is None else _load_curve(curve, common, files),
    )


def _load_curve(source: SideTable, common: Settings, files: SideFiles) -> Curve:
    """Below the table's first total, a player is at level 0."""

    def parse(batch: Batch, checks: Checks) -> pd.DataFrame:
        number_format = common.for_batch(batch).number_format
        numbers = {
            name: whole_numbers(batch.columns[name], name, checks, number_format, 0, highest).values
            for name, highest in (("level", _HIGHEST_LEVEL), ("total_points", LARGEST))
        }
        return frame_of(numbers)

    wanted = needing(("level", "total_points"), what="A curve needs")
    steps = files.table(source, "curve", wanted, parse).sort_values(["level", "total_points"])
    name = "curve" if isinstance(source, pd.DataFrame) else source
    if steps.empty:
        raise ScorepipeError(f"{name} has no levels. Give each one its total_points.")
    rows = list(zip(steps["level"].tolist(), steps["total_points"].tolist(), strict=True))
    if rows[0][1] > 0:
        rows.insert(0, (0, 0))
    for (lower, start), (higher, total) in pairwise(rows):
        if higher == lower or total <= start:
            raise ScorepipeError(
                f"{name} does not rise: level {lower:,} starts at {start:,}, "
                f"and level {higher:,} at {total:,}."
            )
    levels, totals = zip(*rows, strict=True)
    return Curve(levels, totals)


def read_languages(column: Values, default: int = UNKNOWN) -> Ints:
    """Each row's place in LANGUAGES, with `default` for an empty cell."""
    return read_choices(column, {**_SPELLINGS, "": default}, drop=_REGION)
