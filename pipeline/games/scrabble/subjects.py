"""What `cases` and `verify` test of a Scrabble program."""

from functools import partial

from pipeline.games.scrabble import edge_cases, random_cases
from pipeline.games.scrabble.faults import ScrabbleModel
from pipeline.games.scrabble.jobs import job_for
from pipeline.games.scrabble.plays import PlayOptions
from pipeline.verify.subject import Subject


def plays_subject(rules: str, options: PlayOptions) -> Subject:
    """Lone plays under these rules, in the letters of the options' tile set."""
    edge, random = edge_cases.plays, random_cases.plays
    if rules == "tournament":
        edge, random = edge_cases.tournament_plays, random_cases.tournament_plays
    letters = options.variant.tile_set.letters
    return Subject(
        job_for(rules), options, partial(edge, letters), partial(random, letters), [ScrabbleModel]
    )
