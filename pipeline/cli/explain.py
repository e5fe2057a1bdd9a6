"""`scorepipe explain`."""

import sys
from typing import Annotated, Any

import typer

from pipeline.cli.options import AsJson, Language, PositionBase, Rules, RulesOption, Running, TileSet, command, option
from pipeline.errors import ScorepipeError

app = typer.Typer(
    help="Show the working for one value.", epilog="Example: scorepipe explain scrabble QUIZ -l '0:2;3:3' -w 3"
)

Word = Annotated[str, typer.Argument(metavar="WORD", show_default=False)]
# So that -5 is a value to refuse, and no option.
_MAY_BE_NEGATIVE = {"ignore_unknown_options": True}


def _show(name: str, working: dict[str, Any], as_json: bool) -> None:
    from pipeline.render import workings
    from pipeline.render.data import json_text
    from pipeline.render.terminal import console_on
    from pipeline.wording import visible

    if as_json:
        typer.echo(json_text(working), nl=False)
    else:
        workings.print_working(console_on(sys.stdout), name, working)
    if working.get("refused"):
        typer.echo(visible(f"Refused ({working['error_code']}): {working['error_message']}."), err=True)
        raise typer.Exit(1)


def _options(**chosen: Any) -> Any:
    from pipeline.cli.invocation import Invocation

    return Invocation(Running()).options(**chosen)


@command(app, "explain scrabble QUIZ --letter-multipliers '0:2;3:3' --word-multiplier 3")
def scrabble(
    word: Word,
    letter_multipliers: Annotated[
        list[str] | None,
        option(
            "The play", "--letter-multipliers", "-l", metavar="PAIRS", help="position:factor pairs, such as 0:2;3:3."
        ),
    ] = None,
    word_multiplier: Annotated[str, option("The play", "--word-multiplier", "-w", metavar="N", help="2 or 3.")] = "1",
    blanks: Annotated[
        str | None, option("The play", "--blanks", metavar="POSITIONS", help="Blank tiles, such as 1;4.")
    ] = None,
    bingo: Annotated[bool, option("The play", "--bingo", help="All seven tiles were played.")] = False,
    adjustment: Annotated[
        str | None, option("The play", "--adjustment", metavar="N", help="Signed points, added last.")
    ] = None,
    rules: RulesOption = Rules.plain,
    tile_set: TileSet = None,
    position_base: PositionBase = 0,
    as_json: AsJson = False,
) -> None:
    """Each tile's points, then the bonuses and the score."""
    from pipeline.explain import explain_play

    values = {
        "word": word,
        "letter_multipliers": ";".join(letter_multipliers or ()),
        "word_multiplier": word_multiplier,
    }
    if rules == Rules.tournament:
        values |= {"blanks": blanks or "", "bingo": str(bingo).lower(), "adjustment": adjustment or ""}
    elif blanks or bingo or adjustment:
        raise ScorepipeError("--blanks, --bingo and --adjustment need --rules tournament.")
    _show("scrabble", explain_play(values, rules, _options(tile_set=tile_set, position_base=position_base)), as_json)


@command(app, "explain wordz cœur --language fr")
def wordz(word: Word, language: Language = None, tile_set: TileSet = None, as_json: AsJson = False) -> None:
    """A word's letter values, and its points."""
    from pipeline.explain import explain_word

    if not language and not tile_set:
        raise ScorepipeError("Pass --language fr or --language en; there is no default.")
    _show("wordz", explain_word(word, _options(tile_set=tile_set, language=language)), as_json)


@command(app, "explain level 2500", context_settings=_MAY_BE_NEGATIVE)
def level(total: Annotated[str, typer.Argument(metavar="TOTAL", show_default=False)], as_json: AsJson = False) -> None:
    """A total's level, and the way to the next."""
    from pipeline.explain import explain_level

    _show("level", explain_level(total), as_json)


@command(app, "explain catan 6", context_settings=_MAY_BE_NEGATIVE)
def catan(
    number: Annotated[str, typer.Argument(metavar="NUMBER", show_default=False)], as_json: AsJson = False
) -> None:
    """A token's odds, with the whole table."""
    from pipeline.explain import explain_token

    _show("catan", explain_token(number), as_json)


@command(app, "explain gcg game.gcg --line 12")
def gcg(
    file: Annotated[str, typer.Argument(metavar="FILE", show_default=False)],
    line: Annotated[
        int | None,
        typer.Option(
            "--line", metavar="N", min=1, help="The event's line. Default: the last play.", show_default=False
        ),
    ] = None,
    tile_set: TileSet = None,
    as_json: AsJson = False,
) -> None:
    """The board at one move, with the new tiles marked and each word's working."""
    from pipeline.gcg.explain import explain_move

    _show("gcg", explain_move(file, line, _options(tile_set=tile_set).tile_set), as_json)
