"""Wordz levels on DataFrames."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from pipeline.api.arguments import public
from pipeline.engine.in_memory import Columns, DecimalMark, output_frame, score_batches, score_frame
from pipeline.engine.setup import Setup
from pipeline.engine.side_files import SideTable
from pipeline.errors import CheckFailed
from pipeline.games.tiles.loading import Tiles
from pipeline.levels.planning import Choices, LevelsPlan, plan_levels, plan_replay
from pipeline.levels.report import PlayerTables
from pipeline.report.aggregate import Fold
from pipeline.report.model import Findings
from pipeline.tables.batch import Scored
from pipeline.tables.frames import as_frame, warn_of, with_results

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class WordzReplay:
    """The tables of a replay. It unpacks as `(words, rounds, players)`."""

    words: pd.DataFrame
    rounds: pd.DataFrame
    players: pd.DataFrame
    changes: pd.DataFrame
    doubts: pd.DataFrame

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return iter((self.words, self.rounds, self.players))


@dataclass(frozen=True, eq=False)
class WordzHistory:
    """The tables of a history. It unpacks as `(rows, players, changes, level_ups)`."""

    rows: pd.DataFrame | None
    players: pd.DataFrame
    changes: pd.DataFrame
    level_ups: pd.DataFrame | None
    doubts: pd.DataFrame

    def __iter__(self) -> Iterator[pd.DataFrame | None]:
        return iter((self.rows, self.players, self.changes, self.level_ups))


def _follow_players(frame: pd.DataFrame, plan: LevelsPlan) -> tuple[list[Scored], Findings]:
    """Run the plan. Gives its batches, and what it concludes of the players."""
    # The results are joined to the frame itself.
    plan.copies_input = False
    batches = score_batches(frame, plan)
    fold = Fold([PlayerTables(plan.settings)])
    for scored in batches:
        fold.add(fold.measure(scored))
    (findings,) = plan.findings(fold)
    warn_of([*plan.files.notices, *findings.warnings])
    return batches, findings


def _checked(result: Result, findings: Findings) -> Result:
    """Give the result, or raise it if the run failed a check."""
    if findings.failures:
        failure = "; ".join(findings.failures)
        raise CheckFailed(f"{failure[:1].upper()}{failure[1:]}.", result)
    return result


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
        accumulate: Add up `points`, even if the frame has `total_points` or calls them `score`.
        opening: Each `player`'s `total_points` before the first row, such as an earlier run's
            players.
        decimal: The decimal mark, where text such as `2.500` could go either way.
        order_by: The column that puts each player's rows in order, if it has no usual name.
        session: The column that names a session within its player, if it has no usual name.
        corrections: Of cumulative totals, the latest counts, even if it is lower.
        curve: A table of `level` and `total_points`, in place of the formula.

    Returns:
        A new frame with `level`, `next_level_at`, `points_to_next`, and the error columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> score_wordz_levels(pd.DataFrame({"total_points": [99, 2500]}))["level"].tolist()
        [0, 5]
    """
    plan = plan_levels(
        Setup.of(columns, decimal=decimal),
        Choices(opening=opening, curve=curve, order_by=order_by),
        accumulate=accumulate,
        session=session,
        corrections=corrections,
    )
    plan.copies_input = False
    warn_of(plan.files.notices)
    return score_frame(frame, plan)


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
    rows: bool = True,
    level_ups: bool | None = None,
    max_down: int | str | None = None,
) -> WordzHistory:
    """Like `score_wordz_levels`, with the players and the levels to write back.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        accumulate: Add up `points`, even if the frame has `total_points` or calls them `score`.
        opening: Each `player`'s `total_points` before the first row, such as an earlier run's
            players.
        decimal: The decimal mark, where text such as `2.500` could go either way.
        order_by: The column that puts each player's rows in order, if it has no usual name.
        session: The column that names a session within its player, if it has no usual name.
        corrections: Of cumulative totals, the latest counts, even if it is lower.
        curve: A table of `level` and `total_points`, in place of the formula.
        stored: Today's levels, with the columns `player` and `level`.
        rows: False leaves out the scored rows, and the work that only they need.
        level_ups: Whether to list the level-ups. They need every running total, so by default
            they are left out with the rows.
        max_down: How many players may go down: a count, or a share such as `"0.5%"`. Without it,
            every demotion is held back, with a warning.

    Returns:
        The scored rows, and the tables that `--players`, `--changes`, `--level-ups` and
        `--doubts` write. A table that was left out is None.

    Raises:
        CheckFailed: Nothing could be counted, or more players would go down than a `max_down` that
            was given. The error has the `result`.
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> sessions = pd.DataFrame({"player": "Wren", "points": [60, 70], "recorded_level": 0})
        >>> score_wordz_history(sessions).changes["level"].tolist()
        [1]
    """
    choices = Choices(
        opening=opening,
        stored=stored,
        curve=curve,
        order_by=order_by,
        max_down=max_down,
        rows=rows,
        players=True,
        changes=True,
        level_ups=rows if level_ups is None else level_ups,
    )
    plan = plan_levels(
        Setup.of(columns, decimal=decimal),
        choices,
        accumulate=accumulate,
        session=session,
        corrections=corrections,
    )
    batches, findings = _follow_players(frame, plan)
    history = WordzHistory(
        with_results(frame, batches) if rows else None,
        as_frame(findings.tables["players"]()),
        as_frame(findings.tables["changes"]()),
        output_frame(batches, plan, "level-ups") if choices.level_ups else None,
        as_frame(findings.tables["doubts"]()),
    )
    return _checked(history, findings)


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
        order_by: The column that puts each player's rows in order, if it has no usual name.
        curve: A table of `level` and `total_points`, in place of the formula.
        stored: Today's levels, with the columns `player` and `level`.
        max_down: How many players may go down: a count, or a share such as `"0.5%"`. Without it,
            every demotion is held back, with a warning.

    Returns:
        The scored words, and the tables that `--rounds` and `--players` write.

    Raises:
        CheckFailed: Nothing could be counted, or more players would go down than a `max_down` that
            was given. The error has the `result`.
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> log = pd.DataFrame({"word": ["par", "kiwi"], "kind": "required", "required_total": 2})
        >>> log = log.assign(player="Wren", round=1, mode="circle")
        >>> score_wordz_replay(log, language="fr").players["total_points"].tolist()
        [603]
    """
    setup = Setup.of(columns, trim=trim, decimal=decimal)
    choices = Choices(
        opening=opening,
        stored=stored,
        curve=curve,
        order_by=order_by,
        max_down=max_down,
        players=True,
        changes=stored is not None or opening is not None,
    )
    plan = plan_replay(setup, choices, language=language, tile_set=tile_set)
    batches, findings = _follow_players(frame, plan)
    replay = WordzReplay(
        with_results(frame, batches),
        output_frame(batches, plan, "rounds"),
        as_frame(findings.tables["players"]()),
        as_frame(findings.tables["changes"]()),
        as_frame(findings.tables["doubts"]()),
    )
    return _checked(replay, findings)
