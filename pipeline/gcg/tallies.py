"""The summary of an audit: the slips, each with its board, then the standings and the best plays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import marked
from pipeline.columns.groups import Totals
from pipeline.games.job import Options
from pipeline.games.scrabble import drawn
from pipeline.games.standings import NO_PLAY, Standings, plays_of
from pipeline.gcg.audit import Audited
from pipeline.gcg.events import END_RACK, PLAY, RACK_PENALTY
from pipeline.gcg.slips import SLIP_CODES
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Section
from pipeline.summary.spread import Best
from pipeline.summary.tally import added
from pipeline.wording import counted, was

_SHOWN = ("player", "error_code", "error_message")


class Slips:
    def measure(self, scored: Scored) -> dict[str, Any]:
        assert isinstance(scored, Audited) and scored.mismatched is not None
        plays, wrong = scored.replay.events.kind == PLAY, scored.sheets.wrong_score
        rows = np.flatnonzero(scored.mismatched)[:MOST_EXAMPLES]
        examples = scored.records(rows, (*_SHOWN, "word", "recorded_score", "score"))
        for row, example in zip(rows, examples, strict=True):
            if plays[row] and wrong[row]:
                example["board"] = scored.replay.boards.picture(row, with_play=True)
        codes = {
            code: sum(len(fault.rows) for fault in scored.checks.faults if fault.code == code) for code in SLIP_CODES
        }
        return {
            "plays": int((plays & scored.good).sum()),
            "wrong_plays": int((plays & wrong).sum()),
            **codes,
            "examples": examples,
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, MOST_EXAMPLES)

    def report(self, state: dict[str, Any]) -> Findings:
        count, wrong = sum(state[code] for code in SLIP_CODES), state["wrong_plays"]
        rest = "--mismatches PATH writes them all"
        findings = Findings(
            figures=[Figure("plays", "Plays", state["plays"]), Figure("mismatches", "Slips", count)],
            sections=[
                Section(
                    "mismatch_examples",
                    "Slips",
                    ("file", "line", *_SHOWN),
                    state["examples"],
                    count,
                    rest,
                    drawing="boards",
                    urgent=True,
                )
            ],
        )
        if wrong:
            findings.alerts.append(f"{wrong:,} of {counted(state['plays'], 'play')} {was(wrong)} mis-scored")
        others = {
            "other score": state["score_mismatch"] - wrong,
            "total": state["total_mismatch"],
            "rack": state["rack_mismatch"],
        }
        findings.alerts += [f"{counted(slips, noun)} {was(slips)} wrong" for noun, slips in others.items() if slips]
        if state["plays"] and not count:
            findings.all_clear.append(f"none of {counted(state['plays'], 'play')} was mis-scored")
        return findings


class RecordStandings(Standings):
    def plays(self, scored: Scored) -> list[Totals]:
        assert isinstance(scored, Audited)
        replay = scored.replay
        parts = [plays_of(scored, scored.sheets.steps, np.isin(replay.events.kind, (END_RACK, RACK_PENALTY)))]
        # A withdrawn play is nobody's best.
        parts[0]["best"] = np.where(scored.values("stands"), parts[0]["best"], NO_PLAY)
        # A player who never moved still has a seat at the unfinished game.
        idle = [replay.seats[seat] for seat in np.flatnonzero(~marked(replay.seat, len(replay.seats) + 1)[:-1])]
        texts = {
            "key": [replay.records[game].name for game, _ in idle],
            "player": [name for _, name in idle],
            "turn": [""] * len(idle),
        }
        numbers = {name: np.full(len(idle), NO_PLAY if name == "best" else 0) for name in parts[0] if name not in texts}
        return [*parts, {**{name: pa.array(values, pa.string()) for name, values in texts.items()}, **numbers}]


@dataclass(frozen=True)
class BestOnBoard(Best):
    """Draws each play while its game's tile set is still at hand."""

    def measure(self, scored: Scored) -> list[dict[str, Any]]:
        assert isinstance(scored, Audited)
        plays = super().measure(scored)
        for play in plays:
            tile_set = scored.replay.records[int(play["game_number"])].tile_set
            play |= drawn([play], Options(tile_set=tile_set))[0]
        return plays


BEST_PLAYS = BestOnBoard(
    "score",
    "Best plays",
    ("player", "position", "word", "word_multiplier", "score"),
    ("letter_multipliers", "blanks", "game_number"),
    among="stands",
)
