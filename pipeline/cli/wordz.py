"""`scorepipe wordz`. `main.py` adds the commands of `levels.py` to it."""

from typing import Annotated

import typer

from pipeline.cli.options import (
    MAY_BE_NEGATIVE,
    AsJson,
    InputOptions,
    Paths,
    RunOptions,
    TileSetOption,
    Word,
    command,
    option,
    path_option,
)
from pipeline.errors import ScorepipeError

app = typer.Typer(
    help="Score Wordz words, rounds and levels.",
    epilog="Example: scorepipe wordz levels export.csv --stored users.csv --changes changes.csv",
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


@command(
    app, "wordz words words.csv --language fr -o points.csv", lacks="mismatches fail_on_mismatch"
)
def words(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    language: Language = None,
    tile_set: TileSetOption = None,
) -> None:
    """Word points. Reads word and language."""
    from pipeline.cli.invocation import Invocation
    from pipeline.games.wordz.score_words import plan_words

    call = Invocation(running, reading)
    call.score(plan_words(call.setup, language=language, tile_set=tile_set), inputs)


@command(
    app, "wordz rounds rounds.csv -o bonuses.csv", lacks="mismatches fail_on_mismatch no_header"
)
def rounds(inputs: Paths, running: RunOptions, reading: InputOptions) -> None:
    """Mastery bonuses. Reads mode, required_total, required_found and extra_found."""
    from pipeline.cli.invocation import Invocation
    from pipeline.games.wordz.score_rounds import ROUNDS

    call = Invocation(running, reading)
    call.score(call.setup.plan(ROUNDS), inputs)


@command(explanations, "explain wordz cœur --language fr")
def wordz(
    word: Word, language: Language = None, tile_set: TileSetOption = None, as_json: AsJson = False
) -> None:
    """A word's letter values, and its points."""
    from pipeline.cli.explain.wordz import explain_word, print_word
    from pipeline.cli.explain.working import show_working
    from pipeline.engine.job import Settings
    from pipeline.engine.side_files import SideFiles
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
    from pipeline.cli.explain.wordz import explain_level, print_level
    from pipeline.cli.explain.working import show_working
    from pipeline.engine.job import Settings
    from pipeline.engine.side_files import SideFiles
    from pipeline.games.wordz.settings import load_settings

    settings = load_settings(Settings(), SideFiles(), curve=curve)
    show_working(explain_level(total, settings), print_level, as_json)
