"""What `cases` and `verify` test of a Scrabble program."""

from dataclasses import replace
from functools import partial

from pipeline.games.scrabble.plays.job import job_for
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.verify.option_names import SUITE
from pipeline.verify.spec import VerifySpec
from pipeline.verify.suites.board.adapter_mistakes import misreadings
from pipeline.verify.suites.board.cases import Positions
from pipeline.verify.suites.board.job import BOARD
from pipeline.verify.suites.board.measuring import measure_board
from pipeline.verify.suites.board.model import BoardModel
from pipeline.verify.suites.board.simplifying import BoardChanges
from pipeline.verify.suites.board.traits import (
    bad_shapes,
    drawn_position,
    play_traits,
    position_traits,
)
from pipeline.verify.suites.json_values import BOARD_VALUES, PLAY_VALUES
from pipeline.verify.suites.scrabble.cases import (
    edge_plays,
    edge_tournament_plays,
    random_plays,
    random_tournament_plays,
)
from pipeline.verify.suites.scrabble.known_faults import ScrabbleModel, measure_plays
from pipeline.verify.suites.scrabble.simplifying import simpler_plays
from pipeline.verify.suites.words import bad_characters
from pipeline.wording import in_words


def _untried_on_a_board(tile_set: TileSet, *, is_strict: bool) -> list[str]:
    untried = []
    if tile_set.spellings:
        untried.append(f"the tiles {in_words(sorted(dict(tile_set.spellings).values()))}")
    if not is_strict:
        strict = SUITE.set_to("strict")
        untried.append(f"plays that are bent, have a gap or are too long, which {strict} adds")
    return untried


def plays_spec(rules: str | None, settings: ScrabbleSettings) -> VerifySpec:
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
        measure=partial(measure_plays, settings),
        simplifications=partial(simpler_plays, settings.position_base),
        json_values=PLAY_VALUES,
    )


def board_spec(settings: ScrabbleSettings) -> VerifySpec:
    """One play on a given board."""
    positions, changes = Positions(settings.variant), BoardChanges(settings.variant)
    untried = partial(_untried_on_a_board, settings.variant.tile_set)
    capitals = r"(?-i:\P{Ll}*)"
    spec = VerifySpec(
        BOARD,
        settings,
        positions.edge_cases,
        positions.random_cases,
        [BoardModel],
        {"illegal_placement": ("bad_input_accepted", "plays that cannot lie where they are")},
        later_cases=positions.later_cases,
        refusal_kinds={"invalid_play": bad_shapes, "illegal_placement": bad_shapes},
        traits=partial(position_traits, settings),
        unneeded={"board": "[./]*"},
        features={"blanks": {"board": capitals, "word": capitals}},
        alternatives={"moves": "board"},
        picture=partial(drawn_position, settings),
        measure=partial(measure_board, settings),
        simplifications=changes.simplifications,
        misreadings=misreadings(settings.variant),
        json_values=BOARD_VALUES,
        untried=partial(untried, is_strict=False),
    )
    strict = replace(
        spec,
        edge_cases=positions.strict_cases,
        untried=partial(untried, is_strict=True),
        strict_column="tiles",
    )
    return replace(spec, strict=strict)
