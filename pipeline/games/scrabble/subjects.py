"""What `cases` and `verify` test of a Scrabble program."""

from functools import partial

from pipeline.games.scrabble import edge_cases, random_cases
from pipeline.games.scrabble.faults import ScrabbleModel
from pipeline.games.scrabble.jobs import job_for
from pipeline.games.scrabble.plays import PlayOptions
from pipeline.games.scrabble.positions.cases import Positions
from pipeline.games.scrabble.positions.describing import drawn_position, position_traits
from pipeline.games.scrabble.positions.faults import BoardModel
from pipeline.games.scrabble.positions.job import BOARD
from pipeline.games.scrabble.traits import play_traits
from pipeline.games.tiles.traits import bad_characters
from pipeline.verify.subject import Subject


def plays_subject(rules: str, options: PlayOptions) -> Subject:
    """Lone plays under these rules, in the letters of the options' tile set."""
    edge, random = edge_cases.plays, random_cases.plays
    unneeded = {"letter_multipliers": "", "word_multiplier": "1?"}
    if rules == "tournament":
        edge, random = edge_cases.tournament_plays, random_cases.tournament_plays
        unneeded |= {"blanks": "", "bingo": "(false)?", "adjustment": "0?"}
    letters = options.variant.tile_set.letters
    return Subject(
        job_for(rules),
        options,
        partial(edge, letters),
        partial(random, letters),
        [ScrabbleModel],
        refusal_kinds={"invalid_character": bad_characters},
        traits=partial(play_traits, options),
        unneeded=unneeded,
    )


def board_subject(options: PlayOptions) -> Subject:
    """One play on a given board."""
    positions = Positions(options.variant)
    return Subject(
        BOARD,
        options,
        positions.edge_cases,
        positions.random_cases,
        [BoardModel],
        {"illegal_placement": ("bad_input_accepted", "plays that cannot lie where they are")},
        traits=partial(position_traits, options),
        unneeded={"board": "[./]*"},
        picture=partial(drawn_position, options),
    )
