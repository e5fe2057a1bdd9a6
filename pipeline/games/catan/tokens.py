"""Catan number tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import (
    Ints,
    labels_for_codes,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.numbers import Numbers, read_numbers, refuse_flaws
from pipeline.engine.job import PLAYER, Column, Job, Options, Result
from pipeline.games.catan.drawings import TOKEN_DRAWING
from pipeline.summary.model import Figure, Findings, Section
from pipeline.summary.tally import Tally

ROLLS = 36
ROBBER = 7
TOKENS = (2, 3, 4, 5, 6, 8, 9, 10, 11, 12)
_WANTED = f"one of {', '.join(map(str, TOKENS))}"

# By number, from 0 to 13. Whatever is no token has no pips.
PIPS = np.bincount(
    [sum(dice) for dice in product(range(1, 7), repeat=2) if sum(dice) != ROBBER], minlength=14
)
RED_PIPS = PIPS.max()
_FRACTIONS = pa.array([f"{ways}/{ROLLS}" for ways in range(ROLLS + 1)])
PROBABILITIES = pa.array([round(ways / ROLLS, 6) for ways in range(ROLLS + 1)])
_PERCENTS = pa.array([round(100 * ways / ROLLS, 2) for ways in range(ROLLS + 1)])

TOKEN_CODES = {
    "robber": "The number is 7, which moves the robber and has no token.",
    "illegal_token": "Any other whole number that is not on a token.",
}


def refuse_non_tokens(numbers: Numbers, written: Any, name: str, checks: Checks) -> None:
    """Refuse the rows whose number is on no token. Messages quote what was `written`."""
    refuse_flaws(numbers, written, name, checks, _WANTED)
    robber = f"7 moves the robber, who has no token; a token is {_WANTED}"
    checks.refuse(numbers.values == ROBBER, "robber", name, robber)
    illegal = PIPS.take(numbers.values, mode="clip") == 0
    checks.refuse(
        illegal,
        "illegal_token",
        name,
        f'{name} "',
        written,
        f'" is on no token; it must be {_WANTED}',
    )


def score_tokens(frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
    """The pips and odds of each token in `number`."""
    numbers = read_numbers(frame["number"], options.marks)
    refuse_non_tokens(numbers, frame["number"], "number", checks)
    pips = PIPS.take(numbers.values, mode="clip")
    ways = pips.astype(np.int32)
    rows = frame_of(
        {
            "number": numbers.values,
            "pips": pips,
            "ways": pips,
            "fraction": labels_for_codes(ways, _FRACTIONS),
            "probability": labels_for_codes(ways, PROBABILITIES),
            "percent": labels_for_codes(ways, _PERCENTS),
        }
    )
    rows["is_red"] = rows["pips"] == RED_PIPS
    rows["complement"] = 2 * ROBBER - rows["number"]
    rows["rank"] = RED_PIPS + 1 - rows["pips"]
    return rows


def token_table() -> list[dict[str, Any]]:
    """The ten tokens with all their results."""
    scored = CATAN_TOKENS.run_columns({"number": pa.array(TOKENS)}, Options())
    return scored.table().select(["number", *scored.adds]).to_pylist()


def token_section(counts: Ints | None = None) -> Section:
    """The ten-token table, with how often each was seen."""
    rows = [
        row if counts is None else {**row, "rows": int(counts[row["number"]])}
        for row in token_table()
    ]
    columns = (
        "number",
        "pips",
        "fraction",
        "probability",
        "percent",
        "is_red",
        "complement",
        "rank",
        "rows",
    )
    return Section("tokens", "The ten tokens", columns, rows, drawing=TOKEN_DRAWING)


@dataclass(frozen=True)
class TokenCounts:
    def measure(self, scored: Scored) -> Ints:
        return np.bincount(scored.values("number") * scored.good, minlength=len(PIPS))

    def merge(self, earlier: Ints, later: Ints) -> Ints:
        return earlier + later

    def report(self, state: Ints) -> Findings:
        reds = Figure("red_tokens", "Red tokens", int(state[PIPS == RED_PIPS].sum()))
        return Findings(figures=[reds], sections=[token_section(state)])


def _token_tallies(options: Options) -> Sequence[Tally]:
    return (TokenCounts(),)


CATAN_TOKENS = Job[Options](
    name="catan-tokens",
    title="Catan tokens",
    noun="token",
    reads=(
        Column(
            "number", "The number on the token", "whole number", aliases=("token", "jeton", "الرقم")
        ),
        PLAYER,
    ),
    adds=(
        Result("pips", "The dots under the number"),
        Result("ways", "The rolls, of 36, that give it"),
        Result("fraction", "`ways` over 36, not reduced"),
        Result("probability", "The chance, to six decimals", decimals=6),
        Result("percent", "The chance in percent, to two decimals", decimals=2),
        Result("is_red", "True for 6 and 8"),
        Result("complement", "The other token with the same odds"),
        Result("rank", "1 for the likeliest, 5 for the rarest"),
    ),
    main="pips",
    codes=TOKEN_CODES,
    score=score_tokens,
    tallies=_token_tallies,
    key_figures=("rows", "refused", "total", "red_tokens"),
)
