"""Finding what the score sheet got wrong, so that one slip gives one error."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, expand, integers_of, marked, offsets_of
from pipeline.columns.checks import Fault
from pipeline.columns.groups import grouped_order, run_starts
from pipeline.games.letters import code_points
from pipeline.gcg.board import RACK_SIZE, capitals
from pipeline.gcg.events import MALFORMED, NOBODY, PLAY, WITHDRAWN
from pipeline.gcg.replay import Replay

SLIP_CODES = {
    "score_mismatch": "The recorded score is not what the board gives. The row is still scored.",
    "total_mismatch": "The recorded total does not follow from the one before. The row is still scored.",
    "rack_mismatch": "A tile is played that the seven-tile rack does not hold. The row is still scored.",
}


class Sheets:
    """Each seat's running totals, ours and as recorded."""

    def __init__(self, replay: Replay) -> None:
        self._replay, events, good = replay, replay.events, ~replay.checks.refused
        self._order = order = grouped_order(replay.seat + 1)
        starts = run_starts(replay.seat[order])
        firsts = np.maximum.accumulate(np.arange(len(order)) * starts)

        def running(values: Ints) -> Ints:
            sums, result = offsets_of(values[order]), np.empty(len(order), np.int64)
            result[order] = sums[1:] - sums[firsts]
            return result

        self.totals = running(replay.scores)
        self.total_known = running(~good) == 0
        # What each row added to the total on the sheet, whatever score it wrote.
        self.steps = np.zeros(len(order), np.int64)
        read = order[events.kind[order] != MALFORMED]
        self.steps[read] = events.recorded_total[read] - np.roll(events.recorded_total[read], 1) * ~run_starts(
            replay.seat[read]
        )
        # Some programs write a withdrawal as +0, and only lower the total.
        self.unrecorded = (events.kind == WITHDRAWN) & (events.recorded_score == 0) & (replay.scores != 0)
        self.written = np.where(events.kind == WITHDRAWN, -events.recorded_score[replay.turn], events.recorded_score)
        undoes_slip = (events.kind == WITHDRAWN) & (events.recorded_score == self.written)
        self.wrong_score = good & (events.recorded_score != replay.scores) & ~self.unrecorded & ~undoes_slip

    def wrong_totals(self) -> dict[int, str]:
        """Follows, row by row, only the seats whose totals part from ours."""
        replay, events = self._replay, self._replay.events
        astray = marked(
            replay.seat[(events.recorded_total != self.totals) | ~self.total_known] + 1, len(replay.seats) + 1
        )
        messages, seat = {}, NOBODY
        # The totals from which the scorer may go on, the one on the sheet first.
        bases: list[int] = []
        for event in self._order[(astray[replay.seat + 1] & (replay.seat != NOBODY))[self._order]].tolist():
            bases, seat = bases if replay.seat[event] == seat else [0], replay.seat[event]
            total, score = int(events.recorded_total[event]), int(replay.scores[event])
            if replay.checks.refused[event]:
                bases = [] if events.kind[event] == MALFORMED else [total]
                continue
            steps = [score, int(self.written[event])] + (
                [] if self.unrecorded[event] else [int(events.recorded_score[event])]
            )
            sums = list(dict.fromkeys(base + step for base in bases for step in steps))
            fits = total in sums or not bases or (self.total_known[event] and total == self.totals[event])
            if not fits:
                messages[event] = f"{bases[0]} {'-' if score < 0 else '+'} {abs(score)} = {sums[0]}, recorded {total}"
            bases = [total] if fits and not self.wrong_score[event] else [total, *sums][:8]
        return messages


def _tiles_not_held(replay: Replay) -> dict[int, str]:
    events, new = replay.events, replay.boards.new
    full = (events.kind == PLAY) & ~replay.checks.refused & (integers_of(pc.utf8_length(events.rack)) == RACK_SIZE)
    new, rows = new.only(full[new.events]), np.flatnonzero(full)
    points, offsets = code_points(events.rack.take(rows))
    held = np.sort(
        rows[expand(offsets[:-1], np.diff(offsets))[0]] << 32 | capitals(np.where(points == ord("_"), ord("?"), points))
    )
    played = np.sort(new.events << 32 | np.where(capitals(new.points) == new.points, new.points, ord("?")))
    # The nth copy of a tile played needs an nth copy on the rack.
    copies = np.arange(len(played)) - np.searchsorted(played, played)
    lacking = played[np.append(held, -1).take(np.searchsorted(held, played) + copies, mode="clip") != played]
    messages = {}
    for event, point in (divmod(key, 1 << 32) for key in lacking.tolist()):
        tile = "a blank" if point == ord("?") else chr(point)
        messages[event] = f"the rack {events.rack[event]} lacks {tile} for {events.tiles[event]}"
    return messages


def mark_slips(replay: Replay, sheets: Sheets) -> Mask:
    """Give each row with a slip its code, without refusing it."""
    events = replay.events
    scores = {
        event: f"{replay.working(event)}, recorded {events.recorded_score[event]}"
        for event in np.flatnonzero(sheets.wrong_score).tolist()
    }
    slips = np.zeros(len(events), bool)
    found = (scores, sheets.wrong_totals(), _tiles_not_held(replay))
    for code, column, messages in zip(SLIP_CODES, ("recorded_score", "recorded_total", "rack"), found, strict=True):
        if rows := [event for event in sorted(messages) if not slips[event]]:
            replay.checks.add(
                Fault(np.array(rows), code, column, pa.array([messages[row] for row in rows])), refuses=False
            )
            slips[rows] = True
    return slips
