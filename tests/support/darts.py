"""A whole game in one module: a dart scores its sector times its ring."""

import pandas as pd
import typer

from pipeline.columns.numbers import whole_numbers
from pipeline.commands.game import Game
from pipeline.commands.invocation import Invocation
from pipeline.commands.options import InputOptions, Paths, RunOptions, command
from pipeline.engine.job import PLAYER, Column, Job, Result
from pipeline.verify.subject import Subject


def score(frame, checks, options):
    sectors = whole_numbers(frame["sector"], "sector", checks, options.marks, 1, 20)
    rings = whole_numbers(frame["ring"], "ring", checks, options.marks, 1, 3)
    return pd.DataFrame({"points": sectors.values * rings.values})


THROWS = Job(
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
    Invocation(running, reading).score(THROWS, inputs)


def subject(options, files):
    def random_cases(random, size):
        return [random.integers(1, 21, size), random.integers(1, 4, size)]

    return Subject(THROWS, options, lambda: [(20, 3), (1, 1), (21, 1)], random_cases)


DARTS = Game([app], subjects={"darts": subject})
