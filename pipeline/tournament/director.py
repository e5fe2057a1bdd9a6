"""What a tournament's director adds to the games: entrants, byes, rulings, names, and how to rank.

`load_tournament` reads and checks those side files, and gathers them in one `Tournament`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Values, factorize, to_integers, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of, to_records
from pipeline.columns.keys import counting_keys, read_names
from pipeline.columns.matching import ColumnSpec
from pipeline.columns.notation import cells_in_ascii, text_in_ascii
from pipeline.columns.numbers import whole_numbers
from pipeline.columns.text import UNKNOWN, as_text, join_texts, read_choices, text_or_empty
from pipeline.engine.job import Settings
from pipeline.engine.setup import Setup, checked_whole_number
from pipeline.engine.side_files import SideTable
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import LARGEST_SCORE, LOSS, TIE, WIN
from pipeline.tables.batch import Batch
from pipeline.tournament.entrants import Entrant, read_entrants, respelling
from pipeline.tournament.headers import BYES, GAME_COLUMNS, NAMES, RULINGS, doubt_columns

SpreadCap = int | str | Sequence[int] | None
RankBy = Literal["wins", "percentage", "knockout"]
# One table of doubts, or several.
Accepted = SideTable | Sequence[SideTable] | None
BYE = "Bye"
USUAL_BYE_SPREAD = 50
# What a spreadsheet shows where a formula fails, as in `#N/A`, `#REF!` and `Err:502`.
FORMULA_ERROR = r"^(#(N/A|N/D|NV|[\pL/0_¿¡]+[!?])|Err:\d+)$"
_NUMBERED_ROUND = r"(?i)^(?:round|rd|r|game|الجول[ةه]|جول[ةه])?[\s._#-]*(?P<number>\d{1,6})$"
_RESULTS = {"win": WIN, "loss": LOSS, "tie": TIE, "فوز": WIN, "خسارة": LOSS, "تعادل": TIE}


class Bye(NamedTuple):
    """A result that comes from no game. `result` is WIN, LOSS or TIE."""

    player: str
    result: int
    spread: int
    division: str
    round_number: int | None


class Ruling(NamedTuple):
    """A director's decision of one game, which is named by any of the first seven fields."""

    game: str
    tournament: str
    date: str
    division: str
    round: str
    player: str
    opponent: str
    # A player, or `tie`, `void` or `neither`.
    winner: str
    spread: int | None
    # The file and line, for messages.
    source: str


class GameRecord(NamedTuple):
    """How a game ended, by its own record of moves."""

    game: str
    file: str
    line: int
    round_number: int | None
    is_complete: bool
    # For each player: the total that was written down, and ours.
    recorded: dict[str, int]
    recomputed: dict[str, int]
    # The score of each one's best play, if they made any.
    best: dict[str, int | None]


class PageRequest(NamedTuple):
    """The page to post, as --page and --title ask for it."""

    title: str | None
    is_markdown: bool


class TouRequest(NamedTuple):
    """The file for ratings, as --tou, --title and --date ask for it."""

    title: str | None
    day: date | None


