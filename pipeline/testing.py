"""For the test suites of other scoring programs."""

import io
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import pandas as pd

from pipeline.engine.delivery import Execution, Targets
from pipeline.engine.inputs import Input, TableInput
from pipeline.engine.job import Settings
from pipeline.engine.run import run
from pipeline.engine.side_files import SideFiles
from pipeline.games.tiles.loading import Tiles
from pipeline.option_names import Option, in_api
from pipeline.report.model import Priority, Summary
from pipeline.report.render.terminal import (
    console_on,
    has_tests,
    print_conclusions,
    print_notices,
    print_section,
)
from pipeline.tables.frames import FrameInput, warn_of
from pipeline.tables.locations import path_of
from pipeline.tables.reading.base import ReadOptions
from pipeline.verify.baselines import Baseline
from pipeline.verify.cases import DEFAULT_ROWS, Limits, Suite, chosen_suite
from pipeline.verify.option_names import AGAINST, BASELINE
from pipeline.verify.plan import Verify
from pipeline.verify.programs.child import as_text
from pipeline.verify.programs.per_case import FromFunction
from pipeline.verify.suites import verify_spec

__all__ = ["assert_scorer", "refuses"]

Path: TypeAlias = str | os.PathLike[str]


def assert_scorer(
    job: str,
    function: Callable[..., Any],
    *,
    rows: int = DEFAULT_ROWS,
    seed: int = 0,
    valid_only: bool = False,
    rules: Literal["plain", "tournament"] | None = None,
    tile_set: Tiles = None,
    board: Path | None = None,
    bingo_bonus: int = 50,
    curve: Path | pd.DataFrame | None = None,
    cases: Path | pd.DataFrame | None = None,
    baseline: Path | None = None,
    against: Path | None = None,
    allow_changed: bool = False,
    without: str | Iterable[str] = (),
    max_length: int | None = None,
    suite: Literal["games", "strict"] | None = None,
) -> None:
    """Fail, with the diagnosis, unless the function agrees with the rules on a seeded suite.

    Args:
        job: Whose rules apply, such as `scrabble`, `board` or `wordz-levels`.
        function: Takes the job's columns by name. It returns the main result, or raises to refuse.
        rows: How many cases to make.
        seed: The seed of the random cases.
        valid_only: Leave out the cases that the rules refuse.
        rules: `tournament` adds blanks, bingos and adjustments to `scrabble`.
        tile_set: A built-in name, the path of a table, or each letter's value.
        board: `standard`, `super`, or the path of a grid.
        bingo_bonus: The points for playing seven tiles.
        curve: A table of `level` and `total_points`, in place of the formula for levels.
        cases: Cases of your own, in place of the suite.
        baseline: A file of differences that are known, and so pass.
        against: An earlier run's verdicts. Only what broke since then fails.
        allow_changed: Pass cases that were wrong, and are wrong differently now.
        without: Columns that the function lacks. Cases that need them are left out.
        max_length: Use only words of at most so many letters.
        suite: For `board`, `strict` adds plays that are bent, broken or too long.

    Raises:
        AssertionError: The function differs from the rules.
        ScorepipeError: An argument is wrong, or a file cannot be read.

    Example:
        >>> assert_scorer("catan-tokens", lambda number: 6 - abs(7 - number), valid_only=True)
    """
    __tracebackhide__ = True
    # As a decorator, this would put its own frame at the end of pytest's traceback.
    with in_api():
        files = SideFiles()
        choices = {
            "rules": rules,
            "tile_set": tile_set,
            "board": board,
            "bingo_bonus": bingo_bonus,
            "curve": curve,
        }
        spec = chosen_suite(verify_spec(job, Settings(), files, choices), suite)
        saved = None if baseline is None else path_of(baseline, BASELINE)
        earlier = None if against is None else path_of(against, AGAINST)
        known = Baseline.load(saved, earlier, spec, files, cases is not None)
        answerer = FromFunction(spec.job, spec.settings, function)
        limits = Limits.of(
            spec, [without] if isinstance(without, str) else list(without), max_length, answerer
        )
        made = Suite(spec, rows, seed, valid_only, limits, known)
        allow_changed |= bool(against)
        plan = Verify(
            spec.job, spec.settings, suite=made, answerer=answerer, allow_changed=allow_changed
        )
        if cases is None:
            source = made.as_input()
        elif isinstance(cases, pd.DataFrame):
            source = Input(FrameInput(cases, plan.wanted(), "cases").loads())
        else:
            source = TableInput(plan, [path_of(cases, Option("cases"))], ReadOptions(), [])
        summary = run(plan, source, Targets(), Execution(), files.notices)
        if summary.needs_action:
            raise AssertionError(_failure(summary))
        # What the user asked to leave out needs no warning.
        if not without and max_length is None:
            files.notices += limits.notices()
    warn_of(files.notices)


def refuses(call: Callable[[], Any]) -> bool:
    """Whether a call refuses its case: it raises, or returns None, NaN or empty text.

    Args:
        call: Calls the function under test, and returns its answer.

    Returns:
        What `verify` would count as a refusal.

    Raises:
        NameError: The function is not imported, which must not pass for a refusal.

    Example:
        >>> refuses(lambda: int("six")), refuses(lambda: 0)
        (True, False)
    """
    try:
        return as_text(call()).strip().lower() in ("", "nan")
    except NameError:
        raise
    except Exception:
        return True


def _failure(summary: Summary) -> str:
    message = io.StringIO()
    console = console_on(message)
    rest = "scorepipe verify can write them all"
    sections = [replace(section, rest=rest) for section in summary.shown_sections if section.rows]
    conclusions = [section for section in sections if section.priority == Priority.CONCLUSION]
    print_notices(console, summary.shown_notices)
    print_conclusions(console, conclusions)
    for section in sections:
        if section.key in ("changed", "difference_examples") and not has_tests(conclusions):
            print_section(console, section)
    return f"{summary.headline}\n{message.getvalue()}"
