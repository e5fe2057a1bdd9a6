"""`scorepipe wordz`."""

from typing import Annotated

import typer

from pipeline.cli.options import Language, Paths, Reading, Running, TileSet, command, option, path_option
from pipeline.errors import ScorepipeError

app = typer.Typer(
    help="Score Wordz words, rounds and levels.",
    epilog="Example: scorepipe wordz levels totals.csv --players players.csv",
)

Players = Annotated[str | None, path_option("--players", help="One row for each player, with total and level.")]
Opening = Annotated[
    str | None, path_option("--opening", help="Starting totals, such as an earlier --players file.", panel="Rules")
]


@command(app, "wordz words words.csv --language fr -o points.csv")
def words(
    inputs: Paths, running: Running, reading: Reading, language: Language = None, tile_set: TileSet = None
) -> None:
    """Word points. Reads word and language."""
    from pipeline.cli.invocation import Invocation
    from pipeline.games.wordz_words import WORDS
    from pipeline.run.plans import Plan

    call = Invocation(running, reading)
    call.score(Plan(**call.plan_settings(WORDS), options=call.options(tile_set=tile_set, language=language)), inputs)


@command(app, "wordz rounds rounds.csv -o bonuses.csv")
def rounds(inputs: Paths, running: Running, reading: Reading) -> None:
    """Mastery bonuses. Reads mode, required_total, required_found and extra_found."""
    from pipeline.cli.invocation import Invocation
    from pipeline.games.wordz_rounds import ROUNDS
    from pipeline.run.plans import Plan

    call = Invocation(running, reading)
    call.score(Plan(**call.plan_settings(ROUNDS), options=call.options()), inputs)


@command(app, "wordz levels totals.parquet -o levels.parquet --players players.csv")
def levels(
    inputs: Paths,
    running: Running,
    reading: Reading,
    players: Players = None,
    accumulate: Annotated[
        bool, option("Rules", "--accumulate", help="Read player and each session's points, and add them up.")
    ] = False,
    opening: Opening = None,
) -> None:
    """Levels from cumulative totals. Reads total_points, and if present player and recorded_level."""
    from pipeline.cli.invocation import Invocation
    from pipeline.games.wordz_accumulate import RUNNING_LEVELS
    from pipeline.games.wordz_levels import LEVELS
    from pipeline.run.plans import Plan
    from pipeline.run.side_tables import load_opening
    from pipeline.run.wordz_plans import Accumulate

    if opening and not accumulate:
        raise ScorepipeError("--opening needs --accumulate: cumulative totals already hold the earlier points.")
    call = Invocation(running, reading, players=players)
    options = call.options()
    if accumulate:
        known = load_opening(call.side_input(opening), options, call.notices)
        call.score(Accumulate(**call.plan_settings(RUNNING_LEVELS), options=options, opening=known), inputs)
    else:
        call.score(
            Plan(**call.plan_settings(LEVELS, {"player": "--players"} if players else None), options=options), inputs
        )


@command(app, "wordz replay logs/ -o words.parquet --opening march.csv --players april.csv")
def replay(
    inputs: Paths,
    running: Running,
    reading: Reading,
    rounds: Annotated[str | None, path_option("--rounds", help="One row for each player and round.")] = None,
    players: Players = None,
    opening: Opening = None,
    language: Language = None,
    tile_set: TileSet = None,
) -> None:
    """Rounds, totals and levels from a log of words.

    Reads player, round, mode, word, kind, required_total and language, in any row order.
    """
    from pipeline.cli.invocation import Invocation
    from pipeline.games.wordz_replay import REPLAY
    from pipeline.run.side_tables import load_opening
    from pipeline.run.wordz_plans import Replay

    call = Invocation(running, reading, rounds=rounds, players=players)
    options = call.options(tile_set=tile_set, language=language)
    known = load_opening(call.side_input(opening), options, call.notices)
    call.score(Replay(**call.plan_settings(REPLAY), options=options, opening=known), inputs)
