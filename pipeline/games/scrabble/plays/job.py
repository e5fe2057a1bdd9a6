"""The two jobs on lone plays: under the plain rules, and under the tournament rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, Values, to_arrow, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import TEXT, frame_of
from pipeline.columns.numbers import read_numbers, whole_numbers
from pipeline.columns.text import TRUTH, UNKNOWN, read_choices, text_or_empty
from pipeline.engine.job import ExtraOutput, Job, Result, RowJob
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import headers
from pipeline.games.scrabble.equipment.layout import STANDARD, Layout
from pipeline.games.scrabble.plays.premiums import (
    PREMIUM_CODES,
    blank_squares,
    letter_squares,
    spec_text,
    word_factors,
)
from pipeline.games.scrabble.plays.report import TILE_ROWS, tile_rows
from pipeline.games.scrabble.rules import (
    NO_SQUARES,
    RACK_SIZE,
    STACKED_WORD_FACTORS,
    WORD_FACTORS,
    Plays,
    score_plays,
    tiles_of,
)
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.tiles.letters import WORD_CODES, read_words
from pipeline.option_names import other_job
from pipeline.report.aggregate import Aggregate
from pipeline.report.counts import mismatches
from pipeline.report.model import Section
from pipeline.report.spread import Best, spread_of
from pipeline.tables.batch import Scored

LARGEST_ADJUSTMENT = 10**9


def _allowed_word_factors(layout: Layout, *, stacked: bool) -> tuple[int, ...]:
    single = {*WORD_FACTORS, *np.unique(layout.word_factors).tolist()}
    if not stacked:
        return tuple(sorted(single))
    if layout == STANDARD:
        return STACKED_WORD_FACTORS
    return tuple(sorted(set(map(math.prod, combinations_with_replacement(single, RACK_SIZE)))))


def _note_dots(words: Values, checks: Checks) -> None:
    for error in checks.errors:
        if error.code == "invalid_character":
            refused = text_or_empty(to_arrow(words).take(error.rows))
            letters = pc.replace_substring(refused, ".", "")
            is_spelt = pc.or_(pc.utf8_is_alpha(letters), pc.equal(letters, ""))
            dotted = to_mask(pc.and_(is_spelt, pc.not_equal(letters, refused)))
            job = other_job("moves", "score_moves")
            checks.notice(
                f"Words with dots play through tiles on a board, which {job} follows", dotted
            )


def read_plays(
    frame: pd.DataFrame, checks: Checks, settings: ScrabbleSettings, *, tournament: bool
) -> Plays:
    """Parse and check whichever of a play's columns the frame has."""
    size = len(frame)
    base = settings.position_base
    tile_set = settings.variant.tile_set
    adjusted = None
    if "adjustment" in frame:
        adjusted = ~read_numbers(frame["adjustment"], settings.number_format).missing
    written = frame["word"] if "word" in frame else pa.nulls(size, pa.string())
    words = read_words(written, tile_set, checks, trim=settings.trim, optional=adjusted)
    _note_dots(written, checks)
    layout = settings.variant.layout
    premiums = blanks = NO_SQUARES
    factors = np.ones(size, np.int64)
    bingos = np.zeros(size, bool)
    adjustments = np.zeros(size, np.int64)
    if "letter_multipliers" in frame:
        highest = max(3, int(layout.letter_factors.max()))
        premiums = letter_squares(frame["letter_multipliers"], words.lengths, checks, base, highest)
    if "word_multiplier" in frame:
        allowed = _allowed_word_factors(layout, stacked=tournament)
        factors = word_factors(frame["word_multiplier"], allowed, checks, settings.number_format)
    if "blanks" in frame:
        blanks = blank_squares(frame["blanks"], words.lengths, checks, base)
    if "bingo" in frame:
        answers = read_choices(frame["bingo"], {**TRUTH, "": 0})
        why = '" must be true or false, or empty for false'
        checks.refuse(answers == UNKNOWN, "invalid_bingo", "bingo", 'bingo "', frame["bingo"], why)
        bingos = answers == 1
    if "adjustment" in frame:
        limits = (-LARGEST_ADJUSTMENT, LARGEST_ADJUSTMENT)
        adjustments = whole_numbers(
            frame["adjustment"],
            "adjustment",
            checks,
            settings.number_format,
            *limits,
            optional=True,
        ).values
    plays = Plays(words, words.values(tile_set), premiums, blanks, factors, bingos, adjustments)
    plays.values[plays.places(blanks)] = 0
    if settings.finds_bingos and "bingo" not in frame and "recorded_score" in frame:
        plays.bingos[:] = _recorded_with_bingo(plays, frame["recorded_score"], settings)
    return plays


def _recorded_with_bingo(plays: Plays, recorded: Values, settings: ScrabbleSettings) -> Mask:
    """Find the words of seven letters or more whose recorded score is ours plus the bonus."""
    excess = read_numbers(recorded, settings.number_format).values
    excess = excess - score_plays(plays, settings.variant)["score"].to_numpy()
    return (excess == settings.bingo_bonus) & (plays.words.lengths >= RACK_SIZE)


def score_plain(frame: pd.DataFrame, checks: Checks, settings: ScrabbleSettings) -> pd.DataFrame:
    """Score plays under the plain rules."""
    plays = read_plays(frame, checks, settings, tournament=False)
    return score_plays(plays, settings.variant)


