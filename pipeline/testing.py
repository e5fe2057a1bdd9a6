"""For the test suites of other scoring programs."""

import io
from collections.abc import Callable
from typing import Any, Literal

from pipeline.engine.delivery import Targets
from pipeline.engine.execute import Execution
from pipeline.engine.job import Options
from pipeline.engine.side_files import SideFiles
from pipeline.games.registry import subject_named
from pipeline.games.tiles.loading import Tiles
from pipeline.render.terminal import console_on, print_section
from pipeline.verify.cases import DEFAULT_ROWS, Suite
from pipeline.verify.per_case import FromFunction
from pipeline.verify.plan import Verify, run_suite

__all__ = ["assert_scorer"]


def assert_scorer(
    job: str,
    function: Callable[..., Any],
    *,
    rows: int = DEFAULT_ROWS,
    seed: int = 0,
    valid_only: bool = False,
    rules: Literal["plain", "tournament"] = "plain",
    tile_set: Tiles = None,
) -> None:
    """Fail, with the diagnosis, unless the function agrees with the rules on a seeded suite.

    It takes the job's columns by name, and returns the main result or raises to refuse.
    """
    __tracebackhide__ = True
    subject = subject_named(job, Options(), SideFiles(), {"rules": rules, "tile_set": tile_set})
    answerer = FromFunction(subject.job, subject.options, function)
    plan = Verify(subject.job, subject.options, subject=subject, answerer=answerer)
    summary = run_suite(plan, Suite(subject, rows, seed, valid_only), Targets(), Execution(), [])
    if summary.needs_action:
        message = io.StringIO()
        for section in summary.sections:
            if section.rows and (
                section.key == "diagnoses"
                or (section.key == "difference_examples" and summary.figure("unexplained"))
            ):
                print_section(console_on(message), section)
        raise AssertionError(f"{summary.headline}\n{message.getvalue()}")
