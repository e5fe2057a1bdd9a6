"""`scorepipe wordz`."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.commands.options import (
    MAY_BE_NEGATIVE,
    AsJson,
    DoubtOptions,
    Game,
    InputOptions,
    Paths,
    RunOptions,
    TileSetOption,
    Word,
    command,
    group,
    option,
    path_option,
)
from pipeline.errors import ScorepipeError

if TYPE_CHECKING:
    from pipeline.commands.invocation import Invocation
    from pipeline.engine.job import Settings
    from pipeline.engine.side_files import SideFiles
    from pipeline.games.wordz.planning import HistoryChoices, HistoryRun
    from pipeline.verify.spec import VerifySpec

app = typer.Typer(
    help="Score Wordz words, rounds and levels.",
    epilog="Example: scorepipe wordz levels totals.csv --players players.csv",
)
explanations = typer.Typer()

Language = Annotated[
    str | None,
    option("Rules", "--language", metavar="fr|en", help="The language of rows that name none."),
]
CurveOption = Annotated[
    str | None,
    path_option(
        "--curve", help="A table of level and total_points, in place of the formula.", panel="Rules"
    ),
]
Players = Annotated[
    str | None, path_option("--players", help="One row for each player, with total and level.")
]
Opening = Annotated[
    str | None,
    path_option(
        "--opening", help="Starting totals, such as an earlier --players file.", panel="Rules"
    ),
]


_PANEL = "Database exports"


@dataclass(frozen=True)
class HistoryOptions:
    order_by: Annotated[
        str | None,
        option(
            _PANEL,
            "--order-by",
            metavar="COLUMN",
            help="Take each player's rows in this order: a number, a date or a time.",
        ),
    ] = None
    stored: Annotated[
        str | None,
        path_option("--stored", help="Today's levels: player and level.", panel=_PANEL),
    ] = None
    max_down: Annotated[
        str | None,
        option(
            "Checks", "--max-down", metavar="N|N%", help="Exit 1 when more players would go down."
        ),
    ] = None
    changes: Annotated[
        str | None,
        path_option(
            "--changes",
            help="One row for each player whose stored level must change.",
            panel=_PANEL,
        ),
    ] = None
    level_ups: Annotated[
        str | None,
        path_option("--level-ups", help="One row for each time that a level rose.", panel=_PANEL),
    ] = None


@dataclass(frozen=True)
class LedgerOptions:
    ledger: Annotated[
        str | None,
        option(
            "Ledger",
            "--ledger",
            metavar="FOLDER/",
            help="Remember the sessions that were counted, and add each run's to them.",
        ),
    ] = None
    replace: Annotated[
        str | None,
        path_option(
            "--replace",
            help="Players whose whole history is in the input. One with no rows is erased.",
            panel="Ledger",
        ),
    ] = None
    bookmark: Annotated[
        str | None,
        option(
            "Ledger",
            "--bookmark",
            metavar="TEXT",
            help="Store this with the night, such as the time from which to export next.",
        ),
    ] = None
    dry_run: Annotated[
        bool,
        option("Ledger", "--dry-run", help="Write the outputs, and leave the ledger as it was."),
    ] = False


Session = Annotated[
    str | None,
    option(
        _PANEL,
        "--session",
        metavar="COLUMN",
        help="Names a session within its player, so that a repeat counts once.",
    ),
]
Corrections = Annotated[
    bool, option(_PANEL, "--corrections", help="Points may be negative, and totals may go down.")
]


@command(
    app, "wordz words words.csv --language fr -o points.csv", refuses="mismatches fail_on_mismatch"
)
def words(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    language: Language = None,
    tile_set: TileSetOption = None,
) -> None:
    """Word points. Reads word and language."""
    from pipeline.commands.invocation import Invocation
    from pipeline.games.wordz.planning import plan_words

    call = Invocation(running, reading)
    call.score(plan_words(call.setup, language=language, tile_set=tile_set), inputs)


@command(
    app, "wordz rounds rounds.csv -o bonuses.csv", refuses="mismatches fail_on_mismatch no_header"
)
def rounds(inputs: Paths, running: RunOptions, reading: InputOptions) -> None:
    """Mastery bonuses. Reads mode, required_total, required_found and extra_found."""
    from pipeline.commands.invocation import Invocation
    from pipeline.games.wordz.rounds import ROUNDS

    call = Invocation(running, reading)
    call.score(call.setup.plan(ROUNDS), inputs)


@command(app, "wordz levels totals.parquet -o levels.parquet --players players.csv")
def levels(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    exports: HistoryOptions,
    doubts: DoubtOptions,
    ledger: LedgerOptions,
    players: Players = None,
    accumulate: Annotated[
        bool,
        option(
            "Rules", "--accumulate", help="Read player and each session's points, and add them up."
        ),
    ] = False,
    opening: Opening = None,
    session: Session = None,
    corrections: Corrections = False,
    curve: CurveOption = None,
) -> None:
    """Levels from cumulative totals, or with --accumulate from sessions.

    Reads total_points, and if present player and recorded_level. Sessions have player and points.
    """
    from pipeline.commands.invocation import Invocation
    from pipeline.games.wordz.planning import LedgerChoices, plan_levels

    if ledger.ledger is not None and running.scheduler:
        raise ScorepipeError("A ledger is kept on this machine. Leave out --scheduler.")
    call = Invocation(running, reading, players=players)
    run = plan_levels(
        call.setup,
        _history_choices(call, exports, doubts, opening, curve),
        accumulate=accumulate,
        session=session,
        corrections=corrections,
        ledger=LedgerChoices(
            folder=ledger.ledger,
            replace=ledger.replace,
            bookmark=ledger.bookmark,
            dry_run=ledger.dry_run,
        ),
    )
    _follow_players(call, run, inputs)


@command(
    app,
    "wordz replay logs/ -o words.parquet --opening march.csv --players april.csv",
    refuses="mismatches fail_on_mismatch no_header resume",
)
def replay(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    exports: HistoryOptions,
    doubts: DoubtOptions,
    rounds: Annotated[
        str | None, path_option("--rounds", help="One row for each player and round.")
    ] = None,
    players: Players = None,
    opening: Opening = None,
    language: Language = None,
    tile_set: TileSetOption = None,
    curve: CurveOption = None,
) -> None:
    """Rounds, totals and levels from a log of words.

    Reads player, round, mode, word, kind, required_total and language, in any row order.
    """
    from pipeline.commands.invocation import Invocation
    from pipeline.games.wordz.planning import plan_replay

    call = Invocation(running, reading, rounds=rounds, players=players)
    choices = _history_choices(call, exports, doubts, opening, curve)
    run = plan_replay(call.setup, choices, language=language, tile_set=tile_set)
    _follow_players(call, run, inputs)


def _history_choices(
    call: "Invocation",
    exports: HistoryOptions,
    doubts: DoubtOptions,
    opening: str | None,
    curve: str | None,
) -> "HistoryChoices":
    """The choices that these options make. The call learns which of their tables to write."""
    from pipeline.games.wordz.planning import HistoryChoices

    call.add_tables({"changes": exports.changes, "level-ups": exports.level_ups})
    call.add_doubts(doubts)
    return HistoryChoices(
        opening=opening,
        stored=exports.stored,
        curve=curve,
        order_by=exports.order_by,
        max_down=exports.max_down,
        wants_rows=call.needs_results,
        wants_changes=exports.changes is not None or doubts != DoubtOptions(),
        wants_level_ups=exports.level_ups is not None,
    )


def _follow_players(call: "Invocation", run: "HistoryRun", inputs: list[str]) -> None:
    """Run a job that gives players their levels, and add the night to any ledger."""
    if check := run.check_down:
        call.checks.append(
            lambda summary: check(summary.figure("players_down"), summary.figure("player_count"))
        )
    needs = {"player": "--players"} if "players" in call.tables else None
    with run.night([*inputs, *call.tables.values(), *(call.running.report or ())]) as night:
        if night:
            call.sinks, call.stage = night.sinks, night.stage
        try:
            call.score(run.plan, inputs, needs)
        except typer.Exit:
            if night:
                with suppress(OSError):
                    typer.echo("The ledger is as it was, so give these rows again.", err=True)
            raise


@command(app, "wordz ledger ledger/ --player wren", name="ledger")
def show_ledger(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", show_default=False)],
    bookmark: Annotated[
        bool, typer.Option("--bookmark", help="Print only the bookmark; nothing for a new ledger.")
    ] = False,
    player: Annotated[
        str | None,
        typer.Option(
            "--player", metavar="ID", help="List this player's sessions, total and level."
        ),
    ] = None,
) -> None:
    """A ledger's nights, size and rules."""
    from pipeline.games.wordz.history.ledger.statement import print_overview, print_player
    from pipeline.games.wordz.history.ledger.storage import Ledger, ledger_folder
    from pipeline.render.terminal import console_on

    if bookmark and player is not None:
        raise ScorepipeError("--bookmark prints nothing else. Leave out --player, or --bookmark.")
    ledger = Ledger(ledger_folder(folder))
    if player is not None:
        print_player(console_on(sys.stdout), ledger, player)
    elif not bookmark:
        print_overview(console_on(sys.stdout), ledger)
    elif ledger.manifest.bookmark:
        typer.echo(ledger.manifest.bookmark)


