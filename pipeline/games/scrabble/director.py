"""What a director adds to the games themselves: byes, rulings, names and a spread cap."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Batch
from pipeline.columns.arrays import null_unless
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, to_records
from pipeline.columns.keys import counting_keys, read_keys
from pipeline.columns.names import ColumnSpec
from pipeline.columns.numbers import whole_numbers
from pipeline.columns.text import UNKNOWN, as_text, join_texts, read_choices, text_or_empty
from pipeline.engine.job import Settings
from pipeline.engine.side_files import SideFiles, SideTable, needing
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.rules import LARGEST_SCORE, RESULTS

BYE = "Bye"

_BYES = needing(("player", "result", "spread"), ("division",), what="Byes need")
_RULINGS = needing(("game", "winner"), ("spread",), what="Rulings need")
_NAMES = needing(("name", "player"), what="Names need")


class Bye(NamedTuple):
    """A result that comes from no game. `result` is its place in RESULTS."""

    player: str
    result: int
    spread: int
    division: str = ""


class Ruling(NamedTuple):
    """A director's decision of one game. `winner` is a player, or `tie`."""

    game: str
    winner: str
    spread: int | None
    # The file and line, for messages.
    source: str


@dataclass(frozen=True)
class Tournament:
    byes: tuple[Bye, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    spread_cap: int | None = None
    # The player for whom each other spelling stands.
    names: Mapping[str, str] = field(default_factory=dict)
    # Turns a name in a side file into the spelling that the games use.
    respell: Callable[[str], str] = str

    def named(self, spellings: pa.Array) -> pa.Array:
        """The player for each of the games' spellings."""
        if not self.names:
            return spellings
        known = {self.respell(player): player for player in self.names.values()}
        known |= {self.respell(name): player for name, player in self.names.items()}
        places = pc.index_in(spellings, pa.array(known.keys(), pa.string()))
        return pc.coalesce(pa.array(known.values(), pa.string()).take(places), spellings)

    def player(self, name: str) -> str:
        """The player whom a side file means by this name."""
        return self.named(pa.array([self.respell(name)]))[0].as_py()


def load_tournament(
    common: Settings,
    files: SideFiles,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: SideTable | None = None,
    spread_cap: int | None = None,
) -> Tournament:
    """A tournament from side tables, each a path or a DataFrame."""
    if spread_cap is not None and not 0 <= spread_cap <= LARGEST_SCORE:
        raise ScorepipeError(f"The spread cap must be from 0 to {LARGEST_SCORE:,}.")

    def rows(
        table: SideTable | None, name: str, wanted: ColumnSpec, parse: Callable[..., pd.DataFrame]
    ) -> list[Any]:
        if table is None:
            return []
        return to_records(files.table(table, name, wanted, partial(parse, common)))

    return Tournament(
        byes=tuple(Bye(**row) for row in rows(byes, "byes", _BYES, _parse_byes)),
        rulings=tuple(Ruling(**row) for row in rows(rulings, "rulings", _RULINGS, _parse_rulings)),
        spread_cap=spread_cap,
        names=_players_by_name(rows(names, "names", _NAMES, _parse_names)),
    )


def _sources(batch: Batch) -> pa.Array:
    places = batch.places(np.arange(len(batch)))
    return join_texts(places["file"], ", line ", as_text(places["line"]))


def _parse_byes(settings: Settings, batch: Batch, checks: Checks) -> pd.DataFrame:
    columns, number_format = batch.columns, settings.for_batch(batch).number_format
    players = read_keys(columns["player"], "player", checks)
    results = read_choices(columns["result"], {result: n for n, result in enumerate(RESULTS)})
    why = ('result "', columns["result"], '" must be win, loss or tie')
    checks.refuse(results == UNKNOWN, "", "result", *why)
    spreads = whole_numbers(
        columns["spread"], "spread", checks, number_format, -LARGEST_SCORE, LARGEST_SCORE
    )
    divisions = counting_keys(columns.get("division", pa.nulls(len(batch))))
    return frame_of(
        {"player": players, "result": results, "spread": spreads.values, "division": divisions}
    )


def _parse_rulings(settings: Settings, batch: Batch, checks: Checks) -> pd.DataFrame:
    columns, number_format = batch.columns, settings.for_batch(batch).number_format
    written = columns.get("spread", pa.nulls(len(batch), pa.string()))
    spreads = whole_numbers(
        written, "spread", checks, number_format, 0, LARGEST_SCORE, optional=True
    )
    winners = read_keys(columns["winner"], "winner", checks)
    return frame_of(
        {
            "game": counting_keys(read_keys(columns["game"], "game", checks)),
            "winner": pc.utf8_trim_whitespace(winners),
            "spread": null_unless(spreads.values, ~spreads.missing),
            "source": _sources(batch),
        }
    )


def _parse_names(settings: Settings, batch: Batch, checks: Checks) -> pd.DataFrame:
    players = pc.utf8_trim_whitespace(text_or_empty(batch.columns["player"]))
    return frame_of(
        {
            "name": read_keys(batch.columns["name"], "name", checks),
            "player": read_keys(players, "player", checks),
            "source": _sources(batch),
        }
    )


def _players_by_name(rows: list[dict[str, str]]) -> dict[str, str]:
    """Each spelling's player, even where that player is another's spelling in turn."""
    given: dict[str, str] = {}
    for row in rows:
        for name in {row["name"], row["name"].strip()} - {row["player"]}:
            if given.setdefault(name, row["player"]) != row["player"]:
                raise ScorepipeError(f'{row["source"]}: "{name}" is already "{given[name]}".')
    players = {}
    for name, player in given.items():
        seen = {name}
        while player in given:
            if player in seen:
                raise ScorepipeError(f'The names lead from "{player}" back to "{player}".')
            seen.add(player)
            player = given[player]
        players[name] = player
    return players
