"""Scrabble's own options."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import typer

from pipeline.commands.options import option, path_option


class Rules(StrEnum):
    plain = "plain"
    tournament = "tournament"


RulesOption = Annotated[
    Rules,
    option(
        "Rules", "--rules", help="tournament adds blanks, bingos, stacked premiums and adjustments."
    ),
]
PositionBase = Annotated[
    int,
    option(
        "Rules",
        "--position-base",
        metavar="0|1",
        min=0,
        max=1,
        help="The first letter's position. Default: 0.",
    ),
]
File = Annotated[str, typer.Argument(metavar="FILE", show_default=False)]
Line = Annotated[
    int | None,
    typer.Option(
        "--line",
        metavar="N",
        min=1,
        help="The move's line. Default: the last play.",
        show_default=False,
    ),
]
WordsPath = Annotated[
    str | None,
    path_option(
        "--words", help="One row for each word formed, as scrabble --rules tournament reads them."
    ),
]


@dataclass(frozen=True)
class StandingsOptions:
    standings: Annotated[
        str | None,
        path_option(
            "--standings", help="One row for each player, in order of rank.", panel="Standings"
        ),
    ] = None
    games: Annotated[
        str | None,
        path_option("--games", help="One row for each game and player.", panel="Standings"),
    ] = None
    byes: Annotated[
        str | None,
        path_option(
            "--byes", help="Byes and forfeits to add: player, result, spread.", panel="Standings"
        ),
    ] = None

    def tables(self) -> dict[str, str | None]:
        """The outputs among these options, by name."""
        return {"standings": self.standings, "games": self.games}

    def first_given(self) -> str | None:
        """The first of these options that was given, as it is written."""
        given = (name for name, value in vars(self).items() if value is not None)
        return next((f"--{name.replace('_', '-')}" for name in given), None)
