"""Corners, each of which touches one to three tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Values,
    factorize,
    labels_for_codes,
    offsets_of,
    to_arrow,
)
from pipeline.columns.checks import Checks
from pipeline.columns.numbers import Flaw, read_numbers
from pipeline.columns.text import compact_text, matches, text_or_empty
from pipeline.engine.job import PLAYER, Column, Result, RowJob, Settings
from pipeline.games.catan.rules import MOST_AT_A_CORNER, ROBBER, corner_odds, pips
from pipeline.games.catan.score_tokens import TOKEN_CODES, refuse_non_tokens
from pipeline.report.aggregate import Aggregate
from pipeline.report.spread import Best, spread_of

# As in 6/9/2004, 2004-06-09 and 3-Jun.
_MONTH = r"(jan|f[eé][bv]|mar|a[pv]r|ma[iy]|ju[inl]|a[uo]|sep|oct|nov|d[eé]c)\pL*\.?"
_DATE_FORMS = (
    r"\d\d?[/.]\d\d?[/.]\d{2,4}",
    r"\d\d?/\d\d?",
    r"(19|20)\d\d-\d\d-\d\d([T ].*)?",
    r"\d\d?-\d\d?-(19|20)\d\d",
    rf"(?i:(\d\d?[- ])?{_MONTH}([- ]\d+)?)",
)
_DATE = rf"^\s*({'|'.join(_DATE_FORMS)})\s*$"


def corner_lists(column: Values) -> tuple[pa.Array, Ints, Ints]:
    """The distinct corners' tokens, flat; each corner's offsets; and each row's corner."""
    array = to_arrow(column)
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return (
            array.flatten(),
            offsets_of(pc.list_value_length(array).fill_null(0).to_numpy()),
            np.arange(len(array)),
        )
    corners, codes = factorize(compact_text(array))
    text = pc.utf8_trim_whitespace(
        pc.replace_substring_regex(text_or_empty(corners), r'^\s*[\[(]|[\])]\s*$|"', "")
    )
    # A hyphen that follows nothing, or another separator, is a minus sign.
    text = pc.replace_substring_regex(text, r"([^\s;,|-])\s*[-–]\s*", r"\1;")
    lists = pc.split_pattern_regex(text, r"\s*[;,|]\s*|\s+")
    return lists.flatten(), lists.offsets.to_numpy(), codes


def _refuse_dates(column: Values, checks: Checks) -> None:
    if pa.types.is_nested(to_arrow(column).type):
        return
    corners, codes = factorize(compact_text(column))
    why = (
        '" is a date that a spreadsheet made of the corner; format the column as text, '
        "or write 6;9;4"
    )
    checks.refuse(
        matches(corners, _DATE).take(codes), "not_a_number", "numbers", 'numbers "', column, why
    )


def score_corners(frame: pd.DataFrame, checks: Checks, settings: Settings) -> pd.DataFrame:
    """The pips and odds of each corner in `numbers`."""
    _refuse_dates(frame["numbers"], checks)
    tokens, offsets, codes = corner_lists(frame["numbers"])
    counts = np.diff(offsets)
    owners = np.repeat(np.arange(len(counts)), counts)
    numbers = read_numbers(tokens, settings.number_format)

    # A corner answers for its worst token: no number, then the robber, then any other number.
    unreadable = ~numbers.readable & (numbers.flaws < Flaw.INEXACT)
    flaws = [unreadable, numbers.values == ROBBER, pips(numbers.values) == 0]
    rank = pd.Series(np.select(flaws, [numbers.flaws, len(Flaw), len(Flaw) + 1], len(Flaw) + 2))
    worst = rank.groupby(owners).idxmin().reindex(range(len(counts)), fill_value=len(tokens))
    culprits = pa.concat_arrays([tokens, pa.nulls(1, tokens.type)]).take(worst.to_numpy())
    refuse_non_tokens(
        read_numbers(culprits, settings.number_format).take(codes),
        labels_for_codes(codes, culprits),
        "numbers",
        checks,
    )
    too_many = (
        'numbers "',
        frame["numbers"],
        f'" lists too many tokens; a corner touches 1 to {MOST_AT_A_CORNER}',
    )
    checks.refuse((counts > MOST_AT_A_CORNER).take(codes), "too_many_tokens", "numbers", *too_many)

    return corner_odds(numbers.values, offsets).take(codes).reset_index(drop=True)


def _corner_aggregates(settings: Settings) -> Sequence[Aggregate[Any]]:
    best = ("player", "numbers", "pips", "hit_ways", "hit_probability", "red_tokens")
    return spread_of("pips", "Corners by pips"), Best("pips", "Best corners", best)


CATAN_CORNERS = RowJob[Settings](
    name="catan-corners",
    title="Catan corners",
    noun="corner",
    reads=(
        Column(
            "numbers",
            "One to three tokens: `6-9-4`, `6;9;4`, `6 9 4` or a list",
            aliases=("tokens", "jetons"),
            is_notation=True,
        ),
        PLAYER,
    ),
    adds=(
        Result("pips", "The sum of the tokens' pips"),
        Result("hit_ways", "The rolls, of 36, on which the corner produces"),
        Result("hit_probability", "That chance, to six decimals", decimals=6),
        Result("red_tokens", "How many of the tokens are 6 or 8"),
    ),
    main="pips",
    codes={**TOKEN_CODES, "too_many_tokens": "The corner lists more than three tokens."},
    score=score_corners,
    aggregates=_corner_aggregates,
)
