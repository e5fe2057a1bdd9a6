"""From the user's choices and the table's headers to a job. The command and the API both come here.

The table says what it is, so the job is chosen only once the input is open.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa

from pipeline.columns.matching import BY, OTHER, ColumnSpec, FoundColumns, name_key
from pipeline.engine.job import Column, Job
from pipeline.engine.plan import Plan, Reader
from pipeline.engine.setup import Setup
from pipeline.engine.side_files import SideFiles, SideTable
from pipeline.errors import ScorepipeError
from pipeline.games.tiles.loading import Tiles
from pipeline.games.wordz.settings import WordzSettings, load_settings
from pipeline.levels import option_names as options
from pipeline.levels.headers import (
    DELETED,
    OF_HISTORIES,
    OWNER,
    POINTS,
    POINTS_OR_TOTALS,
    STATUS,
    TOTAL_POINTS,
    is_round,
    may_name_sessions,
    refuse_words,
)
from pipeline.levels.known import KnownPlayers
from pipeline.levels.marks import may_mark_rows
from pipeline.levels.replay import REPLAY
from pipeline.levels.report import CHANGE_FIGURES
from pipeline.levels.sessions import SESSIONS, sessions_job
from pipeline.levels.settings import LevelsSettings
from pipeline.levels.side_tables import SIDE_COLUMNS, SideTables
from pipeline.levels.totals import PLAIN_TOTALS, TOTALS
from pipeline.option_names import column_from
from pipeline.report.limits import limit_of
from pipeline.tables.reading.base import Load


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The choices of a job that gives players their levels."""

    opening: SideTable | None = None
    stored: SideTable | None = None
    curve: SideTable | None = None
    order_by: str | None = None
    max_down: int | str | None = None
    # Which outputs the user asks for.
    rows: bool = True
    players: bool = False
    changes: bool = False
    level_ups: bool = False
    doubts: bool = False
    # Whether the changes go to a file, and whether that guards its cells against formulas.
    writes_changes: bool = False
    guards_changes: bool = False
    # Whether the stored levels will come from a database.
    is_database: bool = False


