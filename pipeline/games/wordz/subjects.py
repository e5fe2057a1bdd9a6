"""What `cases` and `verify` test of a Wordz program."""

import re
from functools import partial

from pipeline.engine.job import Options
from pipeline.games.tiles.built_in import ENGLISH
from pipeline.games.tiles.traits import bad_characters, word_traits
from pipeline.games.wordz import edge_cases, random_cases
from pipeline.games.wordz.faults.levels import LevelsModel, NextLevelModel
from pipeline.games.wordz.faults.rounds import RoundsModel
from pipeline.games.wordz.faults.words import WordsModel
from pipeline.games.wordz.levels import LEVELS
from pipeline.games.wordz.rounds import ROUNDS
from pipeline.games.wordz.words import WORDS, WordOptions
from pipeline.verify.subject import Subject
from pipeline.verify.traits import column_traits


def words_subject(options: WordOptions) -> Subject:
    """Word points, in the letters of the options' tile set."""
    letters = (options.tile_set or ENGLISH).letters
    edge = partial(edge_cases.words, letters)
    random = partial(random_cases.words, letters)
    language = options.stand_ins().get("language") or "en"
    return Subject(
        WORDS,
        options,
        edge,
        random,
        [WordsModel],
        refusal_kinds={"invalid_character": bad_characters},
        traits=lambda cases: column_traits(cases.drop(columns="word")) | word_traits(cases),
        unneeded={"language": re.escape(language)},
    )


def rounds_subject(options: Options) -> Subject:
    """The mastery bonus."""
    return Subject(ROUNDS, options, edge_cases.rounds, random_cases.rounds, [RoundsModel])


def levels_subject(options: Options) -> Subject:
    """Levels from totals."""
    return Subject(
        LEVELS, options, edge_cases.levels, random_cases.levels, [LevelsModel, NextLevelModel]
    )
