"""Wordz on DataFrames."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from pipeline.batch import Scored
from pipeline.engine.in_memory import (
    Columns,
    DecimalMark,
    findings_of,
    number_format_for,
    score_batches,
    score_frame,
    view_frame,
)
from pipeline.engine.job import Job, Settings
from pipeline.engine.plan import Plan
from pipeline.engine.side_files import SideFiles, SideTable
from pipeline.errors import CheckFailed, ScorepipeError
from pipeline.games.tiles.loading import Tiles
from pipeline.games.wordz.history.changes import UNDONE_LEVELS, count_down, few_down
from pipeline.games.wordz.history.ledger.night import Night, ledger_request
from pipeline.games.wordz.history.ledger.storage import Ledger, ledger_folder
from pipeline.games.wordz.history.ledger.views import LEDGER_VIEWS
from pipeline.games.wordz.history.levels import levels_job
from pipeline.games.wordz.history.opening import input_headers, load_prior
from pipeline.games.wordz.replay import replay_job
from pipeline.games.wordz.rounds import ROUNDS
from pipeline.games.wordz.settings import WordzSettings, load_settings
from pipeline.games.wordz.words import WORDS
from pipeline.tables.arguments import REWORDED, public
from pipeline.tables.frames import warn_of, with_results
from pipeline.tables.writing.sinks import write_table

REWORDED.update(
    {
        "--accumulate": "use score_wordz_history",
        "--language fr or --language en": 'language="fr" or language="en"',
    }
)


Result = TypeVar("Result")
# Makes any table of a run, such as `rows` or `players`, by its name.
_Tables = Callable[[str], pd.DataFrame]


class _ReplayTables(NamedTuple):
    words: pd.DataFrame
    rounds: pd.DataFrame
    players: pd.DataFrame


class WordzReplay(_ReplayTables):
    """The tuple `(words, rounds, players)`. It also has `changes` and `doubts`, by name."""

    changes: pd.DataFrame
    doubts: pd.DataFrame


class _HistoryTables(NamedTuple):
    rows: pd.DataFrame | None
    players: pd.DataFrame
    changes: pd.DataFrame
    level_ups: pd.DataFrame | None


class WordzHistory(_HistoryTables):
    """The tuple `(rows, players, changes, level_ups)`. It also has `doubts`, by name."""

    doubts: pd.DataFrame


@public
def score_wordz_words(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    language: str | None = None,
    tile_set: Tiles = None,
    trim: bool = False,
) -> pd.DataFrame:
    """Score `word` in the row's `language`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        language: `fr` or `en`, for the rows that name none.
        tile_set: A built-in name, the path of a table, or each letter's value.
        trim: Drop spaces around words.

    Returns:
        A new frame with `normalized_word`, `letter_sum`, `length`, `points`, and the error columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> score_wordz_words(pd.DataFrame({"word": ["kiwi"]}), language="fr")["points"].tolist()
        [88]
    """
    settings = load_settings(Settings(trim), SideFiles(), tile_set, language=language)
    return score_frame(frame, Plan(WORDS, settings, columns or {}))


@public
def score_wordz_rounds(
    frame: pd.DataFrame, *, columns: Columns = None, decimal: DecimalMark = None
) -> pd.DataFrame:
    """Add the mastery bonus for `mode`, `required_total`, `required_found` and `extra_found`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        decimal: The decimal mark, where text such as `2.500` could go either way.

    Returns:
        A new frame with `mastery_bonus`, `round_points` if it has `word_points`, and the error
        columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> counts = {"required_total": [5], "required_found": [5], "extra_found": [1]}
        >>> score_wordz_rounds(pd.DataFrame(counts).assign(mode="grid"))["mastery_bonus"].tolist()
        [416]
    """
    return score_frame(
        frame, Plan(ROUNDS, Settings(number_format=number_format_for(decimal)), columns or {})
    )


def _following_players(
    job_for: Callable[[WordzSettings], Job[Any]],
    result_of: Callable[[_Tables], Result],
    frame: pd.DataFrame,
    columns: Columns,
    common: Settings,
    opening: SideTable | None,
    stored: SideTable | None = None,
    ledger: str | os.PathLike[str] | None = None,
    max_down: int | str | None = None,
    replace: SideTable | None = None,
    bookmark: str | None = None,
    dry_run: bool = False,
    **given: Any,
) -> Result:
    """Run the job, and give what `result_of` makes of its tables."""
    files = SideFiles()
    check = None if max_down is None else few_down(str(max_down))
    settings = load_settings(common, files, keeps_ledger=ledger is not None, **given)
    if opening is not None and job_for is levels_job and not settings.accumulate:
        raise ScorepipeError(
            "opening needs accumulate=True: cumulative totals already hold the earlier points."
        )
    prior = load_prior(opening, stored, settings, files, columns or {})
    has_side_file = opening is not None or stored is not None
    plan = Plan(
        job_for(settings),
        settings,
        input_headers(columns or {}, settings, has_side_file=has_side_file),
        prior=prior,
        copies_input=False,
    )
    request = ledger_request(ledger, replace, bookmark, dry_run, files, columns or {})
    with Night(request, settings, files.notices) if request else nullcontext() as kept:
        if kept:
            plan.prior = kept.prior(prior)
        batches = score_batches(frame, plan)
        warn_of(files.notices)
        if kept:
            warn_of(findings_of(batches, UNDONE_LEVELS).notices)
        result = result_of(partial(_table, frame, batches, plan))
        if check and (failure := check(*count_down(batches))):
            raise CheckFailed(f"{failure}.", result)
        if kept:
            for name, sink in kept.sinks.items():
                for scored in batches:
                    write_table(sink, LEDGER_VIEWS[name].table(scored))
                sink.close()
            kept.stage().commit()
    return result


def _table(frame: pd.DataFrame, batches: list[Scored], plan: Plan, name: str) -> pd.DataFrame:
    return with_results(frame, batches) if name == "rows" else view_frame(batches, plan, name)


@public
def score_wordz_levels(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    accumulate: bool = False,
    opening: SideTable | None = None,
    decimal: DecimalMark = None,
    order_by: str | None = None,
    session: str | None = None,
    corrections: bool = False,
    curve: SideTable | None = None,
) -> pd.DataFrame:
    """Add the level of `total_points`, or of each `player`'s running sum of `points`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        accumulate: Read each session's `points` and add them up, in place of `total_points`.
        opening: Each `player`'s `total_points` before the first row, such as an earlier run's
            players.
        decimal: The decimal mark, where text such as `2.500` could go either way.
        order_by: The column whose numbers or times put each player's rows in order.
        session: The column that names a session within its player, so that a repeat counts once.
        corrections: Points may be negative, and totals may go down.
        curve: A table of `level` and `total_points`, in place of the formula.

    Returns:
        A new frame with `level`, `next_level_at`, `points_to_next`, and the error columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> score_wordz_levels(pd.DataFrame({"total_points": [99, 2500]}))["level"].tolist()
        [0, 5]
    """
    common = Settings(number_format=number_format_for(decimal))
    return _following_players(
        levels_job,
        lambda table: table("rows"),
        frame,
        columns,
        common,
        opening,
        accumulate=accumulate,
        order_by=order_by,
        session=session,
        corrections=corrections,
        curve=curve,
    )


@public
def score_wordz_history(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    accumulate: bool = False,
    opening: SideTable | None = None,
    decimal: DecimalMark = None,
    order_by: str | None = None,
    session: str | None = None,
    corrections: bool = False,
    curve: SideTable | None = None,
    stored: SideTable | None = None,
    ledger: str | os.PathLike[str] | None = None,
    rows: bool = True,
    level_ups: bool | None = None,
    max_down: int | str | None = None,
    replace: SideTable | None = None,
    bookmark: str | None = None,
    dry_run: bool = False,
) -> WordzHistory:
    """Like `score_wordz_levels`, with the players and the levels to write back.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        accumulate: Read each session's `points` and add them up, in place of `total_points`.
        opening: Each `player`'s `total_points` before the first row, such as an earlier run's
            players.
        decimal: The decimal mark, where text such as `2.500` could go either way.
        order_by: The column whose numbers or times put each player's rows in order.
        session: The column that names a session within its player, so that a repeat counts once.
        corrections: Points may be negative, and totals may go down.
        curve: A table of `level` and `total_points`, in place of the formula.
        stored: Today's levels, with the columns `player` and `level`.
        ledger: A folder that remembers the sessions that were counted. This call adds to it.
        rows: False leaves out the scored rows, and the work that only they need.
        level_ups: Whether to list the level-ups. They need every running total, so by default
            they are left out with the rows.
        max_down: How many players may go down: a count, or a share such as `"0.5%"`.
        replace: A table of each `player` whose whole history is in the frame. The ledger counts
            them afresh, and erases one who has no rows.
        bookmark: Text to store with the night. `wordz_bookmark` gives it back.
        dry_run: Leave the ledger as it was.

    Returns:
        The scored rows, and the tables that `--players`, `--changes`, `--level-ups` and
        `--doubts` write. A table that was left out is None.

    Raises:
        CheckFailed: More than `max_down` players would go down. The error has the `result`, and
            a ledger stays as it was.
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> sessions = pd.DataFrame({"player": "Wren", "points": [60, 70], "recorded_level": 0})
        >>> score_wordz_history(sessions, accumulate=True).changes["level"].tolist()
        [1]
    """
    common = Settings(number_format=number_format_for(decimal))
    lists_level_ups = rows if level_ups is None else level_ups

    def history_of(table: _Tables) -> WordzHistory:
        history = WordzHistory(
            table("rows") if rows else None,
            table("players"),
            table("changes"),
            table("level-ups") if lists_level_ups else None,
        )
        history.doubts = table("doubts")
        return history

    return _following_players(
        levels_job,
        history_of,
        frame,
        columns,
        common,
        opening,
        stored,
        ledger,
        max_down,
        replace,
        bookmark,
        dry_run,
        accumulate=accumulate,
        order_by=order_by,
        session=session,
        corrections=corrections,
        curve=curve,
        tracks_changes=True,
        lists_rows=rows,
        lists_level_ups=lists_level_ups,
    )


@public
def wordz_bookmark(ledger: str | os.PathLike[str]) -> str | None:
    """The bookmark that a ledger was last given, such as the time from which to export.

    Args:
        ledger: The ledger's folder, which need not exist yet.

    Returns:
        The text, or None for a new ledger.

    Raises:
        ScorepipeError: The folder holds something else than a ledger.

    Example:
        >>> wordz_bookmark("new_ledger") or "2000-01-01"
        '2000-01-01'
    """
    return Ledger(ledger_folder(os.fspath(ledger))).manifest.bookmark


@public
def score_wordz_replay(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    opening: SideTable | None = None,
    language: str | None = None,
    tile_set: Tiles = None,
    trim: bool = False,
    decimal: DecimalMark = None,
    order_by: str | None = None,
    curve: SideTable | None = None,
    stored: SideTable | None = None,
    max_down: int | str | None = None,
) -> WordzReplay:
    """From a log of words to the scored words, the rounds and the players.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        opening: Each `player`'s `total_points` before the first row, such as an earlier run's
            players.
        language: `fr` or `en`, for the rows that name none.
        tile_set: A built-in name, the path of a table, or each letter's value.
        trim: Drop spaces around words.
        decimal: The decimal mark, where text such as `2.500` could go either way.
        order_by: The column whose numbers or times put each player's rows in order.
        curve: A table of `level` and `total_points`, in place of the formula.
        stored: Today's levels, with the columns `player` and `level`.
        max_down: How many players may go down: a count, or a share such as `"0.5%"`.

    Returns:
        The scored words, and the tables that `--rounds` and `--players` write.

    Raises:
        CheckFailed: More than `max_down` players would go down. The error has the `result`.
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> log = pd.DataFrame({"word": ["par", "kiwi"], "kind": "required", "required_total": 2})
        >>> log = log.assign(player="Wren", round=1, mode="circle")
        >>> score_wordz_replay(log, language="fr").players["total_points"].tolist()
        [603]
    """
    common = Settings(trim, number_format_for(decimal))

    def replay_of(table: _Tables) -> WordzReplay:
        replay = WordzReplay(table("rows"), table("rounds"), table("players"))
        replay.changes, replay.doubts = table("changes"), table("doubts")
        return replay

    return _following_players(
        replay_job,
        replay_of,
        frame,
        columns,
        common,
        opening,
        stored,
        language=language,
        tile_set=tile_set,
        order_by=order_by,
        curve=curve,
        max_down=max_down,
        tracks_changes=stored is not None or max_down is not None,
    )