@command(explanations, "explain wordz cœur --language fr")
def wordz(
    word: Word, language: Language = None, tile_set: TileSetOption = None, as_json: AsJson = False
) -> None:
    """A word's letter values, and its points."""
    from pipeline.commands.explaining import show_working
    from pipeline.engine.job import Settings
    from pipeline.engine.side_files import SideFiles
    from pipeline.games.wordz.explain import explain_word, print_word
    from pipeline.games.wordz.settings import load_settings

    if not language and not tile_set:
        raise ScorepipeError("Pass --language fr or --language en; there is no default.")
    settings = load_settings(Settings(), SideFiles(), tile_set=tile_set, language=language)
    show_working(explain_word(word, settings), print_word, as_json)


@command(explanations, "explain level 2500", context_settings=MAY_BE_NEGATIVE)
def level(
    total: Annotated[str, typer.Argument(metavar="TOTAL", show_default=False)],
    curve: CurveOption = None,
    as_json: AsJson = False,
) -> None:
    """A total's level, and the way to the next."""
    from pipeline.commands.explaining import show_working
    from pipeline.engine.job import Settings
    from pipeline.engine.side_files import SideFiles
    from pipeline.games.wordz.explain import explain_level, print_level
    from pipeline.games.wordz.settings import load_settings

    settings = load_settings(Settings(), SideFiles(), curve=curve)
    show_working(explain_level(total, settings), print_level, as_json)


def _words_spec(
    settings: "Settings",
    files: "SideFiles",
    tile_set: TileSetOption = None,
    language: Language = None,
) -> "VerifySpec":
    from pipeline.games.wordz.settings import load_settings
    from pipeline.games.wordz.verify import words_spec

    return words_spec(load_settings(settings, files, tile_set=tile_set, language=language))


def _rounds_spec(settings: "Settings", files: "SideFiles") -> "VerifySpec":
    from pipeline.games.wordz.verify import rounds_spec

    return rounds_spec(settings)


def _levels_spec(
    settings: "Settings", files: "SideFiles", curve: CurveOption = None
) -> "VerifySpec":
    from pipeline.games.wordz.settings import load_settings
    from pipeline.games.wordz.verify import levels_spec

    return levels_spec(load_settings(settings, files, curve=curve))


WORDZ = Game(
    [group("wordz", app)],
    explanations,
    {
        "wordz-words": _words_spec,
        "wordz-rounds": _rounds_spec,
        "wordz-levels": _levels_spec,
    },
)