@dataclass(kw_only=True)
class LevelsPlan(Plan):
    """Until `loads` has seen the headers, its job only says which columns to look for."""

    settings: LevelsSettings
    files: SideFiles
    side_tables: SideTables | None
    # The job for a log of words, or None for one that the headers choose.
    fixed_job: Job[Any] | None = None
    # True if the rows are points, whatever their header.
    adds_up: bool = False
    lists_players: bool = False
    # The header of the one unread column that may call a row a refund, or "" for none.
    status: str | None = None

    def wanted(self) -> ColumnSpec:
        return replace(super().wanted(), takes_others=True)

    def loads(self, found: FoundColumns, read: Reader) -> Iterator[Load]:
        """Choose the job for these columns, start to read, and number the known players."""
        assert self.side_tables
        side_tables, self.side_tables = self.side_tables, None
        headers = dict(found.headers)
        self.settings = self._fitted(headers, has_cutoffs=side_tables.has_cutoffs)
        job = self.fixed_job or self._job_for(headers)
        if self.settings.tracks_changes:
            job = replace(job, key_figures=CHANGE_FIGURES)
        self.job = replace(job, reads_places="deleted" in headers)
        names = {column.name for column in job.reads}
        self.headers = {name: own for name, own in self.headers.items() if name in names}

        needed = self._needed_columns(headers)
        loads = super().loads(found, lambda names: read(needed))
        peeked: list[Load] = []

        def first_ids() -> pa.Array:
            peeked.append(cache(next(loads)))
            return peeked[0]().columns["player"]

        known = self._known_players(side_tables, first_ids)
        self.settings = replace(self.settings, known=known)
        if known.index.has_texts or "spelling" in known.table:
            self.integer_keys.pop("player", None)
        return chain(peeked, loads)

    def _known_players(
        self, side_tables: SideTables, first_ids: Callable[[], pa.Array]
    ) -> KnownPlayers:
        return side_tables.known_players(self.settings.headers.get("player", ""), first_ids)

    def _fitted(self, headers: dict[str, str], *, has_cutoffs: bool) -> LevelsSettings:
        """Fit the settings to the columns that the table has."""
        settings = self.settings
        if has_cutoffs and "time" not in headers:
            raise ScorepipeError(
                "The opening totals say through which time they have counted, but the input has no "
                "column of times, so rows could count twice. Name it with "
                f"{options.ORDER_BY.with_placeholder()}. If every row is new, pass "
                f"{column_from('counted_through', '')}."
            )
        has_totals = "total_points" in headers and not self.fixed_job
        is_vague = name_key(headers.get("points", "")) in POINTS_OR_TOTALS
        is_settled = self.adds_up or has_totals or "session" in headers
        # A sum needs no times. These do.
        needs_times = [
            settings.needs_running_totals,
            self.lists_players,
            self.fixed_job,
            has_totals,
            has_cutoffs,
            "recorded_level" in headers,
        ]
        return replace(
            settings,
            headers=headers,
            has_totals=has_totals,
            may_be_totals=is_vague and not is_settled,
            needs_times=any(needs_times),
            marking=self._marking_columns(headers),
            rounds=self._round_columns(headers),
            possible_sessions=self._possible_sessions(headers),
        )

    def _marking_columns(self, headers: dict[str, str]) -> tuple[str, ...]:
        """Choose the unread columns that may call a row a refund, void or cancelled."""
        others = {name: header for name, header in headers.items() if name.startswith(OTHER)}
        if self.headers.get("deleted") == "":
            turned_off = set(map(name_key, DELETED.aliases))
            others = {name: own for name, own in others.items() if name_key(own) not in turned_off}
        if self.status is None:
            return tuple(name for name, header in others.items() if may_mark_rows(header))
        chosen = [name for name, own in others.items() if name_key(own) == name_key(self.status)]
        if self.status and not chosen:
            raise ScorepipeError(f'The input has no unread column "{self.status}".')
        return tuple(chosen)

    def _round_columns(self, headers: dict[str, str]) -> tuple[str, ...]:
        """Choose the unread columns that tell the rounds of one session apart."""
        if "session" not in headers:
            return ()
        return tuple(name for name in headers if name.startswith(OTHER) and is_round(headers[name]))

    def _possible_sessions(self, headers: dict[str, str]) -> tuple[str, ...]:
        """Choose the columns that may name a session, where points have no column that does."""
        is_chosen = "session" in self.headers
        if self.fixed_job or is_chosen or headers.keys() & {"session", "total_points"}:
            return ()
        others = [name for name in headers if name.startswith(OTHER)]
        keys = [name for name in others if may_name_sessions(headers[name])]
        return (*keys, *headers.keys() & {"time"})

    def _job_for(self, headers: dict[str, str]) -> Job[Any]:
        settings = self.settings
        if not settings.has_totals:
            if "points" not in settings.named:
                refuse_words(headers)
            return sessions_job(settings)
        if "points" in headers:
            self.files.notices.append(
                f'The column "{headers["points"]}" was not used, since "{headers["total_points"]}" '
                f"holds the totals. To add it up instead, pass {options.ACCUMULATE.set_to(True)}."
            )
        compares_rows = settings.tracks_changes or headers.keys() & {"time", "deleted"}
        return TOTALS if "player" in headers and compares_rows else PLAIN_TOTALS

    def _needed_columns(self, headers: dict[str, str]) -> set[str]:
        """Choose the columns that each batch must have, among those that were found."""
        settings = self.settings
        needed = {column.name for column in self.job.reads} | {BY}
        if not settings.needs_times and "session" in headers:
            needed.discard("time")
        if self.passes:
            needed |= {*settings.marking, *settings.rounds, *settings.possible_sessions}
        return needed


