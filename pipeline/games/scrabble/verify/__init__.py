"""What `cases` and `verify` test of a Scrabble program."""

from dataclasses import replace
from functools import partial

from pipeline.games.scrabble.plays.job import job_for
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.scrabble.verify.board_cases import Positions
from pipeline.games.scrabble.verify.board_faults import BoardModel
from pipeline.games.scrabble.verify.board_games import GamePositions
from pipeline.games.scrabble.verify.board_job import BOARD, BOARD_WITH_MOVES
from pipeline.games.scrabble.verify.cases import (
    edge_plays,
    edge_tournament_plays,
    random_plays,
    random_tournament_plays,
)
from pipeline.games.scrabble.verify.faults import ScrabbleModel
from pipeline.games.scrabble.verify.traits import drawn_position, play_traits, position_traits
from pipeline.games.tiles.verify import bad_characters
from pipeline.verify.spec import VerifySpec


def plays_spec(rules: str, settings: ScrabbleSettings) -> VerifySpec:
    """Lone plays under these rules, in the letters of the options' tile set."""
    edge, random = edge_plays, random_plays
    unneeded = {"letter_multipliers": "", "word_multiplier": "1?"}
    if rules == "tournament":
        edge, random = edge_tournament_plays, random_tournament_plays
        unneeded |= {"blanks": "", "bingo": "(false)?", "adjustment": "0?"}
    letters = settings.variant.tile_set.letters
    return VerifySpec(
        job_for(rules),
        settings,
        partial(edge, letters),
        partial(random, letters),
        [ScrabbleModel],
        refusal_kinds={"invalid_character": bad_characters},
        traits=partial(play_traits, settings),
        unneeded=unneeded,
    )


def board_spec(settings: ScrabbleSettings) -> VerifySpec:
    """One play on a given board."""
    classic, games = Positions(settings.variant), GamePositions(settings.variant)
    capitals = r"(?-i:\P{Ll}*)"
    spec = VerifySpec(
        BOARD,
        settings,
        classic.edge_cases,
        classic.random_cases,
        [BoardModel],
        {"illegal_placement": ("bad_input_accepted", "plays that cannot lie where they are")},
        traits=partial(position_traits, settings),
        unneeded={"board": "[./]*"},
        features={"blanks": {"board": capitals, "word": capitals}},
        picture=partial(drawn_position, settings),
        probes=lambda theory, random: (case[:-1] for case in games.probes(theory, random)),
    )
    return replace(
        spec,
        job=BOARD_WITH_MOVES,
        edge_cases=games.edge_cases,
        random_cases=games.random_cases,
        probes=games.probes,
        alternatives={"moves": "board"},
        classic=spec,
    )
