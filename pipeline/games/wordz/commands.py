"""`scorepipe wordz`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.commands.game import Game, group
from pipeline.commands.options import (
    MAY_BE_NEGATIVE,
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
from pipeline.games.tiles.options import TileSetOption
from pipeline.games.wordz.history.options import Corrections, History, HistoryOptions, Session

if TYPE_CHECKING:
    import pandas as pd

    from pipeline.commands.invocation import Invocation
    from pipeline.engine.job import Options
    from pipeline.engine.side_files import SideFiles
    from pipeline.verify.subject import Subject

app = typer.Typer(
    help="Score Wordz words, rounds and levels.",
    epilog="Example: scorepipe wordz levels totals.csv --players players.csv",
)
explanations = typer.Typer()

Language = Annotated[
    str | None,
    option("Rules", "--language", metavar="fr|en", help="The language of rows that name none."),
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


@command(app, "wordz words words.csv --language fr -o points.csv")
def words(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    language: Language = None,
    tile_set: TileSetOption = None,
) -> None:
    """Word points. Reads word and language."""
    from pipeline.commands.invocation import Invocation
    from pipeline.games.wordz.words import WORDS, word_options

    call = Invocation(running, reading)
    call.score(WORDS, inputs, word_options(call.options, call.files, language, tile_set))


@command(app, "wordz rounds rounds.csv -o bonuses.csv")
def rounds(inputs: Paths, running: RunOptions, reading: InputOptions) -> None:
    """Mastery bonuses. Reads mode, required_total, required_found and extra_found."""
    from pipeline.commands.invocation import Invocation
    from pipeline.games.wordz.rounds import ROUNDS

    Invocation(running, reading).score(ROUNDS, inputs)


@command(app, "wordz levels totals.parquet -o levels.parquet --players players.csv")
def levels(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    exports: HistoryOptions,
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
) -> None:
    """Levels from cumulative totals.

    Reads total_points, and if present player and recorded_level.
    """
    from pipeline.commands.invocation import Invocation
    from pipeline.games.wordz.history.jobs import levels_job

    if opening and not accumulate:
        raise ScorepipeError(
            "--opening needs --accumulate: cumulative totals already hold the earlier points."
        )
    call = Invocation(running, reading, players=players, **exports.tables())
    history = exports.history(session, corrections)
    call.score(
        levels_job(history, accumulates=accumulate),
        inputs,
        needs={"player": "--players"} if players and not accumulate else None,
        opening=_opening(call, opening or None, history),
    )


@command(app, "wordz replay logs/ -o words.parquet --opening march.csv --players april.csv")
def replay(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    exports: HistoryOptions,
    rounds: Annotated[
        str | None, path_option("--rounds", help="One row for each player and round.")
    ] = None,
    players: Players = None,
    opening: Opening = None,
    language: Language = None,
    tile_set: TileSetOption = None,
) -> None:
    """Rounds, totals and levels from a log of words.

    Reads player, round, mode, word, kind, required_total and language, in any row order.
    """
    from pipeline.commands.invocation import Invocation
    from pipeline.games.wordz.history.jobs import replay_job
    from pipeline.games.wordz.words import word_options

    call = Invocation(running, reading, rounds=rounds, players=players, **exports.tables())
    options = word_options(call.options, call.files, language, tile_set)
    history = exports.history()
    call.score(replay_job(history), inputs, options, opening=_opening(call, opening, history))


def _opening(
    call: "Invocation", path: str | None, history: History | None
) -> "pd.DataFrame | None":
    """Read the opening totals, and leave the call with the headers that are its input's."""
    from pipeline.games.wordz.opening import input_headers, load_opening

    known = load_opening(path, call.options, call.files, call.headers, history)
    call.headers = input_headers(call.headers, history, has_opening=path is not None)
    return known


@command(explanations, "explain wordz cœur --language fr")
def wordz(
    word: Word, language: Language = None, tile_set: TileSetOption = None, as_json: AsJson = False
) -> None:
    """A word's letter values, and its points."""
    from pipeline.commands.explaining import show_working
    from pipeline.engine.job import Options
    from pipeline.engine.side_files import SideFiles
    from pipeline.games.wordz.explain import explain_word, print_word
    from pipeline.games.wordz.words import word_options

    if not language and not tile_set:
        raise ScorepipeError("Pass --language fr or --language en; there is no default.")
    options = word_options(Options(), SideFiles(), language, tile_set)
    show_working(explain_word(word, options), print_word, as_json)


@command(explanations, "explain level 2500", context_settings=MAY_BE_NEGATIVE)
def level(
    total: Annotated[str, typer.Argument(metavar="TOTAL", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """A total's level, and the way to the next."""
    from pipeline.commands.explaining import show_working
    from pipeline.games.wordz.explain import explain_level, print_level

    show_working(explain_level(total), print_level, as_json)


def _words_subject(
    options: "Options",
    files: "SideFiles",
    tile_set: TileSetOption = None,
    language: Language = None,
) -> "Subject":
    from pipeline.games.wordz.subjects import words_subject
    from pipeline.games.wordz.words import word_options

    return words_subject(word_options(options, files, language, tile_set))


def _rounds_subject(options: "Options", files: "SideFiles") -> "Subject":
    from pipeline.games.wordz.subjects import rounds_subject

    return rounds_subject(options)


def _levels_subject(options: "Options", files: "SideFiles") -> "Subject":
    from pipeline.games.wordz.subjects import levels_subject

    return levels_subject(options)


WORDZ = Game(
    [group("wordz", app)],
    explanations,
    {
        "wordz-words": _words_subject,
        "wordz-rounds": _rounds_subject,
        "wordz-levels": _levels_subject,
    },
)
