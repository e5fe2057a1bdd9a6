"""The two jobs on lone plays: under the plain rules, and under the tournament rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from pipeline.engine.batches import View
from pipeline.engine.job import PLAYER, Column, Job, Result
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.drawings import BestPlays
from pipeline.games.scrabble.plays import PlayOptions, score_plain, score_tournament, scored_tiles
from pipeline.games.scrabble.premium_spellings import spec_text
from pipeline.games.scrabble.premiums import PREMIUM_CODES
from pipeline.games.scrabble.tournament.from_plays import PlayStandings
from pipeline.games.tiles.letters import WORD_ALIASES, WORD_CODES
from pipeline.summary.counts import Mismatches
from pipeline.summary.spread import Spread
from pipeline.summary.tally import Tally


def _tallies(options: PlayOptions, among: str | None = None) -> Sequence[Tally]:
    mismatch = ("player", "word", "recorded_score", "score", "score_delta")
    best = ("player", "word", "letter_multipliers", "word_multiplier", "score")
    tallies: list[Tally] = [
        Mismatches("play", "mis-scored", "Wrong recorded scores", mismatch, "score_delta")
    ]
    if options.tournament:
        tallies.append(PlayStandings(options.tournament))
    tallies.append(Spread("score", "Spread of scores", among))
    tallies.append(BestPlays("score", "Best plays", best, among, options=options))
    return tallies


def _views(options: PlayOptions) -> Mapping[str, View]:
    return {"tiles": View(partial(scored_tiles, options), numbering="row")}


_ON_A_BOARD = (
    "scorepipe moves scores a table of moves on the board, with its premiums and cross-words"
)
_COORDINATES = dict.fromkeys(("position", "location", "coord", "square"), _ON_A_BOARD)
_TOURNAMENT_COLUMNS = (
    Column(
        "blanks",
        "Positions of blank tiles, such as `1;4`",
        need="rule",
        aliases=("blank_positions",),
        resembles="blank|joker",
    ),
    Column(
        "bingo",
        "True when the play used all seven tiles",
        need="rule",
        aliases=("is_bingo",),
        resembles="bingo",
    ),
    Column(
        "adjustment",
        "Signed points from no word, added last",
        "whole number",
        "rule",
        resembles="adjust|penalt",
    ),
    Column(
        "turn",
        "Rows with the same game, player and turn are one play",
        need="extra",
        aliases=("turn_number", "tour"),
    ),
)

SCRABBLE = Job(
    name="scrabble",
    title="Scrabble plays",
    noun="play",
    reads=(
        Column(
            "word",
            "The word played",
            aliases=WORD_ALIASES,
            hint=(
                'Pass --column "word=HEADER"; or, for moves with their positions, '
                "use scorepipe moves."
            ),
        ),
        Column(
            "letter_multipliers",
            "`position:factor` pairs, such as `0:2;3:3`",
            need="rule",
            as_text=spec_text,
            aliases=("letter_mult", "letter_mults", "letter_premium", "letter_premiums"),
            resembles="^[dtq]ls?$|(double|triple)letter|(letter|lettre|tile).*(mult|bonus|premium|factor)",
        ),
        Column(
            "word_multiplier",
            "The word's factor; empty for 1",
            "whole number",
            "rule",
            default=1,
            aliases=("word_mult", "word_premium", "word_factor"),
            resembles="^[dtq]ws?$|(double|triple)word|mult|bonus|premium|factor|مضاعف",
        ),
        Column(
            "recorded_score",
            "The score that was written down",
            "whole number",
            "extra",
            aliases=("score", "points", "pts", "النقاط"),
            is_summed=True,
        ),
        PLAYER,
        Column("game", "The game, for standings", need="extra", aliases=("game_id", "partie")),
        Column("division", "Each is ranked alone", need="extra"),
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
    tallies=_tallies,
    views=_views,
    recorded="recorded_score",
    passes_over={column.name: "--rules tournament reads it" for column in _TOURNAMENT_COLUMNS}
    | _COORDINATES,
)

TOURNAMENT = replace(
    SCRABBLE,
    reads=(
        replace(SCRABBLE.column("word"), excused_by="adjustment"),
        *SCRABBLE.reads[1:],
        *_TOURNAMENT_COLUMNS,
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
    tallies=partial(_tallies, among="has_word"),
    passes_over=_COORDINATES,
)


def job_for(rules: str) -> Job[PlayOptions]:
    """The job for `plain` or `tournament` rules."""
    if rules not in ("plain", "tournament"):
        raise ScorepipeError(f'There are no rules "{rules}". They are plain or tournament.')
    if rules == "tournament":
        return TOURNAMENT
    return SCRABBLE
