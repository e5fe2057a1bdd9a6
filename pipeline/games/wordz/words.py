"""Wordz word points: the sum of the letter values, times the number of letters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, segment_sums
from pipeline.columns.checks import Checks
from pipeline.columns.choices import UNKNOWN, read_choices
from pipeline.columns.frames import frame_of
from pipeline.engine.job import PLAYER, Column, Job, Options, Result
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.tiles.built_in import ENGLISH, FRENCH
from pipeline.games.tiles.letters import WORD_ALIASES, WORD_CODES, read_words
from pipeline.games.tiles.loading import Tiles, load_tile_set
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.summary.best import Best
from pipeline.summary.spread import Spread
from pipeline.summary.tally import Tally

LANGUAGES = {"fr": FRENCH, "en": ENGLISH}
_SPELLINGS = {
    **dict.fromkeys(["fr", "fra", "fre", "french", "français", "francais"], 0),
    **dict.fromkeys(["en", "eng", "english", "anglais"], 1),
}
_REGION = r"[-_]([a-z]{2}|\d{3})$"


@dataclass(frozen=True)
class WordOptions(Options):
    tile_set: TileSet | None = None
    # For the rows that name none.
    language: str | None = None

    def stand_ins(self) -> Mapping[str, str]:
        if self.language or self.tile_set:
            return {"language": self.language or ""}
        return {}

    def latin_encoding(self) -> str:
        return (self.tile_set or FRENCH).encoding


def word_options(
    common: Options, files: SideFiles, language: str | None, tiles: Tiles
) -> WordOptions:
    """The options of a job that scores words, checked."""
    if language:
        language_choice(language)
    return WordOptions(common.trim, common.marks, load_tile_set(tiles, files), language)


def language_choice(name: str) -> int:
    """The place in LANGUAGES of the language that --language names."""
    (choice,) = read_choices(pa.array([name]), _SPELLINGS, drop=_REGION)
    if choice == UNKNOWN:
        raise ScorepipeError(f'The language "{name}" is unknown; it must be fr or en.')
    return int(choice)


def tile_choices(frame: pd.DataFrame, options: WordOptions) -> tuple[list[TileSet], Ints]:
    """The tile sets in play, and each row's place among them. --language fills empty cells."""
    if options.tile_set:
        return [options.tile_set], np.zeros(len(frame), np.int8)
    default = language_choice(options.language) if options.language else UNKNOWN
    if "language" not in frame:
        return list(LANGUAGES.values()), np.full(len(frame), default, np.int8)
    return list(LANGUAGES.values()), read_choices(
        frame["language"], {**_SPELLINGS, "": default}, drop=_REGION
    )


def score(frame: pd.DataFrame, checks: Checks, options: WordOptions) -> pd.DataFrame:
    """The points of each `word` in its `language`."""
    tile_sets, choices = tile_choices(frame, options)
    # French and English share an alphabet, so one reading serves both.
    words = read_words(frame["word"], tile_sets[0], checks, trim=options.trim, fold=True)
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
    rows["points"] = rows["letter_sum"] * rows["length"]
    return rows


def _tallies(options: WordOptions) -> Sequence[Tally]:
    return Spread("points", "Spread of points"), Best(
        "points", "Best words", ("player", "word", "language", "points")
    )


WORDS = Job(
    name="wordz-words",
    title="Wordz words",
    noun="word",
    reads=(
        Column("word", "The word found", aliases=WORD_ALIASES),
        Column(
            "language",
            "`fr` or `en`; not needed with `--language` or `--tile-set`",
            hint="Pass --language fr or --language en; there is no default.",
            aliases=("lang", "langue", "اللغة"),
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
    score=score,
    tallies=_tallies,
)
