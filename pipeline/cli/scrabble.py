"""`scorepipe scrabble` and `scorepipe gcg`."""

from functools import partial
from typing import Annotated

import typer

from pipeline.cli.options import (
    Paths,
    PositionBase,
    Reading,
    Results,
    Rules,
    RulesOption,
    Running,
    TileSet,
    command,
    path_option,
)

app = typer.Typer()


@command(app, "scrabble plays.csv -o scored.parquet --report report.html")
def scrabble(
    inputs: Paths,
    running: Running,
    reading: Reading,
    results: Results,
    tiles: Annotated[str | None, path_option("--tiles", help="One row for each tile of each scored word.")] = None,
    rules: RulesOption = Rules.plain,
    tile_set: TileSet = None,
    position_base: PositionBase = 0,
) -> None:
    """Score Scrabble plays, and check their recorded scores.

    Reads word, and if present letter_multipliers, word_multiplier, recorded_score and player.
    """
    from pipeline.cli.invocation import Invocation
    from pipeline.games import scrabble as game
    from pipeline.games.catalog import job_named
    from pipeline.games.standings import Standings
    from pipeline.run.engine import View
    from pipeline.run.plans import Plan

    call = Invocation(running, reading, tiles=tiles, standings=results.standings, games=results.games)
    options = call.options(tile_set=tile_set, position_base=position_base)
    asked = next((f"--{name}" for name, path in vars(results).items() if path), None)
    plan = Plan(
        **call.plan_settings(job_named("scrabble", rules), dict.fromkeys(("game", "player"), asked) if asked else None),
        options=options,
        extra_tallies=[Standings(call.byes(results, options))] if asked or rules == Rules.tournament else [],
        extra_views={"tiles": View(partial(game.tiles, options=options), numbering="row")},
    )
    call.score(plan, inputs)


@command(app, "gcg games/ -o events.csv --standings standings.csv --report report.html")
def gcg(
    inputs: Paths,
    running: Running,
    results: Results,
    words: Annotated[
        str | None,
        path_option("--words", help="One row for each word formed, as scrabble --rules tournament reads them."),
    ] = None,
    tile_set: TileSet = None,
) -> None:
    """Replay GCG game records, find the slips, and work out the standings."""
    from pipeline.cli.invocation import Invocation
    from pipeline.gcg.plan import GCG, audit_files

    call = Invocation(running, words=words, standings=results.standings, games=results.games)
    options = call.options(tile_set=tile_set)
    call.run(partial(audit_files, inputs, options.tile_set, call.byes(results, options), notices=call.notices), GCG)
