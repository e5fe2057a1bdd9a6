"""What a director adds to the games themselves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

RESULTS = ("win", "loss", "tie")
WIN, LOSS, TIE = range(len(RESULTS))


class Bye(NamedTuple):
    """A result that comes from no game. `result` is its place in RESULTS."""

    player: str
    result: int
    spread: int


@dataclass(frozen=True)
class Tournament:
    byes: tuple[Bye, ...] = ()
    # Turns a name in a side file into the spelling that the games use.
    respell: Callable[[str], str] = str
