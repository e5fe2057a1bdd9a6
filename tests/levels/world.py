"""A made-up game whose true levels are known, its export, and what life does to that."""

import uuid
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import pandas as pd

from tests.levels.histories import START, level
from tests.support.commands import write_csv

HEADERS = [
    ("player", "session", "played_at", "points", "is_deleted"),
    ("user_id", "session_id", "created_at", "score", "deleted_at"),
    ("User ID", "Session ID", "Timestamp", "Points Earned", "Deleted"),
]
# Each kind of id, and the ways in which other programs spell it.
IDS = [
    (lambda number: str(1000 + 7 * number), [lambda own: f"{int(own):,}", "00{}".format]),
    (
        lambda number: str(uuid.UUID(int=(number + 1) * 7**40)),
        [lambda own: own.replace("-", ""), "{{{}}}".format, str.upper],
    ),
    ("Zoé_{}".format, [str.lower, "{} ".format, "{}.".format, "{}\u200f".format]),
]
ACCIDENTS = ("empty cells", "lost tail", "respelt rows", "respelt table", "footer")


@dataclass(frozen=True)
class Row:
    player: str
    session: str
    time: str
    points: int | str
    is_deleted: bool
    # Which event of the game it records, and whose, whatever became of its cells.
    event: int
    owner: str


class World:
    def __init__(self, rng):
        self._rng = rng
        make_id, self._respellings = rng.choice(IDS)
        players = [make_id(number) for number in range(25)]
        self.events = []
        for number in range(150):
            # The last few players have never played.
            player, points = rng.choice(players[:-3]), rng.randrange(900)
            is_deleted = rng.random() < 0.08
            self._add(player, f"s{number}", points, is_deleted)
            if points and not is_deleted and rng.random() < 0.1:
                refund = rng.choice([points, rng.randint(1, points), points + 500])
                self._add(player, rng.choice([f"s{number}", f"r{number}"]), -refund, False)
        self.levels = {player: level(self._total(player, self.events)) for player in players}
        errors = [0, 0, 0, -1, -2, 1, 3]
        self.stored = {own: max(true + rng.choice(errors), 0) for own, true in self.levels.items()}

        self.rows = self.events + rng.sample(self.events, 12)
        # The sessions of users who were deleted.
        self.rows += [replace(row, player="", owner="") for row in rng.sample(self.events, 3)]
        order = rng.choice(["oldest first", "newest first", "shuffled"])
        self.rows.sort(key=lambda row: row.time, reverse=order == "newest first")
        if order == "shuffled":
            rng.shuffle(self.rows)

    def _add(self, player, session, points, is_deleted):
        event = len(self.events)
        time = str(START + timedelta(minutes=37 * event))
        self.events.append(Row(player, session, time, points, is_deleted, event, player))

    @staticmethod
    def _total(player, events):
        return max(
            sum(row.points for row in events if row.owner == player and not row.is_deleted), 0
        )

    def highest_levels(self):
        """The true levels, but for any refund of which the export has no trace left."""
        traced = {row.event for row in self.rows if row.owner and row.player and row.points != ""}
        events = [row for row in self.events if row.points > 0 or row.event in traced]
        return {player: level(self._total(player, events)) for player in self.levels}

    def save(self, accidents=()):
        """Write the export and users.csv, and return the export's name."""
        rng = self._rng
        if "empty cells" in accidents:
            for name in ("player", "session", "time", "points"):
                self._change(4, lambda row, name=name: replace(row, **{name: ""}))
        respell = rng.choice(self._respellings)
        if "respelt table" in accidents or "respelt rows" in accidents:
            count = len(self.rows) if "respelt table" in accidents else 8
            self._change(count, lambda row: replace(row, player=row.player and respell(row.player)))
        if "lost tail" in accidents:
            self.rows = self.rows[: rng.randrange(1, len(self.rows))]

        users = [
            [own, f"name {number}", stored]
            for number, (own, stored) in enumerate(self.stored.items())
        ]
        write_csv("users.csv", [["id", "username", "level"], *users])
        header = rng.choice(HEADERS)
        marks = ("", "2026-04-01 09:00") if "deleted_at" in header else ("false", "true")
        cells = [
            [row.player, row.session, row.time, row.points, marks[row.is_deleted]]
            for row in self.rows
        ]
        if not accidents and rng.random() < 0.5:
            pd.DataFrame(cells, columns=header).replace("", None).to_parquet("export.parquet")
            return "export.parquet"
        write_csv("export.csv", [header, *cells], lineterminator="\n")
        content = Path("export.csv").read_bytes()
        if "lost tail" in accidents and rng.random() < 0.7:
            # It ends within the last row, before its last comma.
            start = content.rindex(b"\n", 0, -1) + 1
            content = content[: rng.randint(start, content.rindex(b","))]
            self.rows.pop()
        elif "footer" in accidents:
            content += f"({len(cells)} rows)\n".encode()
        Path("export.csv").write_bytes(content)
        return "export.csv"

    def _change(self, count, change):
        for place in self._rng.sample(range(len(self.rows)), count):
            self.rows[place] = change(self.rows[place])
