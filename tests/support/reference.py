"""The reference page, from the job declarations."""

from dataclasses import replace

from pipeline.columns.keys import DAMAGED_ID
from pipeline.columns.numbers import NUMBER_CODES
from pipeline.engine.job import Settings
from pipeline.games.scrabble.plays.job import SCRABBLE, TOURNAMENT
from pipeline.games.tiles.built_in import TILE_SETS
from pipeline.games.wordz.score_totals import LEVELS
from pipeline.games.wordz.score_words import WORDS
from pipeline.levels.doubts import wordings
from pipeline.levels.headers import DELETED, SESSION, TIME
from pipeline.levels.replay import REPLAY
from pipeline.levels.sessions import SESSIONS
from pipeline.tables.reading.base import FILE_CODES
from pipeline.tournament.doubts import DoubtKind
from pipeline.tournament.game_records.gcg.reader import EVENT_COLUMNS, gcg_job
from pipeline.tournament.game_records.job import ENDINGS, MOVES, PHONIES
from pipeline.tournament.settings import TournamentSettings
from pipeline.tournament.sheets.job import SHEET
from tests.support.subjects import JOBS

VARIANTS = {
    "scrabble": [("scrabble --rules tournament", TOURNAMENT, SCRABBLE)],
    "wordz-levels": [
        ("wordz levels, from sessions", SESSIONS, LEVELS),
        ("wordz replay", REPLAY, WORDS),
    ],
}


def _table(header, rows):
    return (
        "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
        if rows
        else ""
    )


def _codes(codes):
    return _table(
        ["Error code", "Meaning"], [[f"`{code}`", meaning] for code, meaning in codes.items()]
    )


def _aliases(column):
    names = ", ".join(f"`{alias}`" for alias in dict.fromkeys(column.aliases + column.fallbacks))
    by_words = ", or [by like words](inputs.md#headers)" if column.wordings else ""
    if not names:
        return by_words.replace(", or", ". Also known")
    return f". Also called {names}{by_words}"


def _job(title, job, base=None):
    reads = [
        column
        for column in job.reads
        if base is not SCRABBLE or column.name not in base.wanted(Settings()).names
        if job is not REPLAY or column not in (SESSION, TIME, DELETED)
    ]
    rows = [
        [
            f"`{column.name}`",
            "read" if column.need == "required" else "read if present",
            column.meaning + _aliases(column),
        ]
        for column in reads
    ]
    for result in job.adds:
        if not base or result not in base.adds:
            rows.append(
                [
                    f"`{result.name}`",
                    "added, the main result" if result.name == job.main else "added",
                    result.meaning,
                ]
            )
    codes = {
        code: meaning for code, meaning in job.codes.items() if not base or code not in base.codes
    }
    if job is REPLAY:
        codes = {code: meaning for code, meaning in codes.items() if code not in SESSIONS.codes}
    inherited = (
        f"It also has the {'columns' if base is SCRABBLE else 'results'} and codes of "
        f"`{base.name}`."
        if base
        else ""
    )
    if job is REPLAY:
        inherited += " It reads `session`, `time` and `deleted` as above, with their codes."
    return [f"## {title}", inherited, _table(["Column", "Is", "Meaning"], rows), _codes(codes)]


def _tiles(tile_set):
    values = sorted({value for _, value in tile_set.tiles})
    names = {symbol: tile_set.spelling(symbol) for symbol, _ in tile_set.tiles}
    return " · ".join(
        " ".join([str(value), *(names[symbol] for symbol, own in tile_set.tiles if own == value)])
        for value in values
    )


def reference_page():
    blocks = [
        "# Reference",
        "<!-- Generated from the job declarations by: python -m tests.rebuild -->",
    ]
    blocks += [
        "A refused row has the code of its first fault. Any job can give these:",
        _codes(FILE_CODES),
    ]
    blocks += [
        (
            "Any column of whole numbers or of ids can give these. "
            "An empty `player` or `round` that a run needs is `missing_value` too."
        ),
        _codes(NUMBER_CODES | {"damaged_id": DAMAGED_ID}),
    ]
    for name, job in JOBS.items():
        blocks += _job(name, job) + [
            block for variant in VARIANTS.get(name, ()) for block in _job(*variant)
        ]
    blocks += [
        "## Doubts in levels",
        _table(
            ["Doubt", "Meaning"],
            [
                [f"`{doubt.code}`", f"{doubt.seen}. {doubt.advice}".format(totals="HEADER")]
                for doubt in wordings().values()
            ],
        ),
    ]
    blocks += _job("moves", replace(MOVES, adds=(*MOVES.adds, PHONIES, *ENDINGS)))
    blocks += _job("results", SHEET)
    blocks += [
        "## Doubts in standings",
        _table(["Doubt", "Meaning"], [[f"`{kind.name}`", kind.value] for kind in DoubtKind]),
    ]
    blocks += [
        "## gcg",
        _table(
            ["Column", "Meaning"],
            [[f"`{name}`", meaning] for name, meaning in EVENT_COLUMNS.items()],
        ),
        _codes(gcg_job(TournamentSettings()).codes),
    ]
    blocks += [
        "## Tile sets",
        _table(
            ["Name", "Values"], [[f"`{name}`", _tiles(tiles)] for name, tiles in TILE_SETS.items()]
        ),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
