"""A faulty program's map of premiums: as an array, as few findings, and as a drawing."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.games.scrabble.equipment.layout import MARKS, Layout, column_name
from pipeline.report.model import Row
from pipeline.verify.fault_model import SEVERAL, Mistake, Theory, Ways
from pipeline.verify.suites.board.known_faults import (
    KIND_MISTAKES,
    SQUARES,
    changes_of,
    kinds_on,
    wrong_squares,
)
from pipeline.verify.suites.board.random_games import Square
from pipeline.wording import visible

_KINDS = list(SQUARES)


@cache
def _right_map(layout: Layout) -> Ints:
    kinds = [[_KINDS.index(premium or "plain") for premium in row] for row in layout.premiums]
    return np.pad(kinds, 1).ravel()


def program_map(layout: Layout, ways: Ways) -> Ints:
    """By square number, the place in SQUARES of the kind that a program with these mistakes has."""
    right = _right_map(layout)
    kinds = right.copy()
    for step, way in ways.items():
        if step[:2] in SQUARES:
            for kind, actual in zip(step.split(), way.split(), strict=True):
                kinds[right == _KINDS.index(kind)] = _KINDS.index(actual)
    for step, way in ways.items():
        if step[0].isdecimal():
            kinds[list(map(int, step.split()))] = _KINDS.index(way)
    return kinds


def kind_mistakes(layout: Layout, tried: Collection[str]) -> Iterator[Mistake]:
    """Those that change only such kinds of the board's squares as were `tried`."""
    on_board = set(chain(*layout.premiums))
    for mistake in KIND_MISTAKES:
        changes = {kind: own for kind, own in changes_of(mistake).items() if kind in on_board}
        if changes and changes.keys() <= set(tried) and {*changes.values()} <= {*kinds_on(layout)}:
            yield mistake


def _squares(layout: Layout, theory: Theory) -> pd.DataFrame:
    """A row for each square: `expected`, `actual`, and whether it `is_read` and `is_listed`."""
    places = list(product(range(layout.height), range(layout.width)))
    squares = pd.DataFrame({"place": places}, list(map(layout.number_of, places)))
    squares["expected"] = squares["place"].map(layout.kind_of)
    squares["actual"] = np.take(_KINDS, program_map(layout, theory.ways)[squares.index])
    squares["is_read"] = squares.index.astype(str).isin(theory.measured)
    squares["is_listed"] = squares.index.astype(str).isin(list(theory.ways))
    return squares


def with_squares_merged(theory: Theory, layout: Layout) -> Theory:
    """Make one mistake of the squares that are wrong alike, and name whole kinds as such."""
    squares = _squares(layout, theory)
    known = squares[squares["is_read"] | squares["is_listed"]]
    kinds = known.groupby("expected")["actual"].agg(["first", "nunique", "size"])
    fewest = (squares["expected"].value_counts() / 2).clip(lower=SEVERAL)[kinds.index]
    whole = kinds.loc[(kinds["nunique"] == 1) & (kinds["size"] >= fewest), "first"]

    mistakes = [mistake for mistake in theory.mistakes if not mistake.step.isdecimal()]
    listed = squares[squares["is_listed"]]
    for mistake in kind_mistakes(layout, whole.index):
        changes = pd.Series(changes_of(mistake)).filter(whole.index)
        if (whole[changes.index] == changes).all() and changes.index.isin(listed["expected"]).all():
            mistakes.append(mistake)
            listed = listed[~listed["expected"].isin(changes.index)]
    for (_, actual), alike in listed.groupby(["expected", "actual"]):
        mistakes.append(wrong_squares(layout, alike.index.tolist(), actual))
    return replace(theory, mistakes=tuple(mistakes))


def with_map(row: Row, theory: Theory, layout: Layout, *, is_all_said: bool) -> dict[str, Any]:
    """Add the program's `map`; and to a list of squares whether it is `complete`, also in words."""
    squares, row = _squares(layout, theory), dict(row)
    is_wrong, is_read = squares["actual"] != squares["expected"], squares["is_read"]
    marks = squares["actual"].replace("plain", "").map(MARKS)
    marks = marks.mask(is_wrong, "[" + marks + "]").where(is_wrong | is_read, "?")
    legend = "[ ] wrong in your program" + ("" if is_read.all() else "  ? not measured")
    if is_read.mean() > 1 / 2:
        row["map"] = drawn_board(layout, marks.set_axis(squares["place"]).to_dict(), legend)
    if "squares" in row:
        row["complete"] = bool(is_all_said and is_read.all())
        row["message"] += "" if row["complete"] else "; other squares may be wrong too"
    return row


def drawn_board(layout: Layout, cells: Mapping[Square, str], legend: str) -> list[str]:
    """The board as lines of text. A square that has no cell shows its premium."""
    lines = ["  " + "".join(f"{column_name(column):^3}" for column in range(layout.width))]
    for row, premiums in enumerate(layout.premiums):
        squares = (cells.get((row, column), MARKS[own]) for column, own in enumerate(premiums))
        lines.append(f"{row + 1:>2}" + "".join(f"{square:^3}" for square in squares))
    marks = "  ".join(f"{MARKS[kind]} {kind}" for kind in kinds_on(layout) if kind != "plain")
    return [*(visible(line.rstrip()) for line in lines), f"{legend}  {marks}"]
