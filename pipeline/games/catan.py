"""Catan number tokens, and the corners that touch them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, arrow, distinct, frame_of, labelled, offsets_of, segment_sums
from pipeline.columns.checks import Checks
from pipeline.columns.groups import reduce_by
from pipeline.columns.numbers import Flaw, Numbers, read_numbers, refuse_flaws
from pipeline.columns.text import compact_text, filled
from pipeline.games.job import PLAYER, Column, Job, Options, Result
from pipeline.summary.model import Figure, Findings, Section
from pipeline.summary.spread import Best, Spread
from pipeline.summary.tally import Tally

ROLLS = 36
ROBBER = 7
MOST_AT_A_CORNER = 3
TOKENS = (2, 3, 4, 5, 6, 8, 9, 10, 11, 12)
_WANTED = f"one of {', '.join(map(str, TOKENS))}"

# By number, from 0 to 13. Whatever is no token has no pips.
PIPS = np.bincount([sum(dice) for dice in product(range(1, 7), repeat=2) if sum(dice) != ROBBER], minlength=14)
_RED_PIPS = PIPS.max()
_FRACTIONS = pa.array([f"{ways}/{ROLLS}" for ways in range(ROLLS + 1)])
_PROBABILITIES = pa.array([round(ways / ROLLS, 6) for ways in range(ROLLS + 1)])
_PERCENTS = pa.array([round(100 * ways / ROLLS, 2) for ways in range(ROLLS + 1)])

_TOKEN_CODES = {
    "robber": "The number is 7, which moves the robber and has no token.",
    "illegal_token": "Any other whole number that is not on a token.",
}


def _refuse_non_tokens(numbers: Numbers, written: Any, name: str, checks: Checks) -> None:
    refuse_flaws(numbers, written, name, checks, _WANTED)
    robber = f"7 moves the robber, who has no token; a token is {_WANTED}"
    checks.refuse(numbers.values == ROBBER, "robber", name, robber)
    illegal = PIPS.take(numbers.values, mode="clip") == 0
    checks.refuse(illegal, "illegal_token", name, f'{name} "', written, f'" is on no token; it must be {_WANTED}')


def score_tokens(frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
    numbers = read_numbers(frame["number"], options.marks)
    _refuse_non_tokens(numbers, frame["number"], "number", checks)
    pips = PIPS.take(numbers.values, mode="clip")
    ways = pips.astype(np.int32)
    rows = frame_of(
        {
            "number": numbers.values,
            "pips": pips,
            "ways": pips,
            "fraction": labelled(ways, _FRACTIONS),
            "probability": labelled(ways, _PROBABILITIES),
            "percent": labelled(ways, _PERCENTS),
        }
    )
    rows["is_red"] = rows["pips"] == _RED_PIPS
    rows["complement"] = 2 * ROBBER - rows["number"]
    rows["rank"] = _RED_PIPS + 1 - rows["pips"]
    return rows


def token_table() -> list[dict[str, Any]]:
    """The ten tokens with all their results."""
    scored = CATAN_TOKENS.run_columns({"number": pa.array(TOKENS)}, Options())
    return scored.table().select(["number", *scored.adds]).to_pylist()


def corner_lists(column: Any) -> tuple[pa.Array, Ints, Ints]:
    """The tokens of the distinct corners, flat; the offsets of each corner; and each row's corner."""
    array = arrow(column)
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return (array.flatten(), offsets_of(pc.list_value_length(array).fill_null(0).to_numpy()), np.arange(len(array)))
    corners, codes = distinct(compact_text(array))
    text = pc.utf8_trim_whitespace(pc.replace_substring_regex(filled(corners), r'^\s*[\[(]|[\])]\s*$|"', ""))
    # A hyphen that follows nothing, or another separator, is a minus sign.
    text = pc.replace_substring_regex(text, r"([^\s;,|-])\s*[-–]\s*", r"\1;")
    lists = pc.split_pattern_regex(text, r"\s*[;,|]\s*|\s+")
    return lists.flatten(), lists.offsets.to_numpy(), codes


