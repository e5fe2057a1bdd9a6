"""The job that scores words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, segment_sums
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.text import UNKNOWN
from pipeline.engine.job import PLAYER, Column, Result, RowJob
from pipeline.engine.plan import Plan
from pipeline.engine.setup import Setup
from pipeline.games.tiles.letters import WORD_ALIASES, WORD_CODES, read_words
from pipeline.games.tiles.loading import Tiles
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.rules import LANGUAGES, word_points
from pipeline.games.wordz.settings import WordzSettings, load_settings, read_languages
from pipeline.report.aggregate import Aggregate
from pipeline.report.spread import Best, spread_of


def tile_choices(frame: pd.DataFrame, settings: WordzSettings) -> tuple[list[TileSet], Ints]:
    """The tile sets in play, and each row's place among them. --language fills empty cells."""
    if settings.tile_set:
        return [settings.tile_set], np.zeros(len(frame), np.int8)
    default = read_languages(pa.array([settings.language or ""]))[0]
    if "language" not in frame:
        return list(LANGUAGES.values()), np.full(len(frame), default, np.int8)
    return list(LANGUAGES.values()), read_languages(frame["language"], default)


def score_words(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> pd.DataFrame:
    """The points of each `word` in its `language`."""
    tile_sets, choices = tile_choices(frame, settings)
    # French and English share an alphabet, so one reading serves both.
    words = read_words(frame["word"], tile_sets[0], checks, trim=settings.trim, fold=True)
    why = '" is unknown; it must be fr or en'
    checks.refuse(
        choices == UNKNOWN, "unknown_language", "language", 'language "', frame.get("language"), why
    )
    letter_sum = np.zeros(len(frame), np.int64)
    for choice, tile_set in enumerate(tile_sets):
        if (chosen := choices == choice).any():
            letter_sum += segment_sums(words.values(tile_set), words.offsets) * chosen
    rows = frame_of(
        {"normalized_word": words.text, "letter_sum": letter_sum, "length": words.lengths}
    )
    rows["points"] = word_points(rows["letter_sum"], rows["length"])
    return rows


def _aggregates(settings: WordzSettings) -> Sequence[Aggregate[Any]]:
    return spread_of("points", "Distribution of points"), Best(
        "points", "Best words", ("player", "word", "language", "points")
    )


WORDS = RowJob(
    name="wordz-words",
    title="Wordz words",
    noun="word",
    reads=(
        Column("word", "The word found", aliases=WORD_ALIASES),
        Column(
            "language",
            "`fr` or `en`; not needed with `--language` or `--tile-set`",
            hint=lambda: (
                f"If all the words are in one language, pass {options.LANGUAGE.set_to('fr')} or "
                f"{options.LANGUAGE.set_to('en')}; there is no default."
            ),
            aliases=("lang", "langue", "اللغة"),
            is_notation=True,
        ),
        PLAYER,
    ),
    adds=(
        Result("normalized_word", "The word in plain capitals"),
        Result("letter_sum", "The sum of the letter values"),
        Result("length", "The number of letters"),
        Result("points", "`letter_sum` times `length`"),
    ),
    main="points",
    codes={**WORD_CODES, "unknown_language": "The language is neither French nor English."},
    score=score_words,
    aggregates=_aggregates,
)


def plan_words(setup: Setup, *, language: str | None, tile_set: Tiles) -> Plan:
    """Score words one by one."""
    settings = load_settings(setup.settings, setup.files, tile_set=tile_set, language=language)
    return setup.plan(WORDS, settings)