def score_tournament(
    frame: pd.DataFrame, checks: Checks, settings: ScrabbleSettings
) -> pd.DataFrame:
    """Score plays that may have blanks, bingos, stacked premiums and adjustments."""
    plays = read_plays(frame, checks, settings, tournament=True)
    rows = score_plays(plays, settings.variant)
    rows["bingo_bonus"] = settings.variant.bingo_bonus * plays.bingos
    rows["has_word"] = plays.words.lengths > 0
    return rows


def scored_tiles(settings: ScrabbleSettings, scored: Scored) -> pa.Table:
    """What --tiles writes. `row` counts from 1 within the batch."""
    frame = frame_of(scored.batch.columns)
    plays = read_plays(frame, Checks(len(frame)), settings, tournament=True)
    tiles = tiles_of(plays, np.flatnonzero(scored.good), settings.variant.tile_set)
    tiles = tiles.set_column(0, "row", pc.add(tiles["row"], 1))
    return tiles.set_column(1, "position", pc.add(tiles["position"], settings.position_base))


SCORED_FROM = (
    *("word", "letter_multipliers", "word_multiplier", "blanks", "bingo", "adjustment"),
    "recorded_score",
)


@dataclass(frozen=True, kw_only=True)
class BestPlays(Best):
    """The best lone plays, drawn once the run is over."""

    settings: ScrabbleSettings

    def measure(self, scored: Scored) -> list[dict[str, Any]]:
        names = tuple(dict.fromkeys(self.shown + SCORED_FROM))
        return scored.records(self.best_rows(scored), names, whole=True)

    def section(self, state: list[dict[str, Any]]) -> Section:
        section = super().section(state)
        if not state:
            return section
        frame = pd.DataFrame(state).filter(SCORED_FROM).astype(TEXT)
        plays = read_plays(frame, Checks(len(frame)), self.settings, tournament=True)
        drawings = tile_rows(plays, np.arange(len(frame)), self.settings.variant)
        rows = [{**row, **drawing} for row, drawing in zip(section.rows, drawings, strict=True)]
        return replace(section, rows=rows, drawing=TILE_ROWS)


def _aggregates(settings: ScrabbleSettings, among: str | None = None) -> Sequence[Aggregate[Any]]:
    mismatch = ("player", "word", "recorded_score", "score", "score_delta")
    best = ("player", "word", "letter_multipliers", "word_multiplier", "score")
    aggregates: list[Aggregate[Any]] = [
        mismatches("play", "mis-scored", "Wrong recorded scores", mismatch, "score_delta")
    ]
    aggregates.append(spread_of("score", "Distribution of scores", among))
    aggregates.append(BestPlays("score", "Best plays", best, among, settings=settings))
    return aggregates


def _extra_outputs(settings: ScrabbleSettings) -> Mapping[str, ExtraOutput]:
    return {"tiles": ExtraOutput(partial(scored_tiles, settings), numbering="row")}


SCRABBLE = RowJob(
    name="scrabble",
    title="Scrabble plays",
    noun="play",
    reads=(
        headers.WORD,
        replace(headers.LETTER_MULTIPLIERS, as_text=spec_text),
        *headers.OTHERS_OF_A_PLAY,
    ),
    adds=(
        Result("normalized_word", "The word in upper case"),
        Result("base_score", "The sum of the printed values"),
        Result("letter_bonus", "What the letter multipliers add"),
        Result("subtotal", "The sum after letter multipliers"),
        Result("word_bonus", "What the word multiplier adds"),
        Result("score", "The play's score"),
        Result("score_delta", "`score` minus `recorded_score`", needs="recorded_score"),
    ),
    main="score",
    codes=WORD_CODES | PREMIUM_CODES,
    score=score_plain,
    aggregates=_aggregates,
    extra_outputs=_extra_outputs,
    recorded="recorded_score",
    words_of_lists=headers.WORDS_OF_LISTS,
    unread=headers.UNREAD_WITHOUT_RULES,
)
# For a user who has asked for the plain rules, whatever the other columns say.
_PLAIN = replace(SCRABBLE, unread=headers.UNREAD_IN_PLAIN)

TOURNAMENT = replace(
    SCRABBLE,
    reads=(
        replace(SCRABBLE.column("word"), excused_by="adjustment"),
        *SCRABBLE.reads[1:],
        *(headers.BLANKS, headers.BINGO, headers.ADJUSTMENT, headers.TURN),
    ),
    adds=(
        *SCRABBLE.adds[:5],
        Result("bingo_bonus", "For a bingo 50, or `--bingo-bonus`; else 0"),
        *SCRABBLE.adds[5:],
    ),
    codes={
        **SCRABBLE.codes,
        "invalid_blanks": "The blanks cannot be read, repeat, or lie outside the word.",
        "invalid_bingo": "The bingo cell is neither true nor false.",
    },
    score=score_tournament,
    aggregates=partial(_aggregates, among="has_word"),
    unread=headers.UNREAD_IN_TOURNAMENT,
)


def job_for(rules: str | None) -> Job[ScrabbleSettings]:
    """The job for `plain` or `tournament` rules. Without any, it is plain if the columns are."""
    jobs = {None: SCRABBLE, "plain": _PLAIN, "tournament": TOURNAMENT}
    if rules not in jobs:
        raise ScorepipeError(f'There are no rules "{rules}". They are plain or tournament.')
    return jobs[rules]