def score_corners(frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
    tokens, offsets, codes = corner_lists(frame["numbers"])
    counts = np.diff(offsets)
    owners = np.repeat(np.arange(len(counts)), counts)
    numbers = read_numbers(tokens, options.marks)
    pips = PIPS.take(numbers.values, mode="clip")

    # A corner answers for its worst token: no number, then the robber, then any other number.
    unreadable = ~numbers.readable & (numbers.flaws < Flaw.INEXACT)
    severity = np.select([unreadable, numbers.values == ROBBER, pips == 0], [numbers.flaws, 20, 21], 22).astype(
        np.int64
    )
    worst = np.minimum(
        reduce_by(owners, len(counts), severity << 32 | np.arange(len(tokens)), "min") & 0xFFFFFFFF, len(tokens)
    )
    culprits = pa.concat_arrays([tokens, pa.nulls(1, tokens.type)]).take(worst)
    _refuse_non_tokens(read_numbers(culprits, options.marks).take(codes), labelled(codes, culprits), "numbers", checks)
    too_many = ('numbers "', frame["numbers"], f'" lists too many tokens; a corner touches 1 to {MOST_AT_A_CORNER}')
    checks.refuse((counts > MOST_AT_A_CORNER).take(codes), "too_many_tokens", "numbers", *too_many)

    touched = np.zeros((len(counts), len(PIPS)), bool)
    touched[owners, np.clip(numbers.values, 0, len(PIPS) - 1)] = True
    hit_ways = (touched @ PIPS).take(codes)
    return frame_of(
        {
            "pips": segment_sums(pips, offsets).take(codes),
            "hit_ways": hit_ways,
            "hit_probability": labelled(hit_ways, _PROBABILITIES),
            "red_tokens": segment_sums(pips == _RED_PIPS, offsets).take(codes),
        }
    )


def token_section(counts: Ints | None = None) -> Section:
    """The ten-token table, with how often each was seen."""
    rows = [row if counts is None else {**row, "rows": int(counts[row["number"]])} for row in token_table()]
    columns = ("number", "pips", "fraction", "probability", "percent", "is_red", "complement", "rank", "rows")
    return Section("tokens", "The ten tokens", columns, rows, drawing="tokens")


@dataclass(frozen=True)
class TokenCounts:
    def measure(self, scored: Scored) -> Ints:
        return np.bincount(scored.values("number") * scored.good, minlength=len(PIPS))

    def merge(self, earlier: Ints, later: Ints) -> Ints:
        return earlier + later

    def report(self, state: Ints) -> Findings:
        reds = Figure("red_tokens", "Red tokens", int(state[PIPS == _RED_PIPS].sum()))
        return Findings(figures=[reds], sections=[token_section(state)])


def _token_tallies(options: Options) -> Sequence[Tally]:
    return (TokenCounts(),)


def _corner_tallies(options: Options) -> Sequence[Tally]:
    best = ("player", "numbers", "pips", "hit_ways", "hit_probability", "red_tokens")
    return Spread("pips", "Corners by pips"), Best("pips", "Best corners", best)


CATAN_TOKENS = Job(
    name="catan-tokens",
    title="Catan tokens",
    noun="token",
    reads=(Column("number", "The number on the token", "whole number"), PLAYER),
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
    codes=_TOKEN_CODES,
    score=score_tokens,
    tallies=_token_tallies,
)

CATAN_CORNERS = Job(
    name="catan-corners",
    title="Catan corners",
    noun="corner",
    reads=(Column("numbers", "One to three tokens: `6-9-4`, `6;9;4`, `6 9 4` or a list"), PLAYER),
    adds=(
        Result("pips", "The sum of the tokens' pips"),
        Result("hit_ways", "The rolls, of 36, on which the corner produces"),
        Result("hit_probability", "That chance, to six decimals", decimals=6),
        Result("red_tokens", "How many of the tokens are 6 or 8"),
    ),
    main="pips",
    codes={**_TOKEN_CODES, "too_many_tokens": "The corner lists more than three tokens."},
    score=score_corners,
    tallies=_corner_tallies,
)
