"""Wordz words and rounds on DataFrames."""

import pandas as pd

from pipeline.api.arguments import public
from pipeline.engine.in_memory import Columns, DecimalMark, score_frame
from pipeline.engine.setup import Setup
from pipeline.games.tiles.loading import Tiles
from pipeline.games.wordz.score_rounds import ROUNDS
from pipeline.games.wordz.score_words import plan_words


@public
def score_wordz_words(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    language: str | None = None,
    tile_set: Tiles = None,
    trim: bool = False,
) -> pd.DataFrame:
    """Score `word` in the row's `language`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        language: `fr` or `en`, for the rows that name none.
        tile_set: A built-in name, the path of a table, or each letter's value.
        trim: Drop spaces around words.

    Returns:
        A new frame with `normalized_word`, `letter_sum`, `length`, `points`, and the error columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> score_wordz_words(pd.DataFrame({"word": ["kiwi"]}), language="fr")["points"].tolist()
        [88]
    """
    plan = plan_words(Setup.of(columns, trim=trim), language=language, tile_set=tile_set)
    return score_frame(frame, plan)


@public
def score_wordz_rounds(
    frame: pd.DataFrame, *, columns: Columns = None, decimal: DecimalMark = None
) -> pd.DataFrame:
    """Add the mastery bonus for `mode`, `required_total`, `required_found` and `extra_found`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        decimal: The decimal mark, where text such as `2.500` could go either way.

    Returns:
        A new frame with `mastery_bonus`, `round_points` if it has `word_points`, and the error
        columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> counts = {"required_total": [5], "required_found": [5], "extra_found": [1]}
        >>> score_wordz_rounds(pd.DataFrame(counts).assign(mode="grid"))["mastery_bonus"].tolist()
        [416]
    """
    return score_frame(frame, Setup.of(columns, decimal=decimal).plan(ROUNDS))