def plan_levels(
    setup: Setup, choices: Choices, *, accumulate: bool, session: str | None, corrections: bool
) -> LevelsPlan:
    """Give levels to the sums of sessions, or to cumulative totals: whichever the table holds."""
    common = load_settings(setup.settings, setup.files, curve=choices.curve)
    # Cumulative totals already hold the earlier points, so with opening totals the rows are points.
    adds_up = accumulate or choices.opening is not None or bool(setup.headers.get("points"))
    plan = _plan(setup, SESSIONS, common, choices, session=session, corrections=corrections)
    headers = dict(plan.headers)
    if adds_up or headers.get("total_points") == "":
        headers.pop("total_points", None)
        plan.headers, plan.adds_up = headers, True
        plan.job = replace(SESSIONS, reads=(OWNER, _points_column(choices), *OF_HISTORIES))
        return plan
    owner = OWNER
    if not choices.players and not plan.settings.tracks_changes:
        owner = replace(OWNER, excused_by="total_points", hint=_totals_need_no_player)
    reads = (
        replace(TOTAL_POINTS, excused_by="points"),
        owner,
        replace(POINTS, need="extra"),
        *OF_HISTORIES,
    )
    plan.job = replace(SESSIONS, reads=reads)
    return plan


def _totals_need_no_player() -> str:
    return f"Cumulative totals need none, and are named with {column_from('total_points')}."


def _points_column(choices: Choices) -> Column:
    option = options.ACCUMULATE if choices.opening is None else options.OPENING
    return replace(POINTS, hint=lambda: f"If it holds cumulative totals, leave out {option}.")


def plan_replay(
    setup: Setup, choices: Choices, *, language: str | None, tile_set: Tiles
) -> LevelsPlan:
    """Work out rounds, totals and levels from a log of words."""
    common = load_settings(
        setup.settings, setup.files, tile_set=tile_set, language=language, curve=choices.curve
    )
    plan = _plan(setup, REPLAY, common, choices)
    plan.fixed_job = REPLAY
    plan.headers = {name: own for name, own in plan.headers.items() if name != "total_points"}
    return plan


def _plan(
    setup: Setup,
    job: Job[Any],
    common: WordzSettings,
    choices: Choices,
    *,
    session: str | None = None,
    corrections: bool = False,
) -> LevelsPlan:
    """Check the choices that both commands have, and read the side tables."""
    given = {"time": choices.order_by, "session": session}
    named = {name: header for name, header in given.items() if header is not None}
    if not all(isinstance(header, str) and header for header in named.values()):
        raise ScorepipeError(
            f"{options.ORDER_BY} and {options.SESSION} each need the name of a column."
        )
    max_down = None
    if choices.max_down is not None or choices.changes:
        max_down = str(0 if choices.max_down is None else choices.max_down)
        limit_of(options.MAX_DOWN, max_down)
    has_side_table = choices.opening is not None or choices.stored is not None
    has_side_table |= choices.is_database
    not_of_input = (STATUS, *SIDE_COLUMNS) if has_side_table else (STATUS,)
    headers = {name: own for name, own in setup.headers.items() if name not in not_of_input} | named

    tracks_changes = [
        max_down is not None,
        choices.stored is not None,
        choices.level_ups,
        choices.doubts,
        # These come with a database's export, whose summary should say who moves.
        named,
        corrections,
    ]
    settings = LevelsSettings(
        **vars(common),
        named=tuple(name for name, header in headers.items() if header),
        corrections=corrections,
        needs_running_totals=choices.rows or choices.level_ups,
        lists_level_ups=choices.level_ups,
        tracks_changes=any(tracks_changes),
        max_down=max_down,
        fails_past_max_down=choices.writes_changes or choices.max_down is not None,
        guards_changes=choices.guards_changes,
        is_database=choices.is_database,
    )
    return LevelsPlan(
        job=job,
        settings=settings,
        headers=headers,
        files=setup.files,
        side_tables=SideTables(choices.opening, choices.stored, common, setup.files, setup.headers),
        lists_players=choices.players,
        status=setup.headers.get(STATUS),
    )
