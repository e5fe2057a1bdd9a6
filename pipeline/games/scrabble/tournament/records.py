"""Checks a result sheet against the games' own records of moves, for --records.

A record is matched to a game of the sheet by its players, by its round if both have one, and then
by how many of the scores agree. A matched game whose scores differ is a mistake. A record that has
no match, or no single one, is a doubt.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.tournament.director import GameRecord, Tournament
from pipeline.games.scrabble.tournament.doubts import Doubt, DoubtKind, lines_of
from pipeline.summary.model import Row

Scores = Mapping[str, int]


class SheetGame(NamedTuple):
    """One game of the sheet: its row, or its row for each player, and each player's score."""

    rows: Sequence[Row]
    scores: dict[str, int]


class Fit(NamedTuple):
    """The games of the sheet that fit a record best."""

    record: GameRecord
    games: list[SheetGame]
    # There is one such game, and no other record fits it as well.
    is_certain: bool


@dataclass
class Matches:
    """What the comparison has found."""

    # What is wrong with each row, by its index in the frame.
    mistakes: dict[int, str] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # The games that were compared.
    count: int = 0

    def compare(self, record: GameRecord, game: SheetGame, tournament: Tournament) -> None:
        """Compare a game with its record, and keep any mistake or notice."""
        recorded, recomputed = _as_in_sheet(record, game, tournament)
        differs = recorded != game.scores
        if game.rows[0]["refused"] or (differs and not record.is_complete):
            self.notices.append(
                f'The record "{record.game}" was not compared with {lines_of(game.rows)}, since '
                "one of them is unfinished or has a refused row."
            )
            return
        self.count += 1
        if differs:
            difference = _difference(game.scores, recorded, recomputed, record.game)
            self.mistakes[game.rows[0]["place"]] = difference
        elif record.is_complete and _winner(recomputed) != _winner(recorded):
            self.notices.append(
                f'"{record.game}" agrees with {lines_of(game.rows)}, but once its mis-scored plays '
                f"are mended the winner is {_winner(recomputed)}."
            )


def _name_key(name: str) -> str:
    """A key that is the same for `Wren, Ada` and `ada_wren`."""
    return " ".join(sorted(re.findall(r"[^\W_]+", name.casefold()))) or name


def _games_by_players(sheet: pd.DataFrame) -> dict[frozenset[str], list[SheetGame]]:
    """The sheet's games, under the name keys of their players."""
    rows_by_game = defaultdict(list)
    for row in to_records(sheet.assign(place=sheet.index)):
        if row["is_seat"]:
            rows_by_game[row["event_key"], row["round"], row["game"]].append(row)
        else:
            rows_by_game[row["place"]].append(row)
    games = defaultdict(list)
    for rows in rows_by_game.values():
        scores = {}
        for row in rows:
            scores[row["player"]] = row["player_score"]
            if not row["is_seat"]:
                scores[row["opponent"]] = row["opponent_score"]
        games[frozenset(map(_name_key, scores))].append(SheetGame(rows, scores))
    return games


def _as_in_sheet(
    record: GameRecord, game: SheetGame, tournament: Tournament
) -> tuple[Scores, Scores]:
    """The record's recorded and recomputed totals, under the sheet's names and in its order."""
    by_key = {_name_key(tournament.player(name)): name for name in record.recorded}
    in_record = {name: by_key[_name_key(name)] for name in game.scores}
    recorded = {name: record.recorded[in_record[name]] for name in game.scores}
    recomputed = {name: record.recomputed[in_record[name]] for name in game.scores}
    return recorded, recomputed


