"""What a director adds to the games themselves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

RESULTS = ("win", "loss", "tie")
WIN, LOSS, TIE = range(len(RESULTS))
BYE = "Bye"
LARGEST_SCORE = 10**9


class Bye(NamedTuple):
    """A result that comes from no game. `result` is its place in RESULTS."""

    player: str
    result: int
    spread: int
    division: str = ""


class Ruling(NamedTuple):
    """A director's decision of one game. `winner` is a player, or `tie`."""

    game: str
    winner: str
    spread: int | None
    # The file and line, for messages.
    source: str


@dataclass(frozen=True)
class Tournament:
    byes: tuple[Bye, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    spread_cap: int | None = None
    # The player for whom each other spelling stands.
    names: Mapping[str, str] = field(default_factory=dict)
    # Turns a name in a side file into the spelling that the games use.
    respell: Callable[[str], str] = str

    def named(self, spellings: pa.Array) -> pa.Array:
        """The player for each of the games' spellings."""
        if not self.names:
            return spellings
        known = {self.respell(player): player for player in self.names.values()}
        known |= {self.respell(name): player for name, player in self.names.items()}
        places = pc.index_in(spellings, pa.array(known.keys(), pa.string()))
        return pc.coalesce(pa.array(known.values(), pa.string()).take(places), spellings)

    def player(self, name: str) -> str:
        """The player whom a side file means by this name."""
        return self.named(pa.array([self.respell(name)]))[0].as_py()
