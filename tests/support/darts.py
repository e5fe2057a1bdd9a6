"""A whole game in one module: a dart scores its sector times its ring."""

import pandas as pd
import typer

from pipeline.cli.invocation import Invocation
from pipeline.cli.options import Game, InputOptions, Paths, RunOptions, command
from pipeline.columns.numbers import whole_numbers
from pipeline.engine.job import PLAYER, Column, Result, RowJob
from pipeline.verify.spec import VerifySpec


def score(frame, checks, settings):
    sectors = whole_numbers(frame["sector"], "sector", checks, settings.number_format, 1, 20)
    rings = whole_numbers(frame["ring"], "ring", checks, settings.number_format, 1, 3)
    return pd.DataFrame({"points": sectors.values * rings.values})


THROWS = RowJob(
    name="darts",
    title="Darts",
    noun="throw",
    reads=(
        Column("sector", "1 to 20", "whole number"),
        Column("ring", "1 to 3", "whole number"),
        PLAYER,
    ),
    adds=(Result("points", "The sector times the ring"),),
    main="points",
    codes={},
    score=score,
)

app = typer.Typer()


@command(app, "darts throws.csv")
def darts(inputs: Paths, running: RunOptions, reading: InputOptions):
    """Score darts."""
    call = Invocation(running, reading)
    call.score(call.setup.plan(THROWS), inputs)


def spec(settings, files):
    def random_cases(random, size):
        return [random.integers(1, 21, size), random.integers(1, 4, size)]

    return VerifySpec(THROWS, settings, lambda: [(20, 3), (1, 1), (21, 1)], random_cases)


DARTS = Game([app], verify_specs={"darts": spec})
