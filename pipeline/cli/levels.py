"""The commands of `scorepipe wordz` that follow players: levels, sync, replay and ledger."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import (
    DoubtOptions,
    InputOptions,
    Paths,
    RunOptions,
    TileSetOption,
    command,
    option,
    path_option,
)
from pipeline.cli.wordz import CurveOption, Language

if TYPE_CHECKING:
    from pipeline.cli.invocation import Invocation
    from pipeline.levels.planning import Choices

app = typer.Typer()

_DATABASE = "Your database"
_UNUSUAL = "Where the headers do not say"


@dataclass(frozen=True)
class HistoryOptions:
    stored: Annotated[
        str | None,
        path_option("--stored", help="Today's levels: player and level.", panel=_DATABASE),
    ] = None
    changes: Annotated[
        str | None,
        path_option(
            "--changes",
            help="One row for each player whose stored level must change.",
            panel=_DATABASE,
        ),
    ] = None
    max_down: Annotated[
        str | None,
        option(
            _DATABASE,
            "--max-down",
            metavar="N|N%",
            help="How many players may go down. Past it, none does. Default with --changes: 0.",
        ),
    ] = None
    level_ups: Annotated[
        str | None,
        path_option("--level-ups", help="One row for each time that a level rose."),
    ] = None
    players: Annotated[
        str | None, path_option("--players", help="One row for each player, with total and level.")
    ] = None
    opening: Annotated[
        str | None,
        path_option("--opening", help="Totals from before the input's first row.", panel="Rules"),
    ] = None
    curve: CurveOption = None
    order_by: Annotated[
        str | None,
        option(
            _UNUSUAL,
            "--order-by",
            metavar="COLUMN",
            help="The column that orders each player's rows: a number, a date or a time.",
        ),
    ] = None


@dataclass(frozen=True)
class CountingOptions:
    accumulate: Annotated[
        bool, option(_UNUSUAL, "--accumulate", help="The rows hold points to add up, not totals.")
    ] = False
    session: Annotated[
        str | None,
        option(
            _UNUSUAL,
            "--session",
            metavar="COLUMN",
            help="The column that names a session, so that a repeat counts once.",
        ),
    ] = None
    corrections: Annotated[
        bool,
        option(
            "Rules", "--corrections", help="Of cumulative totals, take the latest, even if lower."
        ),
    ] = False


def _start(
    running: RunOptions, reading: InputOptions, given: HistoryOptions, doubts: DoubtOptions
) -> tuple["Invocation", "Choices"]:
    """Set up a run with the outputs that these options name, and give their choices."""
    from pipeline.cli.invocation import Invocation
    from pipeline.levels.planning import Choices
    from pipeline.tables.writing.sinks import guards_formulas

    if given.changes is not None and running.output is None:
        running = replace(running, no_rows=True)
    call = Invocation(running, reading, players=given.players, changes=given.changes)
    call.add_tables({"level-ups": given.level_ups})
    call.add_doubts(doubts)
    choices = Choices(
        opening=given.opening,
        stored=given.stored,
        curve=given.curve,
        order_by=given.order_by,
        max_down=given.max_down,
        rows=call.needs_results,
        players=given.players is not None,
        changes=given.changes is not None,
        level_ups=given.level_ups is not None,
        doubts=doubts != DoubtOptions(),
        writes_changes=given.changes is not None,
        guards_changes=bool(given.changes and guards_formulas(given.changes))
        and not running.raw_text,
    )
    return call, choices


@command(app, "wordz levels export.csv --stored users.csv --changes changes.csv")
def levels(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    history: HistoryOptions,
    doubts: DoubtOptions,
    counting: CountingOptions,
) -> None:
    """Levels from each session's points, or from cumulative totals.

    Reads player, and points or total_points. If present: session_id, played_at and deleted_at.
    """
    from pipeline.levels.planning import plan_levels

    call, choices = _start(running, reading, history, doubts)
    call.score(plan_levels(call.setup, choices, **vars(counting)), inputs)


@command(
    app,
    "wordz sync game.db --max-down 10 --apply",
    lacks="stored changes max_down level_ups no_rows mismatches fail_on_mismatch scheduler resume "
    "null trim encoding decimal sheet no_header batch_rows with_source by totals",
    omits=("threads", "overwrite", "raw_text", "allow_error"),
)
def sync(
    database: Annotated[
        str,
        typer.Argument(
            metavar="DATABASE",
            help="A SQLite file, or an address such as postgresql://user@host/game.",
            show_default=False,
        ),
    ],
    running: RunOptions,
    reading: InputOptions,
    history: HistoryOptions,
    doubts: DoubtOptions,
    counting: CountingOptions,
    apply: Annotated[
        bool, option(_DATABASE, "--apply", help="Change the levels. Without it, only read.")
    ] = False,
    sessions: Annotated[
        str,
        option(_DATABASE, "--sessions", metavar="TABLE", help="Or a view. Default: sessions."),
    ] = "sessions",
    users: Annotated[
        str,
        option(_DATABASE, "--users", metavar="TABLE", help="With id and level. Default: users."),
    ] = "users",
    where: Annotated[
        str | None,
        option(
            _DATABASE,
            "--where",
            metavar="SQL",
            help="Which sessions count. It is your own SQL, and is run as it stands.",
        ),
    ] = None,
    max_down: Annotated[
        str,
        option(
            _DATABASE,
            "--max-down",
            metavar="N|N%",
            help="How many users may go down. Past it, none does. Default: 0.",
        ),
    ] = "0",
    changes: Annotated[
        str | None, path_option("--changes", help="One row for each level that is changed.")
    ] = None,
    level_ups: Annotated[
        str | None, path_option("--level-ups", help="One row for each stored level that rises.")
    ] = None,
) -> None:
    """Show which levels in your database are wrong, and with --apply change them.

    The sessions have the columns of `wordz levels`, such as user_id, session_id and points.
    """
    from pipeline.levels.planning import plan_levels
    from pipeline.levels.sync import SyncChoices, SyncPlan, refuse_pipes, refuse_replacing
    from pipeline.tables.databases.addresses import connect

    running = replace(running, no_rows=running.output is None)
    # A database writes 2.500 for two and a half.
    reading = replace(reading, decimal=".")
    call, choices = _start(running, reading, replace(history, max_down=max_down), doubts)
    call.add_tables({"changes": changes, "level-ups": level_ups})
    call.must_finish = apply
    refuse_replacing([changes, level_ups])
    if apply:
        refuse_pipes([changes, level_ups, *(running.report or ())])
    choices = replace(choices, is_database=True)
    plan = SyncPlan.of(plan_levels(call.setup, choices, **vars(counting)))
    plan.copies_input = bool(running.output or running.errors)
    with closing(connect(database, may_write=apply)) as connection:
        call.run(plan, plan.open(connection, SyncChoices(sessions, users, where, apply)))


@command(
    app,
    "wordz replay logs/ --stored users.csv --changes changes.csv",
    lacks="mismatches fail_on_mismatch no_header resume",
)
def replay(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    history: HistoryOptions,
    doubts: DoubtOptions,
    rounds: Annotated[
        str | None, path_option("--rounds", help="One row for each player and round.")
    ] = None,
    language: Language = None,
    tile_set: TileSetOption = None,
) -> None:
    """Rounds, totals and levels from a log of words.

    Reads player, round, mode, word, kind, required_total and language, in any row order.
    """
    from pipeline.levels.planning import plan_replay

    call, choices = _start(running, reading, history, doubts)
    call.add_tables({"rounds": rounds})
    call.score(plan_replay(call.setup, choices, language=language, tile_set=tile_set), inputs)


@command(app, "wordz ledger ledger/ -o exported/")
def ledger(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", show_default=False)],
    output: Annotated[
        str,
        typer.Option("-o", "--output", metavar="FOLDER/", help="Where to write the two files."),
    ],
) -> None:
    """Export a ledger as sessions.parquet and opening.parquet, which levels reads."""
    from pipeline.levels.ledger import export_ledger
    from pipeline.wording import visible

    for line in export_ledger(folder, output):
        typer.echo(visible(line), err=True)
