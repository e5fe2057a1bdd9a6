"""The run that audits game records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from pipeline.games.byes import Byes
from pipeline.games.scrabble import TOURNAMENT
from pipeline.games.tile_sets import TileSet
from pipeline.gcg.audit import Audited
from pipeline.gcg.records import Names, Record, read_record
from pipeline.gcg.slips import SLIP_CODES
from pipeline.gcg.tallies import BEST_PLAYS, RecordStandings, Slips
from pipeline.run.delivery import Targets
from pipeline.run.engine import View, Work
from pipeline.run.execute import Execution, run_works
from pipeline.run.plans import Plan
from pipeline.summary.model import Summary
from pipeline.summary.spread import Spread
from pipeline.tables.sources import find_sources

_GAMES_IN_BATCH = 1000
_CHARACTERS_IN_BATCH = 4 << 20

GCG = replace(
    TOURNAMENT,
    name="gcg",
    title="Scrabble games",
    noun="event",
    codes={
        "malformed_event": "The line is no event, withdraws nothing, or stands for a file with no readable events.",
        "unsupported_game": "The file names another board, variant or tile distribution.",
        "board_unknown": "The play comes after one that could not be placed.",
        "unknown_tile": "A letter is not in the tile set; `--tile-set` picks another.",
        "illegal_placement": "Off the board, over another letter, through an empty square, or not joined to the rest.",
        "unknown_player": "The nickname is on no `#player` line.",
        **SLIP_CODES,
    },
    tallies=lambda options: (Slips(), Spread("score", "Spread of plays' scores", among="stands"), BEST_PLAYS),
    totals_by_player=False,
)


class RecordPlan(Plan):
    unsplittable = "Players' names are matched across all the game records"


def audit_files(
    paths: Sequence[str],
    tile_set: TileSet | None,
    byes: Byes,
    targets: Targets,
    execution: Execution,
    notices: list[str],
) -> Summary:
    locations = [source.location for source in find_sources(paths, notices, (".gcg",), once=True)]
    names, done = Names(), 0

    def works() -> Iterator[Work]:
        nonlocal done
        records: list[Record] = []
        characters = 0
        for done, location in enumerate(locations, 1):
            records.append(read_record(location, tile_set, names))
            characters += len(records[-1].text)
            if len(records) == _GAMES_IN_BATCH or characters > _CHARACTERS_IN_BATCH or done == len(locations):
                yield partial(Audited, records)
                records, characters = [], 0

    plan = RecordPlan(GCG, extra_tallies=[RecordStandings(byes, names)], extra_views={"words": View(Audited.words)})
    return run_works(plan, works(), lambda: done / len(locations), locations, targets, execution, notices)
