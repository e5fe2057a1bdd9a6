"""What `cases` and `verify` test of a Wordz program."""

import re
from functools import partial

from pipeline.engine.job import Settings
from pipeline.games.tiles.built_in import ENGLISH
from pipeline.games.wordz.score_rounds import ROUNDS
from pipeline.games.wordz.score_totals import LEVELS
from pipeline.games.wordz.score_words import WORDS
from pipeline.games.wordz.settings import WordzSettings
from pipeline.verify.spec import VerifySpec, column_traits
from pipeline.verify.suites.words import bad_characters, simpler_words, word_traits
from pipeline.verify.suites.wordz.cases import (
    edge_curve,
    edge_levels,
    edge_rounds,
    edge_word_cases,
    random_curve,
    random_levels,
    random_rounds,
    random_word_cases,
)
from pipeline.verify.suites.wordz.known_faults import (
    CurveModel,
    LevelsModel,
    NextLevelModel,
    RoundsModel,
    WordsModel,
)


def words_spec(settings: WordzSettings) -> VerifySpec:
    """Word points, in the letters of the options' tile set."""
    letters = (settings.tile_set or ENGLISH).letters
    edge = partial(edge_word_cases, letters)
    random = partial(random_word_cases, letters)
    language = settings.stand_ins().get("language") or "en"
    return VerifySpec(
        WORDS,
        settings,
        edge,
        random,
        [WordsModel],
        refusal_kinds={"invalid_character": bad_characters},
        traits=lambda cases: column_traits(cases.drop(columns="word")) | word_traits(cases),
        unneeded={"language": re.escape(language)},
        simplifications=simpler_words,
    )


def rounds_spec(settings: Settings) -> VerifySpec:
    """The mastery bonus."""
    return VerifySpec(ROUNDS, settings, edge_rounds, random_rounds, [RoundsModel])


def levels_spec(settings: WordzSettings) -> VerifySpec:
    """Levels from totals, by the formula or by the settings' curve."""
    if curve := settings.curve:
        edge, random = partial(edge_curve, curve), partial(random_curve, curve)
        return VerifySpec(LEVELS, settings, edge, random, [CurveModel])
    return VerifySpec(LEVELS, settings, edge_levels, random_levels, [LevelsModel, NextLevelModel])
