"""`scorepipe gcg`."""

from functools import partial

import typer

from pipeline.commands.options import AsJson, Paths, RunOptions, command
from pipeline.games.scrabble.options import File, Line, StandingsOptions, WordsPath
from pipeline.games.tiles.options import TileSetOption

app = typer.Typer()
explanations = typer.Typer()


@command(app, "gcg games/ -o events.csv --standings standings.csv --report report.html")
def gcg(
    inputs: Paths,
    running: RunOptions,
    standings: StandingsOptions,
    words: WordsPath = None,
    tile_set: TileSetOption = None,
) -> None:
    """Replay GCG game records, find the slips, and work out the standings."""
    from pipeline.commands.invocation import Invocation
    from pipeline.games.scrabble.board.gcg.run import GCG, audit_files
    from pipeline.games.scrabble.board.settings import AuditOptions
    from pipeline.games.scrabble.tournament.loading import load_tournament
    from pipeline.games.tiles.loading import load_tile_set

    call = Invocation(running, None, words=words, **standings.tables())
    options = AuditOptions(
        tile_set=load_tile_set(tile_set, call.files),
        tournament=load_tournament(standings, call.options, call.files),
        lists_words=bool(words),
    )
    call.run(partial(audit_files, inputs, options), GCG)


@command(explanations, "explain gcg game.gcg --line 12", "gcg")
def explain_gcg(
    file: File, line: Line = None, tile_set: TileSetOption = None, as_json: AsJson = False
) -> None:
    """The board at one move, with the new tiles marked and each word's working."""
    from pipeline.commands.explaining import show_working
    from pipeline.engine.side_files import SideFiles
    from pipeline.games.scrabble.board.explain import print_move
    from pipeline.games.scrabble.board.gcg.explain import explain_event
    from pipeline.games.scrabble.board.settings import AuditOptions
    from pipeline.games.tiles.loading import load_tile_set

    options = AuditOptions(tile_set=load_tile_set(tile_set, SideFiles()))
    show_working(explain_event(file, line, options), print_move, as_json, even_if_refused=True)
