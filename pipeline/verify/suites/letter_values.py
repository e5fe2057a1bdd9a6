"""Reads a program's letter values off its answers to plays that differ in one letter.

A series is one play with each letter in turn on one square. Whatever else is wrong with the program
mostly moves a series as a whole, so a wrong letter stands off the line that the others lie on.
"""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.verify.comparison import REFUSAL, are_numbers
from pipeline.verify.fault_model import LACKING, SEVERAL, Theory
from pipeline.verify.suites.words import LetterModel

# Past these shares of refusals, or of one answer, a series says nothing about single letters.
_MOST_REFUSED, _MOST_ALIKE = 0.25, 0.6


def _line(expected: Ints, answers: Ints, has_other_letters: bool) -> tuple[float, float]:
    """The factor and the amount that turn our results into most of these answers, if any do."""
    if (answers == expected).mean() >= 1 / 4:
        return 1, 0
    rises, runs = np.subtract.outer(answers, answers), np.subtract.outer(expected, expected)
    factor = pd.Series(rises[runs > 0] / runs[runs > 0]).mode().max()
    amounts = pd.Series(answers - factor * expected).round(6).value_counts(normalize=True)
    if factor > 0 and amounts.iloc[0] > 1 / 2:
        return factor, amounts.index[0]
    # Most values may be wrong, and then only a play of one letter shows its own.
    return (np.nan, 0) if has_other_letters else (1, 0)


def _readings(series: pd.DataFrame) -> pd.DataFrame:
    """Add the `value` that each answer shows, and scale `weight` to the program's own."""
    answered = series[are_numbers(series["answer"].to_numpy())]
    is_flat = (answered["answer"].value_counts() > _MOST_ALIKE * len(series)).any()
    if is_flat or len(answered) < (1 - _MOST_REFUSED) * len(series):
        return series.assign(value=np.nan)
    has_others = (series["expected"] != series["right"] * series["weight"]).any()
    expected, answers = answered["expected"].to_numpy(), answered["answer"].to_numpy()
    factor, amount = _line(expected, answers, has_others)
    errors = (answered["answer"] - amount) / factor - answered["expected"]
    values = (series["right"] + errors / series["weight"]).round(6)
    values = values.mask(series["answer"] == REFUSAL, LACKING)
    return series.assign(value=values, weight=(factor * series["weight"]).round(6))


def _value(readings: pd.DataFrame) -> int | None:
    """The value that one letter's readings agree on, if any.

    A bonus for the letter would read the same too, but only under one weight.
    """
    if len(readings) >= SEVERAL and (readings["value"] == LACKING).all():
        return LACKING
    readings = readings[(readings["value"] % 1 == 0) & (readings["value"].abs() < -LACKING)]
    by_value = readings.groupby("value")["weight"].agg(["size", "nunique"])
    votes = by_value.loc[by_value["nunique"] > 1, "size"].nlargest(2)
    if votes.empty or votes.iloc[0] < max(SEVERAL, 2 * votes.iloc[1:].sum()):
        return None
    value, is_right = votes.index[0], readings["value"] == readings["right"]
    # A wrong value must also outvote the right one clearly, under whatever weights that was read.
    is_outvoted = votes.iloc[0] < 2 * (is_right & (readings["value"] != value)).sum()
    return None if is_outvoted else int(value)


def measured_letters(model: LetterModel, answers: Ints) -> Theory:
    """Read the values off some series. `model` is of their cases, in the alphabet's order."""
    letters = list(map(model.tile_set.symbols.index, model.tile_set.letters))
    rows = np.arange(len(answers))
    plays = pd.DataFrame({"series": rows // len(letters), "symbol": np.resize(letters, len(rows))})
    plays["answer"] = answers
    plays["expected"] = Theory().predict(model)
    plays["right"] = model.values[plays["symbol"]]
    plays["weight"] = model.terms({}).matrix(len(model.values))[rows, plays["symbol"]]
    # Only the square that varies counts, though the rest of the play may have the letter too.
    plays["weight"] = plays.groupby("series")["weight"].transform("min")
    readings = pd.concat(_readings(series) for _, series in plays.groupby("series"))
    readings = readings[(readings["weight"] != 0) & readings["value"].notna()]

    shown = {symbol: _value(own) for symbol, own in readings.groupby("symbol")}
    values = {int(symbol): value for symbol, value in shown.items() if value is not None}
    if 2 * len(values) < len(letters):
        # Where most letters cannot be read, the others may agree by chance.
        return Theory()
    wrong = {symbol: value for symbol, value in values.items() if value != model.values[symbol]}
    return Theory(wrong_values=wrong, measured=frozenset(values))
