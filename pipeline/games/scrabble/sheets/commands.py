"""`scorepipe results`."""

import typer

from pipeline.commands.options import InputOptions, Paths, RunOptions, command
from pipeline.games.scrabble.options import StandingsOptions

app = typer.Typer()


@command(app, "results sheet.csv -o games.csv --standings standings.csv --report report.html")
def results(
    inputs: Paths, running: RunOptions, reading: InputOptions, standings: StandingsOptions
) -> None:
    """Check a result sheet, or .t and .tou files, and rank the players.

    Reads player (or winner), player_score, opponent and opponent_score, and if present round,
    division and tournament.
    """
    from pipeline.commands.invocation import Invocation
    from pipeline.games.scrabble.sheets.games import SheetOptions
    from pipeline.games.scrabble.sheets.job import SHEET
    from pipeline.games.scrabble.sheets.software import SOFTWARE_FORMATS
    from pipeline.games.scrabble.tournament.loading import load_tournament

    call = Invocation(running, reading, **standings.tables())
    call.own_formats = SOFTWARE_FORMATS
    tournament = load_tournament(standings, call.options, call.files)
    call.score(SHEET, inputs, SheetOptions(marks=call.options.marks, tournament=tournament))
