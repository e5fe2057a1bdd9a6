"""Scrabble's commands: `scrabble`, `moves`, `gcg` and `results`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.config import ConfigOption
from pipeline.cli.options import (
    ONLY_FOR_BULK,
    AsJson,
    ColumnOption,
    DoubtOptions,
    EncodingOption,
    InputOptions,
    Paths,
    RunOptions,
    SheetOption,
    Word,
    command,
    first_given,
    option,
    path_option,
)
from pipeline.cli.scrabble_options import (
    CheckingOptions,
    File,
    Line,
    PageOptions,
    PositionBase,
    Rules,
    RulesOption,
    StandingsOptions,
    VariantOptions,
    WordsPath,
)
from pipeline.errors import ScorepipeError

if TYPE_CHECKING:
    from pipeline.cli.invocation import Invocation
    from pipeline.games.scrabble.settings import RuleChoices
    from pipeline.tournament.director import PageRequest, TouRequest, Tournament

app = typer.Typer()
explanations = typer.Typer()


def _page_request(call: "Invocation", given: PageOptions) -> "PageRequest | None":
    from pipeline.tournament.director import PageRequest

    if given.page is None:
        return None
    if not given.page.lower().endswith((".html", ".htm", ".md")):
        raise ScorepipeError(f'--page "{given.page}" must end in .html or .md.')
    call.documents["page"] = given.page
    return PageRequest(given.title, given.page.lower().endswith(".md"))


def _tou_request(call: "Invocation", given: PageOptions) -> "TouRequest | None":
    from pipeline.tournament.director import TouRequest
    from pipeline.tournament.nights import only_day

    day = None if given.date is None else only_day(given.date)
    if given.date is not None and day is None:
        raise ScorepipeError(f'--date "{given.date}" must be one day, written as 2026-04-11.')
    if given.tou is None:
        return None
    if not given.tou.lower().endswith(".tou"):
        raise ScorepipeError(f'--tou "{given.tou}" must end in .tou.')
    call.documents["tou"] = given.tou
    return TouRequest(given.title, day)


def _tournament(
    call: "Invocation",
    standings: StandingsOptions,
    doubts: DoubtOptions,
    posting: PageOptions,
    config: str | None,
) -> "Tournament":
    """The tournament that these options describe. The call learns which of its tables to write."""
    from pipeline.tournament.director import load_tournament

    if config:
        call.files.paths.append(config)
    call.add_doubts(doubts)
    call.add_tables(standings.tables())
    tournament = load_tournament(
        call.setup,
        byes=standings.byes,
        rulings=standings.rulings,
        names=standings.names,
        entrants=standings.entrants,
        spread_cap=standings.spread_cap,
        bye_spread=standings.bye_spread,
        accept=standings.accept,
        rank_by="wins" if standings.rank_by is None else standings.rank_by,
        min_games=standings.min_games or 0,
        name=standings.tournament,
    )
    return replace(
        tournament,
        rounds=posting.rounds,
        page=_page_request(call, posting),
        tou=_tou_request(call, posting),
        has_report=call.has_report,
    )


def _rule_choices(
    variant: VariantOptions, checking: CheckingOptions | None = None, position_base: int = 0
) -> "RuleChoices":
    from pipeline.games.scrabble.settings import RuleChoices

    checking = checking or CheckingOptions()
    return RuleChoices(
        tile_set=variant.tile_set,
        board=variant.board,
        bingo_bonus=variant.bingo_bonus,
        position_base=position_base,
        word_list=checking.word_list,
        challenge_bonus=checking.challenge_bonus,
    )


@command(app, "scrabble plays.csv -o scored.parquet --report report.html")
def scrabble(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    standings: StandingsOptions,
    posting: PageOptions,
    doubts: DoubtOptions,
    variant: VariantOptions,
    tiles: Annotated[
        str | None, path_option("--tiles", help="One row for each tile of each scored word.")
    ] = None,
    rules: RulesOption = None,
    position_base: PositionBase = 0,
    config: ConfigOption = None,
) -> None:
    """Score Scrabble plays, check their recorded scores, and rank a tournament's log.

    Reads word, and if present letter_multipliers, word_multiplier, recorded_score, player, game
    and round.
    """
    from pipeline.cli.invocation import Invocation
    from pipeline.tournament.planning import plan_plays

    call = Invocation(running, reading, tiles=tiles)
    asked = first_given(standings) or first_given(posting) or first_given(doubts)
    plan = plan_plays(
        call.setup,
        _rule_choices(variant, position_base=position_base),
        rules=rules,
        tournament=_tournament(call, standings, doubts, posting, config),
        wants_standings=asked is not None,
    )
    call.score(plan, inputs, needs={"game": asked, "player": asked} if asked else None)


@command(
    explanations,
    "explain scrabble QUIZ --letter-multipliers '0:2;3:3' --word-multiplier 3",
    "scrabble",
)
def explain_scrabble(
    word: Word,
    variant: VariantOptions,
    letter_multipliers: Annotated[
        list[str] | None,
        option(
            "The play",
            "--letter-multipliers",
            "-l",
            metavar="PAIRS",
            help="position:factor pairs, such as 0:2;3:3.",
        ),
    ] = None,
    word_multiplier: Annotated[
        str, option("The play", "--word-multiplier", "-w", metavar="N", help="2 or 3.")
    ] = "1",
    blanks: Annotated[
        str | None,
        option("The play", "--blanks", metavar="POSITIONS", help="Blank tiles, such as 1;4."),
    ] = None,
    bingo: Annotated[
        bool, option("The play", "--bingo", help="All seven tiles were played.")
    ] = False,
    adjustment: Annotated[
        str | None,
        option("The play", "--adjustment", metavar="N", help="Signed points, added last."),
    ] = None,
    rules: RulesOption = None,
    position_base: PositionBase = 0,
    as_json: AsJson = False,
) -> None:
    """Each tile's points, then the bonuses and the score."""
    from pipeline.cli.explain.play import explain_play, print_play
    from pipeline.cli.explain.working import show_working
    from pipeline.engine.job import Settings
    from pipeline.engine.side_files import SideFiles
    from pipeline.games.scrabble.settings import load_settings

    values = {
        "word": word,
        "letter_multipliers": ";".join(letter_multipliers or ()),
        "word_multiplier": word_multiplier,
    }
    if rules == Rules.tournament:
        values |= {
            "blanks": blanks or "",
            "bingo": str(bingo).lower(),
            "adjustment": adjustment or "",
        }
    elif blanks or bingo or adjustment:
        raise ScorepipeError("--blanks, --bingo and --adjustment need --rules tournament.")
    settings = load_settings(Settings(), SideFiles(), _rule_choices(variant, None, position_base))
    show_working(explain_play(values, rules or Rules.plain, settings), print_play, as_json)


