"""The settings that a result sheet is read and ranked with."""

from dataclasses import dataclass, field

from pipeline.engine.job import Settings
from pipeline.tournament.director import Tournament


@dataclass(frozen=True)
class TournamentSettings(Settings):
    tournament: Tournament = field(default_factory=Tournament)
