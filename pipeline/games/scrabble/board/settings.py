"""The options of an audit, whatever the format of the games."""

from dataclasses import dataclass, field

from pipeline.engine.job import Options
from pipeline.games.scrabble.board.word_list import WordList
from pipeline.games.scrabble.tournament.settings import Tournament
from pipeline.games.scrabble.variant import Choices


@dataclass(frozen=True)
class AuditOptions(Options):
    choices: Choices = field(default_factory=Choices)
    word_list: WordList | None = None
    # What a play that was challenged in vain may have had added to its score.
    challenge_bonus: int | None = None
    # The position of a word's first letter, in a `blanks` column.
    position_base: int = 0
    tournament: Tournament = field(default_factory=Tournament)
    # Whether --words is to be written.
    lists_words: bool = False

    def latin_encoding(self) -> str:
        return self.choices.variant().tile_set.encoding
