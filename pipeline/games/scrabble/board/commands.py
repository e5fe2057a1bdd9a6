"""`scorepipe gcg` and `scorepipe moves`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import typer

from pipeline.commands.options import (
    AsJson,
    ColumnOption,
    EncodingOption,
    InputOptions,
    Paths,
    RunOptions,
    SheetOption,
    command,
)
from pipeline.games.scrabble.options import (
    CheckingOptions,
    File,
    Line,
    PositionBase,
    StandingsOptions,
    VariantOptions,
    WordsPath,
)

if TYPE_CHECKING:
    from pipeline.commands.invocation import Invocation
    from pipeline.games.scrabble.board.settings import AuditOptions

app = typer.Typer()
explanations = typer.Typer()


def _audit_options(
    call: "Invocation",
    variant: VariantOptions,
    checking: CheckingOptions,
    standings: StandingsOptions,
) -> "AuditOptions":
    from pipeline.games.scrabble.board.settings import AuditOptions
    from pipeline.games.scrabble.board.word_list import load_word_list
    from pipeline.games.scrabble.tournament.loading import load_tournament

    choices = variant.load(call.files)
    return AuditOptions(
        marks=call.options.marks,
        choices=choices,
        word_list=load_word_list(checking.word_list, choices, call.files)
        if checking.word_list
        else None,
        challenge_bonus=checking.challenge_bonus,
        tournament=load_tournament(standings, call.options, call.files),
        lists_words="words" in call.tables,
    )


@command(app, "moves moves.csv -o scored.csv --standings standings.csv --report report.html")
def moves(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    standings: StandingsOptions,
    variant: VariantOptions,
    checking: CheckingOptions,
    words: WordsPath = None,
    position_base: PositionBase = 0,
) -> None:
    """Replay a table of moves on the board, find the slips, and work out the standings.

    Reads player and move, and if present position, game, turn, rack, recorded_score and
    recorded_total.
    """
    from pipeline.commands.invocation import Invocation
    from pipeline.games.scrabble.board.tables.job import moves_job

    call = Invocation(running, reading, words=words, **standings.tables())
    options = replace(
        _audit_options(call, variant, checking, standings), position_base=position_base
    )
    call.score(moves_job(options), inputs, options)


@command(app, "gcg games/ -o events.csv --standings standings.csv --report report.html")
def gcg(
    inputs: Paths,
    running: RunOptions,
    standings: StandingsOptions,
    variant: VariantOptions,
    checking: CheckingOptions,
    words: WordsPath = None,
    encoding: EncodingOption = None,
) -> None:
    """Replay GCG game records, find the slips, and work out the standings."""
    from pipeline.commands.invocation import Invocation
    from pipeline.games.scrabble.board.gcg.run import GCG, audit_files

    call = Invocation(running, InputOptions(encoding=encoding), words=words, **standings.tables())
    options = _audit_options(call, variant, checking, standings)
    call.run(partial(audit_files, inputs, options, call.read_options(options).encoding), GCG)


@command(explanations, "explain moves moves.csv --line 12", "moves")
def explain_moves(
    file: File,
    variant: VariantOptions,
    checking: CheckingOptions,
    line: Line = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    position_base: PositionBase = 0,
    as_json: AsJson = False,
) -> None:
    """The board at one row of a table of moves, with each word's working."""
    from pipeline.commands.explaining import show_working
    from pipeline.commands.invocation import Invocation
    from pipeline.games.scrabble.board.explain import print_move
    from pipeline.games.scrabble.board.tables.explain import explain_row

    call = Invocation(RunOptions(), InputOptions(column=column, encoding=encoding, sheet=sheet))
    options = replace(
        _audit_options(call, variant, checking, StandingsOptions()), position_base=position_base
    )
    working = explain_row(file, line, options, call.headers, call.read_options(options))
    show_working(working, print_move, as_json, even_if_refused=True)


@command(explanations, "explain gcg game.gcg --line 12", "gcg")
def explain_gcg(
    file: File,
    variant: VariantOptions,
    checking: CheckingOptions,
    line: Line = None,
    encoding: EncodingOption = None,
    as_json: AsJson = False,
) -> None:
    """The board at one move, with the new tiles marked and each word's working."""
    from pipeline.commands.explaining import show_working
    from pipeline.commands.invocation import Invocation
    from pipeline.games.scrabble.board.explain import print_move
    from pipeline.games.scrabble.board.gcg.explain import explain_event

    call = Invocation(RunOptions(), InputOptions(encoding=encoding))
    options = _audit_options(call, variant, checking, StandingsOptions())
    working = explain_event(file, line, options, call.read_options(options).encoding)
    show_working(working, print_move, as_json, even_if_refused=True)