@command(
    app,
    "moves moves.csv -o scored.csv --standings standings.csv --report report.html",
    lacks="no_header resume",
    omits=ONLY_FOR_BULK,
)
def moves(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    standings: StandingsOptions,
    posting: PageOptions,
    doubts: DoubtOptions,
    variant: VariantOptions,
    checking: CheckingOptions,
    words: WordsPath = None,
    position_base: PositionBase = 0,
    config: ConfigOption = None,
) -> None:
    """Replay a table of moves on the board, find the mistakes, and work out the standings.

    Reads player and move, and if present position, game, turn, rack, recorded_score and
    recorded_total.
    """
    from pipeline.cli.invocation import Invocation
    from pipeline.tournament.planning import plan_moves

    call = Invocation(running, reading, words=words)
    plan = plan_moves(
        call.setup,
        _rule_choices(variant, checking, position_base),
        tournament=_tournament(call, standings, doubts, posting, config),
        lists_words=words is not None,
    )
    call.score(plan, inputs)


@command(
    app,
    "gcg games/ -o events.csv --standings standings.csv --report report.html",
    lacks="resume",
    omits=ONLY_FOR_BULK,
)
def gcg(
    inputs: Paths,
    running: RunOptions,
    standings: StandingsOptions,
    posting: PageOptions,
    doubts: DoubtOptions,
    variant: VariantOptions,
    checking: CheckingOptions,
    words: WordsPath = None,
    encoding: EncodingOption = None,
    config: ConfigOption = None,
) -> None:
    """Replay GCG game records, find the mistakes, and work out the standings."""
    from pipeline.cli.invocation import Invocation
    from pipeline.tournament.planning import plan_records

    call = Invocation(running, words=words)
    plan, source = plan_records(
        call.setup,
        _rule_choices(variant, checking),
        inputs,
        encoding=encoding,
        tournament=_tournament(call, standings, doubts, posting, config),
        lists_words=words is not None,
    )
    call.run(plan, source)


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
    from pipeline.cli.explain.move import explain_row, print_move
    from pipeline.cli.explain.working import show_working
    from pipeline.cli.invocation import Invocation
    from pipeline.tournament.planning import plan_moves

    call = Invocation(RunOptions(), InputOptions(column=column, encoding=encoding, sheet=sheet))
    plan = plan_moves(call.setup, _rule_choices(variant, checking, position_base))
    working = explain_row(plan, call.table_input(plan, [file]), line)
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
    from pipeline.cli.explain.move import explain_row, print_move
    from pipeline.cli.explain.working import show_working
    from pipeline.engine.setup import Setup
    from pipeline.tournament.planning import plan_records

    choices = _rule_choices(variant, checking)
    plan, source = plan_records(Setup.of(), choices, [file], encoding=encoding)
    working = explain_row(plan, source, line)
    show_working(working, print_move, as_json, even_if_refused=True)


@command(
    app,
    "results sheet.csv -o games.csv --standings standings.csv --report report.html",
    lacks="no_header resume",
    omits=ONLY_FOR_BULK,
)
def results(
    inputs: Paths,
    running: RunOptions,
    reading: InputOptions,
    standings: StandingsOptions,
    posting: PageOptions,
    doubts: DoubtOptions,
    records: Annotated[
        list[str] | None,
        option(
            "Standings",
            "--records",
            metavar="PATH",
            help="Check the sheet against these GCG files or tables of moves.",
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Check a result sheet, or .t, .tsh and .tou files, and rank the players.

    Reads player (or winner), player_score, opponent and opponent_score, and if present round,
    date, division and tournament. Or one row for each player of a game: game, player and score.
    """
    from pipeline.cli.invocation import Invocation
    from pipeline.tournament.planning import plan_results
    from pipeline.tournament.reading.software.files import SOFTWARE_FORMATS
    from pipeline.tournament.reading.software.tsh_config import event_files

    call = Invocation(running, reading)
    call.own_formats, call.choose_sources = SOFTWARE_FORMATS, event_files
    call.reads_every_sheet = True
    plan = plan_results(
        call.setup,
        tournament=_tournament(call, standings, doubts, posting, config),
        records=records or (),
        encoding=reading.encoding,
    )
    call.score(plan, inputs)
