"""The summary of an audit: the slips with their boards, the standings and the best plays."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.games.scrabble.board.charts import charts_section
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

AUDIT_FIGURES = ("game_count", "plays", "mismatches", "results_changed", "refused")
_GAMES_NAMED = 3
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
            "compared": int((plays & scored.workings["score_delta"].notna()).sum()),
            "wrong_plays": int(wrong_plays.sum()),
            **slips,
            "examples": examples,
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, MOST_EXAMPLES)

    def report(self, state: dict[str, Any]) -> Findings:
        count = sum(state[code] for code in SLIP_CODES)
        wrong = state["wrong_plays"]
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
            "rack": state["rack_mismatch"] + state["bag_mismatch"],
        }
        findings.alerts += [
            f"{counted(slips, noun)} {was(slips)} wrong" for noun, slips in others.items() if slips
        ]
        if state["compared"] and not count:
            findings.all_clear.append(
                f"none of {counted(state['compared'], 'play')} was mis-scored"
            )
        return findings


@dataclass(frozen=True)
class BoardStandings:
    tournament: Tournament

    def measure(self, scored: Scored) -> dict[str, Any]:
        has_records = bool({"recorded_score", "recorded_total"} & scored.batch.columns.keys())
        groups = scored.groups
        return {"seats": [groups["seats"]], "turns": [groups["turns"]], "has_records": has_records}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return earlier | {name: earlier[name] + later[name] for name in ("seats", "turns")}

    def report(self, state: dict[str, Any]) -> Findings:
        seats = pd.concat(state["seats"], ignore_index=True)
        findings = tournament_findings(seats, self.tournament, has_records=state["has_records"])
        changes = next(found for found in findings.sections if found.key == "changed_results")
        games = [row["game"] for row in changes.rows]
        findings.sections.append(charts_section(pd.concat(state["turns"]), games))
        return findings


class GameNotes:
    """Each note once, with the first games to which it applies."""

    def measure(self, scored: Scored) -> dict[str, Any]:
        by_note = scored.groups["notes"].groupby("note", sort=False)["game"]
        return {
            note: {"count": len(games), "games": games.head(_GAMES_NAMED).tolist()}
            for note, games in by_note
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, _GAMES_NAMED)

    def report(self, state: dict[str, Any]) -> Findings:
        notices = []
        for note, found in sorted(state.items()):
            more = found["count"] - len(found["games"])
            names = ", ".join(f'"{game}"' for game in found["games"])
            notices.append(f"{note}: {names}" + (f" and {more:,} more games." if more else "."))
        return Findings(notices=notices)


class Phonies:
    """The plays that formed a word which the list lacks."""

    def measure(self, scored: Scored) -> dict[str, Any]:
        is_phony = scored.workings["phonies"].notna().to_numpy() & scored.good
        stayed = is_phony & scored.values("stands")
        rows = np.flatnonzero(is_phony)[:MOST_EXAMPLES]
        examples = scored.records(rows, ("player", "phonies", "score"))
        for row, example in zip(rows, examples, strict=True):
            example["stayed"] = bool(stayed[row])
        return {"plays": int(is_phony.sum()), "stayed": int(stayed.sum()), "examples": examples}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, MOST_EXAMPLES)

    def report(self, state: dict[str, Any]) -> Findings:
        stayed = state["stayed"]
        removed = state["plays"] - state["stayed"]
        columns = ("file", "line", "player", "phonies", "score", "stayed")
        return Findings(
            remarks=[
                (
                    f"{counted(stayed, 'phony', 'phonies')} stayed, "
                    f"and {removed:,} {was(removed)} challenged off"
                )
            ],
            figures=[
                Figure("phonies_stayed", "Phonies that stayed", stayed),
                Figure("phonies_challenged_off", "Phonies challenged off", removed),
            ],
            sections=[
                Section(
                    "phonies",
                    "Phonies",
                    columns,
                    state["examples"],
                    state["plays"],
                    "the results hold them all",
                )
            ],
        )


class BestOnBoard(Best):
    def measure(self, scored: Scored) -> list[dict[str, Any]]:
        rows = self.best_rows(scored)
        # A play that was not drawn is outdone by enough others in its split.
        rows = rows[scored.workings["drawing"].iloc[rows].notna()]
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
        GameNotes(),
        *([Phonies()] if options.word_list else []),
        Spread("score", "Spread of plays' scores", among="stands"),
        BestOnBoard(
            "score",
            "Best plays",
            ("player", "position", "word", "word_multiplier", "score"),
            among="stands",
        ),
    )
