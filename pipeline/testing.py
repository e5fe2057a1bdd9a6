"""For the test suites of other scoring programs."""

import io
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

import pandas as pd

from pipeline.engine.delivery import Targets
from pipeline.engine.execute import Execution, run_tasks
from pipeline.engine.files import run_files
from pipeline.engine.job import Options
from pipeline.engine.side_files import SideFiles
from pipeline.games.registry import subject_named
from pipeline.games.tiles.loading import Tiles
from pipeline.render.terminal import console_on, print_notices, print_section
from pipeline.summary.model import Summary
from pipeline.tables.frames import frame_loads
from pipeline.tables.reading.base import ReadOptions
from pipeline.verify.baselines import Baseline
from pipeline.verify.calls import FromFunction
from pipeline.verify.cases import DEFAULT_ROWS, Suite
from pipeline.verify.limits import Limits
from pipeline.verify.plan import Verify, run_suite

__all__ = ["assert_scorer"]

Path: TypeAlias = str | os.PathLike[str]


def assert_scorer(
    job: str,
    function: Callable[..., Any],
    *,
    rows: int = DEFAULT_ROWS,
    seed: int = 0,
    valid_only: bool = False,
    rules: Literal["plain", "tournament"] = "plain",
    tile_set: Tiles = None,
    board: Path | None = None,
    bingo_bonus: int = 50,
    cases: Path | pd.DataFrame | None = None,
    baseline: Path | None = None,
    against: Path | None = None,
    allow_changed: bool = False,
    without: str | Iterable[str] = (),
    max_length: int | None = None,
) -> None:
    """Fail, with the diagnosis, unless the function agrees with the rules on a seeded suite.

    It takes the job's columns by name, and returns the main result or raises to refuse. The
    arguments mean what the options of `scorepipe verify` mean.
    """
    __tracebackhide__ = True
    files = SideFiles()
    choices = {"rules": rules, "tile_set": tile_set, "board": board, "bingo_bonus": bingo_bonus}
    subject = subject_named(job, Options(), files, choices)
    answerer = FromFunction(subject.job, subject.options, function)
    limits = Limits.of(
        subject, [without] if isinstance(without, str) else list(without), max_length, answerer
    )
    saved, earlier = (os.fspath(path) if path else None for path in (baseline, against))
    plan = Verify(
        subject.job,
        subject.options,
        subject=subject,
        answerer=answerer,
        valid_only=valid_only,
        baseline=Baseline.load(saved, earlier, subject.job, files),
        allow_changed=allow_changed or bool(against),
        limits=limits,
    )
    if cases is None:
        suite = Suite(subject, rows, seed, valid_only, limits)
        summary = run_suite(plan, suite, Targets(), Execution(), [])
    elif isinstance(cases, pd.DataFrame):
        tasks = plan.tasks(frame_loads(cases, plan.wanted(), "cases")[0])
        summary = run_tasks(plan, tasks, float, [], Targets(), Execution(), [])
    else:
        summary = run_files(plan, [os.fspath(cases)], ReadOptions(), Targets(), Execution(), [])
    if summary.needs_action:
        raise AssertionError(_failure(summary))
    # What the user asked to leave out needs no warning.
    if not without and max_length is None:
        for notice in limits.notices():
            warnings.warn(notice, stacklevel=2)


def _failure(summary: Summary) -> str:
    shown = {"diagnoses", "patterns", "changed"}
    if summary.figure("unexplained"):
        shown.add("difference_examples")
    message = io.StringIO()
    print_notices(console_on(message), summary.notices)
    for section in summary.sections:
        if section.rows and section.key in shown:
            print_section(console_on(message), section)
    return f"{summary.headline}\n{message.getvalue()}"
