"""The summary of an audit: the slips, each with its board, then the standings and the best
plays.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.games.scrabble.board.moves import PLAY
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.board.slips import SLIP_CODES
from pipeline.games.scrabble.drawings import TILE_ROWS, boards_drawing
from pipeline.games.scrabble.tournament.findings import tournament_findings
from pipeline.games.scrabble.tournament.settings import Tournament
from pipeline.summary.best import Best
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Priority, Section
from pipeline.summary.spread import Spread
from pipeline.summary.tally import Tally, added
from pipeline.wording import counted, was

_SHOWN = ("player", "error_code", "error_message")


class Slips:
    def measure(self, scored: Scored) -> dict[str, Any]:
        plays = (scored.values("event_code") == PLAY) & scored.good
        wrong_plays = plays & scored.values("wrong_score")
        rows = np.flatnonzero(scored.checks.flagged)[:MOST_EXAMPLES]
        examples = scored.records(rows, (*_SHOWN, "word", "recorded_score", "score"))
        for row, example in zip(rows, examples, strict=True):
            if wrong_plays[row]:
                example["board"] = json.loads(scored.workings["drawing"].iloc[row])["board"]
        slips = dict.fromkeys(SLIP_CODES, 0)
        for fault in scored.checks.faults:
            if fault.code in slips:
                slips[fault.code] += len(fault.rows)
        return {
            "plays": int(plays.sum()),
            "wrong_plays": int(wrong_plays.sum()),
            **slips,
            "examples": examples,
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, MOST_EXAMPLES)

    def report(self, state: dict[str, Any]) -> Findings:
        count, wrong = sum(state[code] for code in SLIP_CODES), state["wrong_plays"]
        rest = "--mismatches PATH writes them all"
        findings = Findings(
            figures=[
                Figure("plays", "Plays", state["plays"]),
                Figure("mismatches", "Slips", count),
            ],
            sections=[
                Section(
                    "mismatch_examples",
                    "Slips",
                    ("file", "line", *_SHOWN),
                    state["examples"],
                    count,
                    rest,
                    drawing=boards_drawing(sum("board" in row for row in state["examples"])),
                    priority=Priority.ACTION,
                )
            ],
        )
        if wrong:
            findings.alerts.append(
                f"{wrong:,} of {counted(state['plays'], 'play')} {was(wrong)} mis-scored"
            )
        others = {
            "other score": state["score_mismatch"] - wrong,
            "total": state["total_mismatch"],
            "rack": state["rack_mismatch"],
        }
        findings.alerts += [
            f"{counted(slips, noun)} {was(slips)} wrong" for noun, slips in others.items() if slips
        ]
        if state["plays"] and not count:
            findings.all_clear.append(f"none of {counted(state['plays'], 'play')} was mis-scored")
        return findings


@dataclass(frozen=True)
class BoardStandings:
    tournament: Tournament

    def measure(self, scored: Scored) -> dict[str, Any]:
        return {"seats": [scored.groups["seats"]], "has_records": "score_delta" in scored.adds}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return earlier | {"seats": earlier["seats"] + later["seats"]}

    def report(self, state: dict[str, Any]) -> Findings:
        seats = pd.concat(state["seats"], ignore_index=True)
        return tournament_findings(seats, self.tournament, has_records=state["has_records"])


class BestOnBoard(Best):
    def measure(self, scored: Scored) -> list[dict[str, Any]]:
        rows = self.best_rows(scored)
        plays = scored.records(rows, self.shown, whole=True)
        for play, drawing in zip(plays, scored.workings["drawing"].iloc[rows], strict=True):
            play["drawing"] = drawing
        return plays

    def section(self, state: list[dict[str, Any]]) -> Section:
        section = super().section(state)
        rows = []
        for row, play in zip(section.rows, state, strict=True):
            drawing = json.loads(play["drawing"])["play"]
            rows.append({**row, "word_multiplier": str(drawing["word_factor"]), **drawing})
        return replace(section, rows=rows, drawing=TILE_ROWS)


def audit_tallies(options: AuditOptions) -> Sequence[Tally]:
    """The tallies of scored moves."""
    return (
        Slips(),
        BoardStandings(options.tournament),
        Spread("score", "Spread of plays' scores", among="stands"),
        BestOnBoard(
            "score",
            "Best plays",
            ("player", "position", "word", "word_multiplier", "score"),
            among="stands",
        ),
    )
