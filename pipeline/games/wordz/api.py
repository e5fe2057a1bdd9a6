"""Wordz on DataFrames."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import pandas as pd

from pipeline.batch import Scored
from pipeline.engine.in_memory import (
    Columns,
    DecimalMark,
    findings_of,
    score_batches,
    score_frame,
    view_frame,
)
from pipeline.engine.plan import Plan
from pipeline.engine.setup import Setup
from pipeline.engine.side_files import SideTable
from pipeline.errors import CheckFailed
from pipeline.games.tiles.loading import Tiles
from pipeline.games.wordz.history.changes import UNDONE_LEVELS, count_down
from pipeline.games.wordz.history.ledger.storage import Ledger, ledger_folder
from pipeline.games.wordz.option_names import LEDGER
from pipeline.games.wordz.planning import (
    HistoryChoices,
    HistoryRun,
    LedgerChoices,
    plan_levels,
    plan_replay,
    plan_words,
)
from pipeline.games.wordz.rounds import ROUNDS
from pipeline.tables.arguments import public
from pipeline.tables.frames import warn_of, with_results
from pipeline.tables.locations import path_of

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
    plan = plan_words(Setup.of(columns, trim=trim), language=language, tile_set=tile_set)
    return score_frame(frame, plan)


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
    return score_frame(frame, Setup.of(columns, decimal=decimal).plan(ROUNDS))


def _follow_players(
    frame: pd.DataFrame, run: HistoryRun, result_of: Callable[[_Tables], Result]
) -> Result:
    """Run the job, give what `result_of` makes of its tables, and add the night to any ledger."""
    # The results are joined to the frame itself.
    run.plan.copies_input = False
    with run.night() as night:
        batches = score_batches(frame, run.plan)
        warn_of(run.setup.files.notices)
        if night:
            warn_of(findings_of(batches, UNDONE_LEVELS).notices)
        result = result_of(partial(_table, frame, batches, run.plan))
        if run.check_down and (failure := run.check_down(*count_down(batches))):
            raise CheckFailed(f"{failure}.", result)
        if night:
            night.add(batches)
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
    run = plan_levels(
        Setup.of(columns, decimal=decimal),
        HistoryChoices(opening=opening, curve=curve, order_by=order_by),
        accumulate=accumulate,
        session=session,
        corrections=corrections,
    )
    return _follow_players(frame, run, lambda table: table("rows"))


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
    choices = HistoryChoices(
        opening=opening,
        stored=stored,
        curve=curve,
        order_by=order_by,
        max_down=max_down,
        wants_rows=rows,
        wants_changes=True,
        wants_level_ups=rows if level_ups is None else level_ups,
    )
    run = plan_levels(
        Setup.of(columns, decimal=decimal),
        choices,
        accumulate=accumulate,
        session=session,
        corrections=corrections,
        ledger=LedgerChoices(folder=ledger, replace=replace, bookmark=bookmark, dry_run=dry_run),
    )

    def history_of(table: _Tables) -> WordzHistory:
        history = WordzHistory(
            table("rows") if rows else None,
            table("players"),
            table("changes"),
            table("level-ups") if choices.wants_level_ups else None,
        )
        history.doubts = table("doubts")
        return history

    return _follow_players(frame, run, history_of)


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
    return Ledger(ledger_folder(path_of(ledger, LEDGER))).manifest.bookmark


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
    setup = Setup.of(columns, trim=trim, decimal=decimal)
    choices = HistoryChoices(
        opening=opening, stored=stored, curve=curve, order_by=order_by, max_down=max_down
    )
    run = plan_replay(setup, choices, language=language, tile_set=tile_set)

    def replay_of(table: _Tables) -> WordzReplay:
        replay = WordzReplay(table("rows"), table("rounds"), table("players"))
        replay.changes, replay.doubts = table("changes"), table("doubts")
        return replay

    return _follow_players(frame, run, replay_of)
