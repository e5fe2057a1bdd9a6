"""Scrabble's own options."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import typer

from pipeline.cli.options import TileSetOption, option, path_option


class Rules(StrEnum):
    plain = "plain"
    tournament = "tournament"


RulesOption = Annotated[
    Rules | None,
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
        help="The first letter's position. Default: 0.",
    ),
]
BoardOption = Annotated[
    str | None,
    option(
        "Rules",
        "--board",
        metavar="NAME|FILE",
        help="standard, super, or a grid of DL TL QL DW TW QW and empty cells.",
    ),
]
BingoBonus = Annotated[
    int,
    option("Rules", "--bingo-bonus", metavar="N", help="For playing seven tiles. Default: 50."),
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
class VariantOptions:
    tile_set: TileSetOption = None
    board: BoardOption = None
    bingo_bonus: BingoBonus = 50


@dataclass(frozen=True)
class CheckingOptions:
    word_list: Annotated[
        str | None,
        path_option(
            "--word-list",
            help="One word on a line. Adds phonies: the words that it lacks.",
            panel="Rules",
        ),
    ] = None
    challenge_bonus: Annotated[
        int | None,
        option(
            "Rules",
            "--challenge-bonus",
            metavar="N",
            help="A play recorded N too high earned that bonus.",
        ),
    ] = None


@dataclass(frozen=True)
class StandingsOptions:
    standings: Annotated[
        str | None,
        path_option(
            "--standings", help="One row for each player, in order of rank.", panel="Standings"
        ),
    ] = None
    entrants: Annotated[
        str | None,
        path_option(
            "--entrants",
            help="Who exists: name, and any rating, division, class, first_round and last_round.",
            panel="Standings",
        ),
    ] = None
    prizes: Annotated[
        str | None,
        path_option(
            "--prizes", help="Each division's prizes and their winners.", panel="Standings"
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
    stats: Annotated[
        str | None,
        path_option("--stats", help="Each player's averages, highs and lows.", panel="Standings"),
    ] = None
    spread_cap: Annotated[
        str | None,
        option(
            "Standings",
            "--spread-cap",
            metavar="N[,N...]",
            help="No game counts for more spread than this. A list has a cap for each round.",
        ),
    ] = None
    rulings: Annotated[
        str | None,
        path_option(
            "--rulings",
            help="Games that the director decides: round, player, opponent, winner, spread.",
            panel="Standings",
        ),
    ] = None
    names: Annotated[
        str | None,
        path_option(
            "--names", help="Spellings that are one person: name, player.", panel="Standings"
        ),
    ] = None
    bye_spread: Annotated[
        int | None,
        option(
            "Standings",
            "--bye-spread",
            metavar="N",
            help="What a bye or a forfeit is worth. Whoever alone sits out a round gets a bye.",
        ),
    ] = None
    accept: Annotated[
        list[str] | None,
        path_option(
            "--accept",
            help="Rows of an earlier --doubts file that are no mistakes. Repeatable.",
            panel="Standings",
        ),
    ] = None
    rank_by: Annotated[
        str | None,
        option(
            "Standings",
            "--rank-by",
            metavar="wins|percentage|knockout",
            help="percentage ranks by the share of games won, and knockout by the stage reached.",
        ),
    ] = None
    min_games: Annotated[
        int | None,
        option(
            "Standings",
            "--min-games",
            metavar="N",
            help="List players with fewer games below the others, without a rank.",
        ),
    ] = None
    tournament: Annotated[
        str | None,
        option(
            "Standings", "--tournament", metavar="NAME", help="All the inputs are this one event."
        ),
    ] = None
    season: Annotated[
        str | None,
        path_option(
            "--season",
            help="The season's table: one row for each player, over all events and divisions.",
            panel="Standings",
        ),
    ] = None

    def tables(self) -> dict[str, str | None]:
        """The outputs among these options, by name."""
        names = ("standings", "prizes", "games", "stats", "season")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class PageOptions:
    page: Annotated[
        str | None,
        path_option(
            "--page", help="A page to post for the players: .html or .md.", panel="Standings"
        ),
    ] = None
    title: Annotated[
        str | None,
        option(
            "Standings",
            "--title",
            metavar="TEXT",
            help="The event's name on the page and in the .tou file.",
        ),
    ] = None
    rounds: Annotated[
        int | None,
        option(
            "Standings",
            "--rounds",
            metavar="N",
            min=1,
            max=9999,
            help="The event is final after this round.",
        ),
    ] = None
    tou: Annotated[
        str | None,
        path_option("--tou", help="The finished event, to submit for ratings.", panel="Standings"),
    ] = None
    date: Annotated[
        str | None,
        option(
            "Standings", "--date", metavar="YYYY-MM-DD", help="The event's last day, for --tou."
        ),
    ] = None
