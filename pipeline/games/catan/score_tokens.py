"""Catan number tokens."""

import pandas as pd

from pipeline.columns.arrays import (
    Values,
)
from pipeline.columns.checks import Checks
from pipeline.columns.numbers import Numbers, read_numbers, refuse_flaws
from pipeline.engine.job import PLAYER, Column, Result, RowJob, Settings
from pipeline.games.catan.report import TOKEN_COUNTS
from pipeline.games.catan.rules import ROBBER, TOKENS, pips, token_odds

_WANTED = f"one of {', '.join(map(str, TOKENS))}"


TOKEN_CODES = {
    "robber": "The number is 7, which moves the robber and has no token.",
    "illegal_token": "Any other whole number that is not on a token.",
}


def refuse_non_tokens(numbers: Numbers, written: Values, name: str, checks: Checks) -> None:
    """Refuse the rows whose number is on no token. Messages quote what was `written`."""
    refuse_flaws(numbers, written, name, checks, _WANTED)
    robber = f"7 moves the robber, who has no token; a token is {_WANTED}"
    checks.refuse(numbers.values == ROBBER, "robber", name, robber)
    illegal = pips(numbers.values) == 0
    checks.refuse(
        illegal,
        "illegal_token",
        name,
        f'{name} "',
        written,
        f'" is on no token; it must be {_WANTED}',
    )


def score_tokens(frame: pd.DataFrame, checks: Checks, settings: Settings) -> pd.DataFrame:
    """The pips and odds of each token in `number`."""
    numbers = read_numbers(frame["number"], settings.number_format)
    refuse_non_tokens(numbers, frame["number"], "number", checks)
    return token_odds(numbers.values)


CATAN_TOKENS = RowJob[Settings](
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
    aggregates=lambda settings: [TOKEN_COUNTS],
    key_figures=("rows", "refused", "total", "red_tokens"),
)
