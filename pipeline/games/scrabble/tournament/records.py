"""A result sheet against the games' own records."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.tournament.director import GameRecord, Tournament
from pipeline.games.scrabble.tournament.doubts import Doubt, DoubtKind, lines_of
from pipeline.games.scrabble.tournament.sheet_rows import SIDES
from pipeline.summary.model import Row

Scores = Mapping[str, int]


class Entry(NamedTuple):
    """One game of the sheet."""

    rows: Sequence[Row]
    scores: dict[str, int]


@dataclass
class Matches:
    # What is wrong with each row, by its place in the frame.
    mistakes: dict[int, str] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    count: int = 0


def _key(name: str) -> str:
    """The same for `Wren, Ada` and `ada_wren`."""
    return " ".join(sorted(re.findall(r"[^\W_]+", name.casefold()))) or name


def _entries(games: pd.DataFrame) -> dict[frozenset[str], list[Entry]]:
    """The sheet's games, under their players."""
    by_game = defaultdict(list)
    for row in to_records(games.assign(place=games.index)):
        seat_of = (row["event_key"], row["round"], row["game"])
        by_game[seat_of if row["is_seat"] else row["place"]].append(row)
    entries = defaultdict(list)
    for rows in by_game.values():
        sides = SIDES[:1] if rows[0]["is_seat"] else SIDES
        scores = {row[side]: row[f"{side}_score"] for row in rows for side in sides}
        entries[frozenset(map(_key, scores))].append(Entry(rows, scores))
    return entries


def _as_in_sheet(record: GameRecord, entry: Entry, tournament: Tournament) -> list[Scores]:
    """The record's two sets of totals, under the sheet's names and in its order."""
    names = {_key(tournament.player(name)): name for name in record.recorded}
    return [
        {name: totals[names[_key(name)]] for name in entry.scores}
        for totals in (record.recorded, record.recomputed)
    ]


def _winner(scores: Scores) -> str:
    best = [name for name, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else "a tie"


def _difference(sheet: Scores, recorded: Scores, recomputed: Scores, game: str) -> str:
    typed = ", ".join(f"{name} {score}" for name, score in sheet.items())
    written, ours = (" to ".join(map(str, side.values())) for side in (recorded, recomputed))
    outcome = "the winner stays the same"
    for source, scores in (("the recomputed scores", recomputed), ("the record", recorded)):
        if _winner(scores) != _winner(sheet):
            outcome = f"by {source} the winner changes to {_winner(scores)}"
    return f'the sheet has {typed}; the record "{game}" has {written}, recomputed {ours}; {outcome}'


def _doubt(record: GameRecord, kind: DoubtKind, what: str) -> Doubt:
    number = record.round_number
    game = " and ".join(record.recorded) + (f", round {number}" if number else "")
    message = f'The record "{record.game}" ({game or "no players"}) {what}'
    player = next(iter(record.recorded), "")
    return Doubt(kind, player, message, record.file, record.line, "", str(number or "") or None)


def match_records(
    games: pd.DataFrame, records: Iterable[GameRecord], tournament: Tournament
) -> Matches:
    """Match by players and by any round, and then by the scores that agree."""
    entries, found = _entries(games), Matches()
    by_players = defaultdict(list)
    for record in records:
        players = frozenset(_key(tournament.player(name)) for name in record.recorded)
        by_players[players if len(players) == len(record.recorded) else frozenset()].append(record)
    for players, own in by_players.items():
        for record, fitting in _best_fits(own, entries.get(players, []), tournament):
            if len(fitting) == 1:
                _compare(record, fitting[0], tournament, found)
            elif fitting:
                lines = lines_of([entry.rows[0] for entry in fitting])
                what = (
                    f"cannot be told to one row; it may be {lines}. Name its round in its #title."
                )
                found.doubts.append(_doubt(record, DoubtKind.ambiguous_record, what))
            else:
                what = (
                    "fits no row of the sheet. "
                    f"Add the game, or join the names with {options.NAMES}."
                )
                found.doubts.append(_doubt(record, DoubtKind.unmatched_record, what))
    return found


def _best_fits(
    records: list[GameRecord], entries: list[Entry], tournament: Tournament
) -> Iterator[tuple[GameRecord, list[Entry]]]:
    """For each record of one set of players: its row, or else those that fit it equally."""
    fits = defaultdict[int, dict[int, list[int]]](lambda: defaultdict(list))
    for number, record in enumerate(records):
        for place, entry in enumerate(entries):
            rounds = {record.round_number, entry.rows[0]["round_number"]} - {None}
            if len(rounds) < 2:
                recorded, recomputed = _as_in_sheet(record, entry, tournament)
                shared = sum(
                    own in (recorded[name], recomputed[name]) for name, own in entry.scores.items()
                )
                fits[shared][number].append(place)
    taken, settled = set[int](), dict[int, list[Entry]]()
    for shared in sorted(fits, reverse=True):
        wanted = {
            n: [p for p in places if p not in taken]
            for n, places in fits[shared].items()
            if n not in settled
        }
        claims = Counter(place for places in wanted.values() for place in places)
        for number, places in wanted.items():
            # A row that two records want is listed twice, and so goes to neither.
            if fitting := [entries[place] for place in places for _ in range(claims[place])]:
                settled[number] = fitting
                taken.update(places * (len(fitting) == 1))
    return ((record, settled.get(number, [])) for number, record in enumerate(records))


def _compare(record: GameRecord, entry: Entry, tournament: Tournament, found: Matches) -> None:
    recorded, recomputed = _as_in_sheet(record, entry, tournament)
    if entry.rows[0]["refused"] or (not record.is_complete and recorded != entry.scores):
        found.notices.append(
            f'The record "{record.game}" was not compared with {lines_of(entry.rows)}, since '
            "one of them is unfinished or has a refused row."
        )
        return
    found.count += 1
    if recorded != entry.scores:
        difference = _difference(entry.scores, recorded, recomputed, record.game)
        found.mistakes[entry.rows[0]["place"]] = difference
    elif record.is_complete and _winner(recomputed) != _winner(recorded):
        found.notices.append(
            f'"{record.game}" agrees with {lines_of(entry.rows)}, but once its mis-scored plays '
            f"are mended the winner is {_winner(recomputed)}."
        )
