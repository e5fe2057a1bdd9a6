"""The summary of a result sheet: its slips, and the seats that it gives the tournament."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import to_arrow
from pipeline.columns.frames import as_column
from pipeline.columns.sums import NO_MAXIMUM
from pipeline.columns.text import as_text, join_texts
from pipeline.games.scrabble.sheets.games import SheetOptions
from pipeline.games.scrabble.tournament.findings import tournament_findings
from pipeline.games.scrabble.tournament.settings import Tournament
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Priority, Section
from pipeline.summary.tally import Tally, added
from pipeline.wording import counted

_SHOWN = ("error_code", "error_message")
_PLACE = ["game", "tournament", "division", "round", "refused"]


class SheetSlips:
    def measure(self, scored: Scored) -> dict[str, Any]:
        rows = np.flatnonzero(scored.checks.flagged)
        return {"slips": len(rows), "examples": scored.records(rows[:MOST_EXAMPLES], _SHOWN)}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, MOST_EXAMPLES)

    def report(self, state: dict[str, Any]) -> Findings:
        count = state["slips"]
        slips = Section(
            "mismatch_examples",
            "Slips",
            ("file", "line", *_SHOWN),
            state["examples"],
            count,
            "--mismatches PATH writes them all",
            priority=Priority.ACTION,
        )
        return Findings(
            alerts=[f"{counted(count, 'game has', 'games have')} a slip"] if count else [],
            figures=[Figure("mismatches", "Slips", count)],
            sections=[slips],
        )


def _seats(games: pd.DataFrame) -> pd.DataFrame:
    """Two seats for each game, side by side."""
    sides = [
        games[_PLACE].assign(
            player=games[side],
            total=games[f"{side}_score"],
            is_bye=games[f"{side}_is_bye"],
            game_id=games.index,
        )
        for side in ("player", "opponent")
    ]
    side_by_side = np.arange(2 * len(games)).reshape(2, -1).T.ravel()
    seats = pd.concat(sides, ignore_index=True).take(side_by_side)
    return seats.assign(recorded=seats["total"], best=NO_MAXIMUM, ended=True)


@dataclass(frozen=True)
class SheetStandings:
    tournament: Tournament

    def measure(self, scored: Scored) -> list[pd.DataFrame]:
        games = scored.workings.assign(refused=scored.checks.refused)
        places = scored.batch.places(np.arange(len(scored)))
        where = join_texts(places["file"], ":", as_text(places["line"]))
        names = to_arrow(games["game"])
        games["game"] = as_column(pc.if_else(pc.equal(names, ""), where, names))
        return [games[~games["is_repeat"]].drop(columns=["winner", "result", "spread"])]

    def merge(self, earlier: list[pd.DataFrame], later: list[pd.DataFrame]) -> list[pd.DataFrame]:
        return earlier + later

    def report(self, state: list[pd.DataFrame]) -> Findings:
        seats = _seats(pd.concat(state, ignore_index=True))
        return tournament_findings(seats, self.tournament, has_records=False)


def sheet_tallies(options: SheetOptions) -> Sequence[Tally]:
    """The tallies of a result sheet."""
    return SheetSlips(), SheetStandings(options.tournament)
