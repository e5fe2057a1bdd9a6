"""From the user's choices to the plan of a Wordz job. The command and the API both come here."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from pipeline.engine.job import Job
from pipeline.engine.plan import Plan
from pipeline.engine.setup import Setup
from pipeline.engine.side_files import SideTable
from pipeline.errors import ScorepipeError
from pipeline.games.tiles.loading import Tiles
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.history.changes import DownCheck, few_down
from pipeline.games.wordz.history.ledger.night import LedgerRequest, Night
from pipeline.games.wordz.history.levels import levels_job
from pipeline.games.wordz.history.opening import input_headers, load_prior, load_replaced
from pipeline.games.wordz.replay import replay_job
from pipeline.games.wordz.settings import WordzSettings, load_settings
from pipeline.games.wordz.words import WORDS
from pipeline.tables.locations import path_of


@dataclass(frozen=True, kw_only=True)
class HistoryChoices:
    """The choices of a job that gives players their levels."""

    opening: SideTable | None = None
    stored: SideTable | None = None
    curve: SideTable | None = None
    order_by: str | None = None
    max_down: int | str | None = None
    # Whether the user asks for each row's results, for the changes or doubts, and for level-ups.
    wants_rows: bool = True
    wants_changes: bool = False
    wants_level_ups: bool = False


@dataclass(frozen=True, kw_only=True)
class LedgerChoices:
    folder: str | os.PathLike[str] | None = None
    replace: SideTable | None = None
    bookmark: str | None = None
    dry_run: bool = False


@dataclass(frozen=True)
class HistoryRun:
    """The plan of a job that gives players their levels, and what must go on around it."""

    setup: Setup
    plan: Plan
    settings: WordzSettings
    check_down: DownCheck | None
    ledger: LedgerRequest | None = None

    @contextmanager
    def night(self, other_paths: Iterable[str] = ()) -> Iterator[Night | None]:
        """Hold the ledger, if there is one. Within this, the plan knows what the ledger does.

        `other_paths` are the run's inputs and outputs, which may not lie inside the ledger.
        """
        if self.ledger is None:
            yield None
            return
        with Night(self.ledger, self.settings, self.setup.files.notices, other_paths) as night:
            self.plan.prior = night.prior(self.plan.prior)
            yield night


def plan_words(setup: Setup, *, language: str | None, tile_set: Tiles) -> Plan:
    """Score words one by one."""
    settings = load_settings(setup.settings, setup.files, tile_set=tile_set, language=language)
    return setup.plan(WORDS, settings)


def plan_levels(
    setup: Setup,
    choices: HistoryChoices,
    *,
    accumulate: bool,
    session: str | None,
    corrections: bool,
    ledger: LedgerChoices | None = None,
) -> HistoryRun:
    """Give levels to cumulative totals, or with `accumulate` to the sums of sessions."""
    if choices.opening is not None and not accumulate:
        raise ScorepipeError(
            f"{options.OPENING} needs {options.ACCUMULATE.set_to(True)}: "
            "cumulative totals already hold the earlier points."
        )
    request = _ledger_request(setup, ledger or LedgerChoices())
    if request and not (accumulate and session):
        raise ScorepipeError(
            f"{options.LEDGER} needs {options.ACCUMULATE.set_to(True)} and {options.SESSION}: "
            "it remembers which sessions were counted."
        )
    settings = replace(
        load_settings(setup.settings, setup.files, curve=choices.curve),
        accumulate=accumulate,
        session=session,
        corrections=corrections,
        keeps_ledger=request is not None,
    )
    settings = _with_history(settings, choices)
    return replace(_history_run(setup, levels_job(settings), settings, choices), ledger=request)


def plan_replay(
    setup: Setup, choices: HistoryChoices, *, language: str | None, tile_set: Tiles
) -> HistoryRun:
    """Work out rounds, totals and levels from a log of words."""
    settings = load_settings(
        setup.settings, setup.files, tile_set=tile_set, language=language, curve=choices.curve
    )
    settings = _with_history(settings, choices)
    return _history_run(setup, replay_job(settings), settings, choices)


def _with_history(settings: WordzSettings, choices: HistoryChoices) -> WordzSettings:
    """Add what these choices ask of the run. This alone decides whether it `tracks_changes`."""
    settings = replace(
        settings,
        order_by=choices.order_by,
        lists_rows=choices.wants_rows,
        lists_level_ups=choices.wants_level_ups,
    )
    if not all(isinstance(name, str) and name for name in settings.history_headers.values()):
        raise ScorepipeError(
            f"{options.ORDER_BY} and {options.SESSION} each need the name of a column."
        )
    reasons = [
        choices.wants_changes,
        choices.wants_level_ups,
        choices.stored is not None,
        choices.max_down is not None,
        # These come with a database's export, whose summary should say who moves.
        settings.history_headers,
        settings.corrections,
        settings.accumulate and settings.curve,
    ]
    return replace(settings, tracks_changes=any(reasons))


def _history_run(
    setup: Setup, job: Job[Any], settings: WordzSettings, choices: HistoryChoices
) -> HistoryRun:
    check_down = None if choices.max_down is None else few_down(str(choices.max_down))
    prior = load_prior(choices.opening, choices.stored, settings, setup.files, setup.headers)
    has_side_file = choices.opening is not None or choices.stored is not None
    headers = input_headers(setup.headers, settings, has_side_file=has_side_file)
    return HistoryRun(setup, Plan(job, settings, headers, prior=prior), settings, check_down)


def _ledger_request(setup: Setup, choices: LedgerChoices) -> LedgerRequest | None:
    """Check these choices, and read the players to replace. None for a run without a ledger."""
    if choices.folder is None:
        given = {
            options.REPLACE: choices.replace is not None,
            options.BOOKMARK: choices.bookmark is not None,
            options.DRY_RUN: choices.dry_run,
        }
        for option, is_given in given.items():
            if is_given:
                raise ScorepipeError(
                    f"{option} needs {options.LEDGER}: without one, a run keeps nothing."
                )
        return None
    bookmark = choices.bookmark
    is_one_line = isinstance(bookmark, str) and bookmark != "" and bookmark.isprintable()
    if bookmark is not None and not is_one_line:
        raise ScorepipeError(
            f"{options.BOOKMARK} must be one line of text, such as a time or an id."
        )
    request = LedgerRequest(
        path_of(choices.folder, options.LEDGER), None, bookmark, choices.dry_run
    )
    if choices.replace is None:
        return request
    names = load_replaced(choices.replace, setup.files, setup.headers)
    return replace(request, replaced=names if len(names) else None)
