"""Checks a result sheet against the games' own records of moves, for --records.

A record is matched to a game of the sheet by its players, by its round if both have one, and then
by how many of the scores agree. A matched game whose scores differ is a mistake, and a doubt too if
its winner differs. So is a record that has no match, or no single one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.games.scrabble import option_names as options
from pipeline.report.model import Row
from pipeline.tournament.director import GameRecord, Tournament
from pipeline.tournament.doubts import Doubt, DoubtKind, Guess, doubt_in, lines_of
from pipeline.tournament.reading.sheet_rows import GAME_KEYS

Scores = Mapping[str, int]
# The words of a name, which are the same for `Wren, Ada` and `ada_wren`.
NameKey = frozenset[str]
# One way to read a record: its own name for each player of the sheet.
Naming = Mapping[NameKey, str]


class SheetGame(NamedTuple):
    """One game of the sheet: its row, or its row for each player, and each player's score."""

    rows: Sequence[Row]
    scores: dict[str, int]


class BestMatches(NamedTuple):
    """The games of the sheet that fit a record best, by number, each with the naming that fits."""

    namings: dict[int, Naming]
    # There is one such game, and no other record fits it as well.
    is_certain: bool = False


@dataclass
class Matches:
    """What the comparison has found."""

    # What is wrong with each row, by its index in the frame.
    mistakes: dict[int, str] = field(default_factory=dict)
    # Each makes one doubt. They are called only on rows that have `game_id` and `event`.
    make_doubts: list[Callable[[], Doubt]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # The best play of each player who has one, by the place of their game's first row.
    best_plays: dict[tuple[int, str], int | None] = field(default_factory=dict)
    # The games that were compared.
    count: int = 0

    def doubts(self) -> list[Doubt]:
        return [make() for make in self.make_doubts]

    def compare(self, record: GameRecord, game: SheetGame, naming: Naming) -> None:
        """Compare a game with its record, and keep any mistake, doubt or notice."""
        recorded = {name: record.recorded[naming[_name_key(name)]] for name in game.scores}
        recomputed = {name: record.recomputed[naming[_name_key(name)]] for name in game.scores}
        differs = recorded != game.scores
        if any(row["refused"] for row in game.rows) or (differs and not record.is_complete):
            self.notices.append(
                f'The record "{record.game}" was not compared with {lines_of(game.rows)}, since '
                "one of them is unfinished or has a refused row."
            )
            return
        self.count += 1
        for name in game.scores:
            self.best_plays[game.rows[0]["place"], name] = record.best[naming[_name_key(name)]]
        difference = _difference(game.scores, recorded, recomputed, record.game)
        if differs:
            self.mistakes[game.rows[0]["place"]] = difference
        winners = {_winner(scores) for scores in (game.scores, recorded, recomputed)}
        if record.is_complete and len(winners) > 1 and recomputed != game.scores:
            if differs:
                advice = "Type the record's scores. If the sheet is right, accept this doubt."
            else:
                advice = "Give a ruling. If the result stands, accept this doubt."
            message = f"On {lines_of(game.rows)}, {difference}. {advice}"
            self.make_doubts.append(partial(_other_winner_doubt, record, game, message))


def _other_winner_doubt(record: GameRecord, game: SheetGame, message: str) -> Doubt:
    return doubt_in(game.rows, DoubtKind.record_mismatch, message)._replace(facts=_facts(record))


@lru_cache(4096)
def _name_key(name: str) -> NameKey:
    return frozenset(re.findall(r"[^\W_]+", name.casefold()) or [name])


def _facts(record: GameRecord) -> tuple[str, ...]:
    totals = [
        f"{name} {total} {record.recomputed[name]}" for name, total in record.recorded.items()
    ]
    return (str(record.round_number), *sorted(totals))


class _Sheet:
    """The sheet's games, numbered from 0, with the indexes that find a record's among them."""

    def __init__(self, rows: pd.DataFrame) -> None:
        rows_by_game = defaultdict(list)
        for row in to_records(rows.assign(place=rows.index)):
            key = tuple(map(row.get, GAME_KEYS)) if row["is_one_player"] else row["place"]
            rows_by_game[key].append(row)
        self.games: list[SheetGame] = []
        self._by_players: dict[frozenset[NameKey], list[int]] = defaultdict(list)
        self._by_score: dict[tuple[frozenset[NameKey], NameKey, int], list[int]] = defaultdict(list)
        self._by_all_scores: dict[tuple[int, ...], list[int]] = defaultdict(list)
        self._spellings: dict[NameKey, str] = {}
        self._names_by_word: dict[str, set[NameKey]] = defaultdict(set)
        for its_rows in rows_by_game.values():
            self._add(its_rows)

    def _add(self, rows: Sequence[Row]) -> None:
        scores = {}
        for row in rows:
            scores[row["player"]] = row["player_score"]
            if not row["is_one_player"]:
                scores[row["opponent"]] = row["opponent_score"]
        number, players = len(self.games), frozenset(map(_name_key, scores))
        self.games.append(SheetGame(rows, scores))
        self._by_players[players].append(number)
        self._by_all_scores[tuple(sorted(scores.values()))].append(number)
        for name, score in scores.items():
            self._spellings[_name_key(name)] = name
            self._by_score[players, _name_key(name), score].append(number)
            for word in _name_key(name):
                self._names_by_word[word].add(_name_key(name))

    def namings(self, record: GameRecord, tournament: Tournament) -> list[Naming]:
        """The ways to read a record's players as those of some game.

        If no game has just these names, a part of a name will do, such as `Ada` for `Ada Wren`.
        """
        keys = [_name_key(tournament.player(name)) for name in record.recorded]
        if frozenset(keys) in self._by_players:
            choices = [[key] for key in keys]
        else:
            choices = [self._fuller_and_shorter(key) for key in keys]
        return [
            dict(zip(players, record.recorded, strict=True))
            for players in product(*choices)
            if len(set(players)) == len(keys) and frozenset(players) in self._by_players
        ]

    def spelling_of(self, name: str) -> str:
        """The sheet's name for a record's player, if just one fits, or else the same."""
        keys = self._fuller_and_shorter(_name_key(name))
        if _name_key(name) in keys:
            return self._spellings[_name_key(name)]
        return self._spellings[keys[0]] if len(keys) == 1 else name

    def mistyped(self, totals: Scores) -> SheetGame | None:
        """The one game with these totals, of which at least one is under the same name."""
        numbers = self._by_all_scores.get(tuple(sorted(totals.values())), ())
        games = [self.games[number] for number in numbers]
        games = [game for game in games if game.scores.items() & totals.items()]
        return games[0] if len(games) == 1 else None

    def _fuller_and_shorter(self, key: NameKey) -> list[NameKey]:
        sharing = set[NameKey]().union(*(self._names_by_word.get(word, ()) for word in key))
        return sorted((name for name in sharing if key <= name or name <= key), key=sorted)

    def fitting(self, record: GameRecord, naming: Naming, agreeing: int) -> Iterator[int]:
        """The games of these players, in the record's round, that have so many of its scores.

        A score may be as recorded or as recomputed. For 0, it is all their games in that round.
        """
        players = frozenset(naming)
        numbers = self._by_players[players]
        if agreeing:
            counts = Counter(
                number
                for key, name in naming.items()
                for score in {record.recorded[name], record.recomputed[name]}
                for number in self._by_score.get((players, key, score), ())
            )
            numbers = [number for number, count in counts.items() if count == agreeing]
        for number in numbers:
            rounds = {record.round_number, self.games[number].rows[0]["round_number"]}
            if None in rounds or len(rounds) == 1:
                yield number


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


def _mistyped_row_doubt(record: GameRecord, totals: Scores, game: SheetGame) -> Doubt:
    """The doubt about a record that fits a game, but for its round or one name."""
    typed = [name for name in game.scores if name not in totals]
    right = [name for name in totals if name not in game.scores]
    games = (game.rows[0]["game_id"],)
    if typed and right:
        what = (
            f'"{right[0]}" in place of "{typed[0]}". Correct the name, or join the two with '
            f"{options.NAMES}."
        )
        guess = Guess(games, {"player": right[0]}, player=typed[0])
    else:
        what = f"is from round {record.round_number}. Correct the round."
        guess = Guess(games, {"round_number": record.round_number})
    message = f'The record "{record.game}" has the scores of {lines_of(game.rows)}, but {what}'
    doubt = doubt_in(game.rows, DoubtKind.unmatched_record, message)
    return doubt._replace(players=tuple(right), facts=_facts(record), guess=guess)


def _unmatched_doubt(record: GameRecord, games: list[SheetGame], tournament: Tournament) -> Doubt:
    """The doubt about a record that fits none of the sheet's games, or these equally."""
    if games:
        kind = DoubtKind.ambiguous_record
        lines = lines_of([game.rows[0] for game in games])
        what = (
            f"fits more than one row; it may be {lines}. Put its round in its #title and full "
            "names in its #player lines, or accept this doubt to leave it unchecked."
        )
    else:
        kind = DoubtKind.unmatched_record
        what = (
            f"fits no row of the sheet. Add the game, or join the names with {options.NAMES}. "
            "If it is not from this event, accept this doubt."
        )
    game = " and ".join(record.recorded)
    round_name = str(record.round_number) if record.round_number else None
    if round_name:
        game += f", round {round_name}"
    message = f'The record "{record.game}" ({game or "no players"}) {what}'
    players = tuple(map(tournament.player, record.recorded))
    first_player = next(iter(record.recorded), "")
    doubt = Doubt(kind, first_player, message, record.file, record.line, "", round_name)
    return doubt._replace(players=players, facts=_facts(record))


def match_records(rows: pd.DataFrame, tournament: Tournament) -> Matches:
    """Match each of the tournament's records to its game, and compare their scores.

    `rows` are sheet rows, as `sheet_rows.py` describes, with `refused`.
    """
    found = Matches()
    if not tournament.records:
        return found
    sheet = _Sheet(rows)
    for record, fit in zip(tournament.records, _best_fits(sheet, tournament), strict=True):
        if fit.is_certain:
            ((number, naming),) = fit.namings.items()
            found.compare(record, sheet.games[number], naming)
            continue
        games = [sheet.games[number] for number in sorted(fit.namings)]
        names = [sheet.spelling_of(tournament.player(name)) for name in record.recorded]
        totals = dict(zip(names, record.recorded.values(), strict=True))
        game = None if games else sheet.mistyped(totals)
        if game and (game.scores != totals or record.round_number):
            found.make_doubts.append(partial(_mistyped_row_doubt, record, totals, game))
        else:
            found.make_doubts.append(partial(_unmatched_doubt, record, games, tournament))
    return found


def _best_fits(sheet: _Sheet, tournament: Tournament) -> list[BestMatches]:
    """BestMatches each record to the games of the same players.

    The pairs that agree in most scores are settled first. A game that is certainly one record's is
    not offered to the others. A record with only one game left fits it even if no score agrees:
    that is how a wrong entry is found.
    """
    records = tournament.records
    namings = [sheet.namings(record, tournament) for record in records]
    fits = [BestMatches({}) for _ in records]
    taken: set[int] = set()
    for agreeing in range(max(len(record.recorded) for record in records), -1, -1):
        wanted = {
            place: {
                number: naming
                for naming in namings[place]
                for number in sheet.fitting(record, naming, agreeing)
                if number not in taken
            }
            for place, record in enumerate(records)
            if not fits[place].namings
        }
        claims = Counter(number for games in wanted.values() for number in games)
        for place, games in wanted.items():
            is_certain = [claims[number] for number in games] == [1]
            fits[place] = BestMatches(games, is_certain)
            if is_certain:
                taken.update(games)
    return fits
