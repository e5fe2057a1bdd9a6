"""What `cases` and `verify` test of a Scrabble program."""

from functools import partial

from pipeline.games.scrabble.plays.job import job_for
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.verify.spec import VerifySpec
from pipeline.verify.suites.json_values import PLAY_VALUES
from pipeline.verify.suites.scrabble.cases import (
    edge_plays,
    edge_tournament_plays,
    random_plays,
    random_tournament_plays,
)
from pipeline.verify.suites.scrabble.known_faults import ScrabbleModel, measure_plays
from pipeline.verify.suites.scrabble.simplifying import simpler_plays
from pipeline.verify.suites.scrabble.traits import play_traits
from pipeline.verify.suites.words import bad_characters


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
