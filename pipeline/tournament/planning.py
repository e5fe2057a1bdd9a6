"""From the user's choices to the plan of a Scrabble job. The command and the API both come here."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.engine.inputs import Input
from pipeline.engine.plan import Plan
from pipeline.engine.setup import Setup
from pipeline.games.scrabble.settings import RuleChoices, load_settings
from pipeline.tables.reading.encodings import Encoding
from pipeline.tournament.director import Tournament
from pipeline.tournament.settings import TournamentSettings
from pipeline.tournament.word_log_job import log_job

# Each function imports its own job, since a short run would feel the time that the others take.


def _settings(
    setup: Setup, choices: RuleChoices, tournament: Tournament | None
) -> TournamentSettings:
    settings = load_settings(setup.settings, setup.files, choices)
    finds_divisions = "division" not in setup.headers
    tournament = replace(tournament or Tournament(), finds_divisions=finds_divisions)
    return TournamentSettings(**vars(settings), tournament=tournament)


def plan_plays(
    setup: Setup,
    choices: RuleChoices,
    *,
    rules: str | None,
    tournament: Tournament | None = None,
    wants_standings: bool = False,
) -> Plan:
    """Score plays one by one. The summary of a tournament's log ranks the players unasked."""
    settings = _settings(setup, choices, tournament)
    settings = replace(settings, ranks_players=wants_standings, finds_bingos=rules == "tournament")
    return setup.plan(replace(log_job(rules), looks_at_unread_columns=wants_standings), settings)


def plan_moves(
    setup: Setup,
    choices: RuleChoices,
    *,
    tournament: Tournament | None = None,
    lists_words: bool = False,
    keeps_endings: bool = False,
) -> Plan:
    """Replay a table of moves on the board."""
    from pipeline.tournament.game_records.job import moves_job

    settings = _settings(setup, choices, tournament)
    settings = replace(settings, lists_words=lists_words, keeps_endings=keeps_endings)
    return setup.plan(moves_job(settings), settings)


def plan_records(
    setup: Setup,
    choices: RuleChoices,
    paths: Sequence[str],
    *,
    encoding: str | None = None,
    tournament: Tournament | None = None,
    lists_words: bool = False,
) -> tuple[Plan, Input]:
    """Replay the GCG records at these paths. They spell the names, so this also gives the input."""
    from pipeline.tournament.game_records.gcg.input import RecordInput
    from pipeline.tournament.game_records.gcg.reader import gcg_job

    settings = _settings(setup, choices, tournament)
    source = RecordInput(paths, Encoding.named(encoding), setup.files.notices)
    tournament = replace(settings.tournament, respell=source.names)
    settings = replace(settings, tournament=tournament, lists_words=lists_words)
    return setup.plan(gcg_job(settings), settings), source


def with_records(
    setup: Setup, tournament: Tournament, paths: Sequence[str], encoding: str | None = None
) -> Tournament:
    """The tournament, with the totals of the game records at these paths."""
    from pipeline.tournament.game_records.totals import read_totals

    settings = _settings(setup, RuleChoices(), tournament)
    totals = read_totals(paths, settings, setup.files, Encoding.named(encoding))
    return replace(tournament, records=totals)


def plan_results(
    setup: Setup,
    *,
    tournament: Tournament,
    records: Sequence[str] = (),
    encoding: str | None = None,
) -> Plan:
    """Check a result sheet, and compare it with the game `records` at any such paths."""
    from pipeline.tournament.sheets.job import sheet_job

    if records:
        tournament = with_records(setup, tournament, records, encoding)
    settings = _settings(setup, RuleChoices(), tournament)
    return setup.plan(sheet_job(settings), settings)
