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
from pipeline.columns.text import TRUTH, UNKNOWN, VOID_WORDS, read_choices, text_or_empty
from pipeline.columns.unread import Unread
from pipeline.columns.wordings import Wording
from pipeline.engine.job import Column, ExtraOutput, Job, Result, RowJob
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import headers as columns
from pipeline.games.scrabble import option_names as options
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
from pipeline.games.tiles.letters import WORD_ALIASES, WORD_CODES, read_words
from pipeline.option_names import other_job
from pipeline.report.aggregate import Aggregate
from pipeline.report.counts import mismatches
from pipeline.report.model import Section
from pipeline.report.spread import Best, spread_of
from pipeline.tables.batch import Scored

LARGEST_ADJUSTMENT = 10**9
# In a header, these may mean a letter's premium or the word's.
_PREMIUM = "mult|bonus|premium|factor|×|^times$|^squares$|double.?triple|مضاعف"
_MULTIPLIER_WORDS = "multipliers?|mults?|premiums?|factors?|x|times|squares?"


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
    aggregates.append(spread_of("score", "Spread of scores", among))
    aggregates.append(BestPlays("score", "Best plays", best, among, settings=settings))
    return aggregates


def _extra_outputs(settings: ScrabbleSettings) -> Mapping[str, ExtraOutput]:
    return {"tiles": ExtraOutput(partial(scored_tiles, settings), numbering="row")}


def _or_plain_rules(way: str) -> str:
    return f"{way}. To score the words without it, pass {options.RULES.set_to('plain')}."


def _on_a_board() -> str:
    job = other_job("moves", "score_moves")
    return _or_plain_rules(f"To find the premiums and cross-words on the board, use {job}")


def _under_tournament_rules() -> str:
    return _or_plain_rules(f"To read it, pass {options.RULES.set_to('tournament')}")


def _as_adjustments() -> str:
    return _or_plain_rules(
        'To count it, write each as a negative number in a column called "adjustment", and pass '
        f"{options.RULES.set_to('tournament')}"
    )


def _without_such_plays() -> str:
    return "Delete the plays that it calls void or withdrawn. If they count, rename the column."


_SQUARES = Unread(
    "^(position|location|coord(inate)?s?|square)$",
    _on_a_board,
    r"(?i)^\s*(\d\d?[a-u]|[a-u]\d\d?)\s*$",
    settled_by=("letter_multipliers", "word_multiplier"),
)
_WITHDRAWALS = Unread(
    "^(status|challenged?|notes?|comments?)$",
    _without_such_plays,
    rf"(?i)^\s*({VOID_WORDS}|withdrawn|(challenged )?off)\W*$",
)
_PENALTIES = Unread("penalt", _as_adjustments, "[1-9]", settled_by=("adjustment",))
_FLAGGED_WITHDRAWALS = Unread("^(is)?(void|withdrawn|challengedoff)$", _without_such_plays, "[^0]")
_BLANKS, _BINGO, _ADJUSTMENT, _TURN = (
    Column(
        "blanks",
        "Positions of blank tiles, such as `1;4`",
        need="rule",
        aliases=("blank_positions",),
        resembles="blank|joker",
        is_notation=True,
    ),
    Column(
        "bingo",
        "True when the play used all seven tiles",
        need="rule",
        aliases=("is_bingo",),
        resembles="bingo|^bonus$",
        is_notation=True,
    ),
    Column(
        "adjustment",
        "Signed points from no word, added last",
        "whole number",
        "rule",
        wordings=(Wording(("adjustments?|adj",), "points|pts|score"),),
        resembles="^adj$|adjust",
    ),
    Column(
        "turn",
        "Rows with the same game, player and turn are one play",
        need="extra",
        aliases=("turn_number", "tour"),
    ),
)


SCRABBLE = RowJob(
    name="scrabble",
    title="Scrabble plays",
    noun="play",
    reads=(
        Column(
            "word",
            "The word played",
            aliases=WORD_ALIASES,
            wordings=(Wording(("word",), "main|played|formed|made"),),
            hint=lambda: f"For moves with positions, use {other_job('moves', 'score_moves')}.",
        ),
        Column(
            "letter_multipliers",
            "`position:factor` pairs, such as `0:2;3:3`",
            need="rule",
            may_be_object=True,
            as_text=spec_text,
            aliases=(
                *("letter_mult", "letter_mults", "letter_premium", "letter_premiums"),
                *("مضاعف الحرف", "مضاعفات الحروف"),
            ),
            wordings=(Wording(("letters?|tiles?", _MULTIPLIER_WORDS)),),
            is_notation=True,
            resembles=f"^(([dtq]ls?\\W?)+|lm)$|(double|triple)letter|^(?!.*word(?!letter)).*({_PREMIUM})",
        ),
        Column(
            "word_multiplier",
            "The word's factor; empty for 1",
            "whole number",
            "rule",
            default=1,
            aliases=("word_mult", "word_premium", "word_factor", "مضاعف الكلمة"),
            wordings=(Wording(("word", _MULTIPLIER_WORDS)),),
            is_notation=True,
            resembles=f"^(([dtq]ws?\\W?)+|wm)$|(double|triple)word|^(?!.*(letter|tile)).*({_PREMIUM})",
        ),
        replace(
            columns.RECORDED_SCORE,
            aliases=("score", *columns.RECORDED_SCORE.aliases),
            is_summed=True,
        ),
        replace(
            columns.NAMED_PLAYER, meaning="Who played; the summary is grouped by it", need="label"
        ),
        replace(columns.GAME, meaning="With `player`, it gives standings", excused_by="table"),
        Column(
            "table",
            "Tells a round's games apart, beside `game` or in its place",
            need="extra",
            wordings=(Wording(("table|board|match",), "no|nr|number|id"),),
        ),
        columns.ROUND,
        replace(columns.DATE, fallbacks=("day", "session")),
        columns.DIVISION,
        columns.TOURNAMENT,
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
    words_of_lists=columns.WORDS_OF_LISTS,
    unread=(
        # Only among the blanks' positions does 0 say something.
        Unread(_BLANKS.resembles, _under_tournament_rules),
        Unread(_BINGO.resembles, _under_tournament_rules, "[^0.]"),
        Unread(_ADJUSTMENT.resembles, _under_tournament_rules, "[^0.]"),
        *(_PENALTIES, _SQUARES, _WITHDRAWALS, _FLAGGED_WITHDRAWALS),
    ),
)
# For a user who has asked for the plain rules, whatever the other columns say.
_PLAIN = replace(SCRABBLE, unread=(_WITHDRAWALS, _FLAGGED_WITHDRAWALS))

TOURNAMENT = replace(
    SCRABBLE,
    reads=(
        replace(SCRABBLE.column("word"), excused_by="adjustment"),
        *SCRABBLE.reads[1:],
        *(_BLANKS, _BINGO, _ADJUSTMENT, _TURN),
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
    unread=(_PENALTIES, _SQUARES, _WITHDRAWALS, _FLAGGED_WITHDRAWALS),
)


def job_for(rules: str | None) -> Job[ScrabbleSettings]:
    """The job for `plain` or `tournament` rules. Without any, it is plain if the columns are."""
    jobs = {None: SCRABBLE, "plain": _PLAIN, "tournament": TOURNAMENT}
    if rules not in jobs:
        raise ScorepipeError(f'There are no rules "{rules}". They are plain or tournament.')
    return jobs[rules]
