"""What `verify board` tests: one play on a given board."""

from dataclasses import replace
from functools import partial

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
    position_traits,
)
from pipeline.verify.suites.json_values import BOARD_VALUES
from pipeline.wording import in_words


def _untried_on_a_board(tile_set: TileSet, *, is_strict: bool) -> list[str]:
    untried = []
    if tile_set.spellings:
        untried.append(f"the tiles {in_words(sorted(dict(tile_set.spellings).values()))}")
    if not is_strict:
        strict = SUITE.set_to("strict")
        untried.append(f"plays that are bent, have a gap or are too long, which {strict} adds")
    return untried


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
