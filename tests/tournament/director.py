"""A director who has the true result mistakes, and does what each thing to check says and no more.

Where a message says what a cell probably is, that is typed in unchecked. Otherwise only the lines
that it names are compared with their mistakes.
"""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import pipeline
from tests.support.commands import read_rows, write_csv

ROUND, DIVISION, PLAYER, SCORE, OPPONENT, OPPONENTS_SCORE = range(6)


@dataclass(eq=False)
class Line:
    """A row of the sheet, and its result mistake. A row that should not be there has none."""

    cells: list
    mistake: list | None


@dataclass
class Outcome:
    # By division and player: wins, losses and spread.
    standings: dict
    doubts: list
    # Only from the command: the players marked †, and the lines of the list of things to check.
    marked: set | None = None
    to_check: int | None = None


def _table(rows):
    return {
        (row["division"], row["player"]): [row["wins"], row["losses"], row["spread"]]
        for row in rows
    }


def by_command(cli, choices):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in choices.items()]
    report = cli.report(
        "results in.csv -q -o out.csv --standings s.parquet --doubts d.parquet --page p.md",
        *options,
    )
    page = Path("p.md").read_text("utf-8")
    marked = set(re.findall(r"\[([^]]+)\]\(#p\d+\) †", page))
    assert bool(marked) == ("Provisional" in page)
    doubts = read_rows("d.parquet")
    return Outcome(_table(read_rows("s.parquet")), doubts, marked, report["to_check"])


def by_pandas(cli, choices):
    with warnings.catch_warnings(action="ignore"):
        scored = pipeline.score_results(pipeline.read_results("in.csv"))
        standings = pipeline.standings(scored, **choices)
        doubts = pipeline.tournament_doubts(scored, **choices)
    assert len(doubts) or standings["complete"].all()
    return Outcome(_table(standings.to_dict("records")), doubts.to_dict("records"))


class Director:
    def __init__(self, lines, mistakes, run, header, *, prefers_rulings=False):
        self.lines, self._mistakes, self._run, self._header = lines, mistakes, run, header
        # No option is given until a doubt calls for it.
        self.choices = {}
        self._prefers_rulings = prefers_rulings
        self.accepted, self.rulings = [], []

    def run(self):
        write_csv("in.csv", [self._header, *(line.cells for line in self.lines)])
        pd.DataFrame(self.accepted, columns=["code", "message", "id"]).to_csv("accepted.csv")
        write_csv(
            "rulings.csv", [("round", "player", "opponent", "winner", "spread"), *self.rulings]
        )
        files = {
            "accept": self.accepted and "accepted.csv",
            "rulings": self.rulings and "rulings.csv",
        }
        return self._run(self.choices | {name: path for name, path in files.items() if path})

    def settle(self, outcome, most_runs=3):
        """Follow the advice until no doubt is left, and return the last outcome."""
        for _ in range(most_runs):
            if not outcome.doubts:
                break
            as_read = list(self.lines)
            for doubt in outcome.doubts:
                if spread := re.search(
                    r"pass (--bye-spread |bye_spread=)(\d+)\. If a", doubt["message"]
                ):
                    self.choices["bye_spread"] = int(spread[2])
                    continue
                numbers = re.search(r"(?i)lines? (\d+((, | and )\d+)*)", doubt["message"])[1]
                named = [as_read[int(number) - 2] for number in re.findall(r"\d+", numbers)]
                getattr(self, f"_{doubt['code']}", self._check_mistakes)(doubt, named, as_read)
            outcome = self.run()
        return outcome

    def _accept(self, doubt):
        assert "accept this doubt" in doubt["message"], doubt
        self.accepted.append(doubt)

    def _delete(self, line):
        self.lines = [own for own in self.lines if own is not line]

    def _check_mistakes(self, doubt, named, as_read):
        wrong = [line for line in named if line.cells != line.mistake]
        for line in wrong:
            if line.mistake is None:
                self._delete(line)
            else:
                line.cells = list(line.mistake)
        if not wrong:
            self._accept(doubt)

    def _wrong_round(self, doubt, named, as_read):
        rounds = re.search(r"from round (\d+( or \d+)*)", doubt["message"])[1].split(" or ")
        for line in named:
            is_choice = len(rounds) > 1 and str(line.mistake[ROUND]) in rounds
            line.cells[ROUND] = line.mistake[ROUND] if is_choice else int(rounds[0])

    def _no_division(self, doubt, named, as_read):
        if guess := re.search(r"It is probably (\w+)", doubt["message"]):
            named[0].cells[DIVISION] = guess[1]
        else:
            numbers = re.findall(r"line (\d+)", doubt["message"])
            self._check_mistakes(doubt, [as_read[int(number) - 2] for number in numbers], as_read)

    _two_divisions = _no_division

    def _repeated_game(self, doubt, named, as_read):
        if number := re.search(r"Delete line (\d+)", doubt["message"]):
            self._delete(as_read[int(number[1]) - 2])
        else:
            self._check_mistakes(doubt, named, as_read)

    def _similar_names(self, doubt, named, as_read):
        rare, *usual = re.findall(r'"([^"]+)"', doubt["message"])
        if all(line.cells == line.mistake for line in named):
            return self._accept(doubt)
        for line in named:
            name = next((own for own in usual if own in (line.mistake or ())), usual[0])
            line.cells = [name if cell == rare else cell for cell in line.cells]

    def _missing_game(self, doubt, named, as_read):
        typed = [line.mistake for line in self.lines]
        missing = [
            mistake
            for mistake in self._mistakes
            if str(mistake[ROUND]) == doubt["round"]
            and mistake not in typed
            and all(name in doubt["message"] for name in (mistake[PLAYER], mistake[OPPONENT]))
        ]
        # A game that comes in late is typed at the end, so other rows keep their lines.
        self.lines += [Line(list(mistake), mistake) for mistake in missing]
        if not missing:
            self._accept(doubt)

    def _unlikely_score(self, doubt, named, as_read):
        if spread := re.search(r"type F for .* and (\d+) opposite", doubt["message"]):
            named[0].cells[SCORE], named[0].cells[OPPONENTS_SCORE] = int(spread[1]), "F"
        else:
            self._check_mistakes(doubt, named, as_read)

    def _uncounted_game(self, doubt, named, as_read):
        if not self._prefers_rulings or "give a ruling" not in doubt["message"]:
            return self._check_mistakes(doubt, named, as_read)
        number, _, one, score, other, others_score = next(
            line.mistake for line in named if line.mistake
        )
        winner = one if score > others_score else other
        self.rulings.append((number, one, other, winner, abs(score - others_score)))

    _double_booked = _uncounted_game