def _winner(scores: Scores) -> str:
    best = [name for name, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else "a tie"


def _difference(sheet: Scores, recorded: Scores, recomputed: Scores, game: str) -> str:
    """Word how the sheet differs from the record, and whether that changes the winner."""
    typed = ", ".join(f"{name} {score}" for name, score in sheet.items())
    written = " to ".join(map(str, recorded.values()))
    ours = " to ".join(map(str, recomputed.values()))
    if _winner(recorded) != _winner(sheet):
        outcome = f"by the record the winner changes to {_winner(recorded)}"
    elif _winner(recomputed) != _winner(sheet):
        outcome = f"by the recomputed scores the winner changes to {_winner(recomputed)}"
    else:
        outcome = "the winner stays the same"
    return f'the sheet has {typed}; the record "{game}" has {written}, recomputed {ours}; {outcome}'


def _doubt(fit: Fit) -> Doubt:
    """The doubt about a record that has no certain match."""
    if fit.games:
        kind = DoubtKind.ambiguous_record
        lines = lines_of([game.rows[0] for game in fit.games])
        what = f"cannot be told to one row; it may be {lines}. Name its round in its #title."
    else:
        kind = DoubtKind.unmatched_record
        what = f"fits no row of the sheet. Add the game, or join the names with {options.NAMES}."
    record = fit.record
    game = " and ".join(record.recorded)
    round_name = str(record.round_number) if record.round_number else None
    if round_name:
        game += f", round {round_name}"
    message = f'The record "{record.game}" ({game or "no players"}) {what}'
    first_player = next(iter(record.recorded), "")
    return Doubt(
        kind, first_player, message, record.file, record.line, tournament="", round=round_name
    )


def match_records(
    sheet: pd.DataFrame, records: Iterable[GameRecord], tournament: Tournament
) -> Matches:
    """Match each record to its game, and compare their scores.

    `sheet` is a frame of sheet rows, as `sheet_rows.py` describes, with `refused`.
    """
    games_by_players = _games_by_players(sheet)
    records_by_players = defaultdict(list)
    for record in records:
        players = frozenset(_name_key(tournament.player(name)) for name in record.recorded)
        if len(players) != len(record.recorded):
            # Two of its players have one key, so it can match no game.
            players = frozenset()
        records_by_players[players].append(record)

    found = Matches()
    for players, their_records in records_by_players.items():
        for fit in _best_fits(their_records, games_by_players.get(players, []), tournament):
            if fit.is_certain:
                found.compare(fit.record, fit.games[0], tournament)
            else:
                found.doubts.append(_doubt(fit))
    return found


def _best_fits(
    records: list[GameRecord], games: list[SheetGame], tournament: Tournament
) -> list[Fit]:
    """Fit each record to the games of the same players.

    The pairs that agree in most scores are settled first. A game that is certainly one record's is
    not offered to the others. A record with only one game left fits it even if no score agrees:
    that is how a wrong entry is found.

    Records and games are numbered here by their places in the lists.
    """
    # `candidates[2][0] == [3]` says that two scores of record 0 agree with those of game 3.
    candidates: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for record_number, record in enumerate(records):
        for game_number, game in enumerate(games):
            if _may_be_one_round(record.round_number, game.rows[0]["round_number"]):
                agreeing = _agreeing_scores(record, game, tournament)
                candidates[agreeing][record_number].append(game_number)

    fits = [Fit(record, [], is_certain=False) for record in records]
    taken: set[int] = set()
    for agreeing in sorted(candidates, reverse=True):
        wanted = {}
        for record_number, game_numbers in candidates[agreeing].items():
            free = [number for number in game_numbers if number not in taken]
            has_better_fit = bool(fits[record_number].games)
            if free and not has_better_fit:
                wanted[record_number] = free
        claims = Counter(chain.from_iterable(wanted.values()))
        for record_number, free in wanted.items():
            is_certain = len(free) == 1 and claims[free[0]] == 1
            fitting = [games[number] for number in free]
            fits[record_number] = Fit(records[record_number], fitting, is_certain)
            if is_certain:
                taken.add(free[0])
    return fits


def _may_be_one_round(one: int | None, other: int | None) -> bool:
    return one is None or other is None or one == other


def _agreeing_scores(record: GameRecord, game: SheetGame, tournament: Tournament) -> int:
    """How many of the game's scores the record has, as recorded or as recomputed."""
    recorded, recomputed = _as_in_sheet(record, game, tournament)
    return sum(score in (recorded[name], recomputed[name]) for name, score in game.scores.items())
