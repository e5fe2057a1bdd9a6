"""The settings that a tournament's games are scored and ranked with."""

from dataclasses import dataclass, field

from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.tournament.director import Tournament


@dataclass(frozen=True)
class TournamentSettings(ScrabbleSettings):
    tournament: Tournament = field(default_factory=Tournament)
    # Whether lone plays are to give standings whatever they are like.
    ranks_players: bool = False
    # Whether --words is to be written.
    lists_words: bool = False
    # Whether each move also gets the results that standings are made from.
    keeps_endings: bool = False