@dataclass(frozen=True)
class Tournament:
    """The director's choices and side files. The default is an event that has none."""

    byes: tuple[Bye, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    # One for each round. The last serves all later rounds.
    spread_caps: tuple[int, ...] = ()
    # What a bye or a forfeit is worth, if the director has said.
    bye_spread: int | None = None
    # The ids of the doubts that were checked, and found to be no mistakes.
    accepted: frozenset[str] = frozenset()
    rank_by: RankBy = "wins"
    # A player with fewer games is listed, but not ranked.
    min_games: int = 0
    # From --records: the games to check a sheet against.
    records: tuple[GameRecord, ...] = ()
    # From --tournament: all the games are this one event's.
    name: str | None = None
    # Those whom the names file lists as players, and so as different people.
    people: tuple[str, ...] = ()
    # The player for whom each other spelling stands.
    names: Mapping[str, str] = field(default_factory=dict)
    entrants: tuple[Entrant, ...] = ()
    # How many rounds the event has, if the director has said.
    rounds: int | None = None
    page: PageRequest | None = None
    tou: TouRequest | None = None
    # Without a report, nothing shows the cross-table or the players' statistics.
    has_report: bool = True
    # False if the user has said which column is the division, or that there is none.
    finds_divisions: bool = True
    # Turns a name in a side file into the spelling that the games use.
    respell: Callable[[str], str] = str

    @property
    def forfeit_spread(self) -> int:
        """What a forfeit is worth, where the sheet gives it no number."""
        return USUAL_BYE_SPREAD if self.bye_spread is None else self.bye_spread

    @cached_property
    def _players_by_spelling(self) -> dict[str, str]:
        # A player's own name may also be spelt differently in the games.
        known = {self.respell(player): player for player in self.names.values()}
        return known | {self.respell(name): player for name, player in self.names.items()}

    @cached_property
    def _as_listed(self) -> Callable[[str], str]:
        return respelling(self.entrants) if self.entrants else str

    def named(self, spellings: pa.Array) -> pa.Array:
        """Replace each spelling with its player's name, by the names file and then the entrants.

        A formula's error becomes empty, since it is nobody's name.
        """
        if pc.any(
            pc.or_(pc.starts_with(spellings, "#"), pc.starts_with(spellings, "Err:"))
        ).as_py():
            spellings = pc.replace_substring_regex(spellings, FORMULA_ERROR, "")
        if self.names:
            known = self._players_by_spelling
            places = pc.index_in(spellings, pa.array(known.keys(), pa.string()))
            spellings = pc.coalesce(pa.array(known.values(), pa.string()).take(places), spellings)
        if self.entrants:
            names, codes = factorize(spellings)
            return pa.array(map(self._as_listed, names.to_pylist()), pa.string()).take(codes)
        return spellings

    def player(self, name: str) -> str:
        """The player whom a side file means by this name."""
        spelling = self.respell(name)
        return self._as_listed(self._players_by_spelling.get(spelling, spelling))


def load_tournament(
    setup: Setup,
    *,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: SideTable | Mapping[str, str] | None = None,
    entrants: SideTable | None = None,
    spread_cap: SpreadCap = None,
    bye_spread: int | None = None,
    accept: Accepted = None,
    rank_by: str = "wins",
    min_games: int = 0,
    name: str | None = None,
) -> Tournament:
    """Read the side tables, each a path or a DataFrame. `names` may also be a mapping."""
    if isinstance(names, Mapping):
        names = pd.DataFrame(names.items(), columns=["name", "player"])

    def rows(
        table: SideTable | None, name: str, wanted: ColumnSpec, parse: Callable[..., pd.DataFrame]
    ) -> list[Any]:
        if table is None:
            return []
        return to_records(setup.files.table(table, name, wanted, partial(parse, setup.settings)))

    spellings = rows(names, "names", NAMES, _parse_names)
    accepted = set()
    for table in accept if isinstance(accept, list | tuple) else [accept]:
        accepted |= {row["id"] for row in rows(table, "accept", doubt_columns(), _parse_doubts)}
    if bye_spread is not None:
        bye_spread = checked_whole_number(bye_spread, options.BYE_SPREAD, LARGEST_SCORE)
    return Tournament(
        byes=tuple(Bye(**row) for row in rows(byes, "byes", BYES, _parse_byes)),
        rulings=tuple(Ruling(**row) for row in rows(rulings, "rulings", RULINGS, _parse_rulings)),
        spread_caps=_spread_caps(spread_cap),
        bye_spread=bye_spread,
        accepted=frozenset(accepted),
        rank_by=_rank_by(rank_by),
        min_games=checked_whole_number(min_games, options.MIN_GAMES, LARGEST_SCORE),
        name=name,
        people=tuple(row["player"] for row in spellings),
        names=_players_by_name(spellings),
        entrants=() if entrants is None else read_entrants(setup, entrants),
    )


def round_numbers(rounds: Values) -> pd.arrays.IntegerArray:
    """The number of each round such as `3`, `03` or `Rd 3`; NA for a named one, such as `Final`."""
    names, codes = factorize(text_or_empty(rounds))
    digits = pc.extract_regex(cells_in_ascii(names), _NUMBERED_ROUND)
    numbers = pc.struct_field(digits, 0).cast(pa.int64()).take(codes)
    return pd.arrays.IntegerArray(to_integers(numbers), to_mask(numbers.is_null()))


def _spread_caps(given: SpreadCap) -> tuple[int, ...]:
    """Read one cap or several, from a number, a list, or text such as `200,700`."""
    if given is None:
        return ()
    caps = given if isinstance(given, list | tuple) else re.split("[,;]", text_in_ascii(str(given)))
    if not all(re.fullmatch(r"\s*[0-9]{1,9}\s*", str(cap)) for cap in caps):
        raise ScorepipeError(
            f'{options.SPREAD_CAP} "{given}" must be a number, or one for each round, '
            f"as in {options.SPREAD_CAP.set_to('200,700')}."
        )
    return tuple(map(int, caps))


def _rank_by(given: str) -> RankBy:
    for choice in get_args(RankBy):
        if given == choice:
            return choice
    raise ScorepipeError(f"{options.RANK_BY} must be wins, percentage or knockout, not {given!r}.")


def _parse_doubts(settings: Settings, batch: Batch, checks: Checks) -> pd.DataFrame:
    """Give the `id` of each row of a doubts file. Its other columns are only for people."""
    return frame_of({"id": read_names(batch.columns["id"], "id", checks)})


def _sources(batch: Batch) -> pa.Array:
    """Each row's file and line, as in `rulings.csv, line 3`."""
    places = batch.places(np.arange(len(batch)))
    return join_texts(places["file"], ", line ", as_text(places["line"]))


def _parse_byes(settings: Settings, batch: Batch, checks: Checks) -> pd.DataFrame:
    """Check the byes file, and give a column for each field of `Bye`."""
    columns, number_format = batch.columns, settings.for_batch(batch).number_format
    players = read_names(columns["player"], "player", checks)
    results = read_choices(columns["result"], _RESULTS)
    why = ('result "', columns["result"], '" must be win, loss or tie')
    checks.refuse(results == UNKNOWN, "", "result", *why)
    spreads = whole_numbers(
        columns["spread"], "spread", checks, number_format, -LARGEST_SCORE, LARGEST_SCORE
    )
    divisions = counting_keys(columns.get("division", pa.nulls(len(batch))))
    rounds = counting_keys(columns.get("round", pa.nulls(len(batch))))
    return frame_of(
        {
            "player": players,
            "result": results,
            # People write a forfeit's spread with either sign.
            "spread": np.where(results == LOSS, -abs(spreads.values), spreads.values),
            "division": divisions,
            "round_number": round_numbers(rounds),
        }
    )


def _parse_rulings(settings: Settings, batch: Batch, checks: Checks) -> pd.DataFrame:
    """Check the rulings file, and give a column for each field of `Ruling`."""
    columns, number_format = batch.columns, settings.for_batch(batch).number_format
    nothing = pa.nulls(len(batch), pa.string())
    spreads = whole_numbers(
        columns.get("spread", nothing),
        "spread",
        checks,
        number_format,
        0,
        LARGEST_SCORE,
        optional=True,
    )
    rulings = frame_of({name: counting_keys(columns.get(name, nothing)) for name in GAME_COLUMNS})
    names_nothing = (rulings["game"] == "") & (rulings["player"] == "")
    why = "the ruling names no game; give its round, player and opponent"
    checks.refuse(names_nothing.to_numpy(bool), "", "game", why)
    return rulings.assign(
        winner=as_column(read_names(columns["winner"], "winner", checks)),
        spread=spreads.nullable(),
        source=as_column(_sources(batch)),
    )


def _parse_names(settings: Settings, batch: Batch, checks: Checks) -> pd.DataFrame:
    """Check the names file, and give its `name` and `player`, and each row's `source`."""
    return frame_of(
        {
            "name": read_names(batch.columns["name"], "name", checks),
            "player": read_names(batch.columns["player"], "player", checks),
            "source": _sources(batch),
        }
    )


def _players_by_name(rows: list[dict[str, str]]) -> dict[str, str]:
    """Map each spelling to its player, following chains: with A as B and B as C, A is C.

    A spelling with two players is an error, and so is a chain that loops.
    """
    given: dict[str, str] = {}
    for row in rows:
        name, player = row["name"], row["player"]
        if name != player and given.setdefault(name, player) != player:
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
