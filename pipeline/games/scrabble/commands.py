"""`scorepipe scrabble`, and its place in the registry."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.commands.game import Game
from pipeline.commands.options import (
    AsJson,
    InputOptions,
    Paths,
    RunOptions,
    Word,
    command,
    option,
    path_option,
)
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board import commands as on_a_board
from pipeline.games.scrabble.options import (
    BingoBonus,
    BoardOption,
    PositionBase,
    Rules,
    RulesOption,
    StandingsOptions,
    VariantOptions,
)
from pipeline.games.scrabble.sheets import commands as sheets
from pipeline.games.tiles.options import TileSetOption

if TYPE_CHECKING:
    from pipeline.engine.job import Options
    from pipeline.engine.side_files import SideFiles
    from pipeline.verify.subject import Subject

app = typer.Typer()
explanations = typer.Typer()


@command(app, "scrabble plays.csv -o scored.parquet --report report.html")
def scrabble(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    standings: StandingsOptions,
    variant: VariantOptions,
    tiles: Annotated[
        str | None, path_option("--tiles", help="One row for each tile of each scored word.")
    ] = None,
    rules: RulesOption = Rules.plain,
    position_base: PositionBase = 0,
) -> None:
    """Score Scrabble plays, and check their recorded scores.

    Reads word, and if present letter_multipliers, word_multiplier, recorded_score and player.
    """
    from pipeline.commands.invocation import Invocation
    from pipeline.games.scrabble.jobs import job_for
    from pipeline.games.scrabble.plays import play_options
    from pipeline.games.scrabble.tournament.loading import load_tournament

    call = Invocation(running, reading, tiles=tiles, **standings.tables())
    options = play_options(call.options, variant.load(call.files), position_base)
    asked = standings.first_given()
    if asked or rules == Rules.tournament:
        options = replace(options, tournament=load_tournament(standings, options, call.files))
    call.score(
        job_for(rules), inputs, options, needs={"game": asked, "player": asked} if asked else None
    )


@command(
    explanations,
    "explain scrabble QUIZ --letter-multipliers '0:2;3:3' --word-multiplier 3",
    "scrabble",
)
def explain_scrabble(
    word: Word,
    variant: VariantOptions,
    letter_multipliers: Annotated[
        list[str] | None,
        option(
            "The play",
            "--letter-multipliers",
            "-l",
            metavar="PAIRS",
            help="position:factor pairs, such as 0:2;3:3.",
        ),
    ] = None,
    word_multiplier: Annotated[
        str, option("The play", "--word-multiplier", "-w", metavar="N", help="2 or 3.")
    ] = "1",
    blanks: Annotated[
        str | None,
        option("The play", "--blanks", metavar="POSITIONS", help="Blank tiles, such as 1;4."),
    ] = None,
    bingo: Annotated[
        bool, option("The play", "--bingo", help="All seven tiles were played.")
    ] = False,
    adjustment: Annotated[
        str | None,
        option("The play", "--adjustment", metavar="N", help="Signed points, added last."),
    ] = None,
    rules: RulesOption = Rules.plain,
    position_base: PositionBase = 0,
    as_json: AsJson = False,
) -> None:
    """Each tile's points, then the bonuses and the score."""
    from pipeline.commands.explaining import show_working
    from pipeline.engine.job import Options
    from pipeline.engine.side_files import SideFiles
    from pipeline.games.scrabble.explain import explain_play, print_play
    from pipeline.games.scrabble.plays import play_options

    values = {
        "word": word,
        "letter_multipliers": ";".join(letter_multipliers or ()),
        "word_multiplier": word_multiplier,
    }
    if rules == Rules.tournament:
        values |= {
            "blanks": blanks or "",
            "bingo": str(bingo).lower(),
            "adjustment": adjustment or "",
        }
    elif blanks or bingo or adjustment:
        raise ScorepipeError("--blanks, --bingo and --adjustment need --rules tournament.")
    options = play_options(Options(), variant.load(SideFiles()), position_base)
    show_working(explain_play(values, rules, options), print_play, as_json)


def _plays_subject(
    options: "Options",
    files: "SideFiles",
    rules: RulesOption = Rules.plain,
    tile_set: TileSetOption = None,
    board: BoardOption = None,
    bingo_bonus: BingoBonus = 50,
    position_base: PositionBase = 0,
) -> "Subject":
    from pipeline.games.scrabble.plays import play_options
    from pipeline.games.scrabble.subjects import plays_subject

    choices = VariantOptions(tile_set, board, bingo_bonus).load(files)
    return plays_subject(rules, play_options(options, choices, position_base))


def _board_subject(
    options: "Options",
    files: "SideFiles",
    tile_set: TileSetOption = None,
    board: BoardOption = None,
    bingo_bonus: BingoBonus = 50,
) -> "Subject":
    from pipeline.games.scrabble.plays import play_options
    from pipeline.games.scrabble.subjects import board_subject

    choices = VariantOptions(tile_set, board, bingo_bonus).load(files)
    return board_subject(play_options(options, choices, 0))


explanations.add_typer(on_a_board.explanations)
SCRABBLE = Game(
    [app, on_a_board.app, sheets.app],
    explanations,
    {"scrabble": _plays_subject, "board": _board_subject},
)
