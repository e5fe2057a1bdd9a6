"""Builds the content of the page that is posted for the players. `page_text.py` renders it.

The page has standings, each round's results, a card of games for each player, and the event's
records. It shows no paths, lines or error codes. Its frames are an `Event`'s seats, byes and
standings.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import PurePath
from typing import Any

import pandas as pd

from pipeline.columns.frames import TEXT, to_records
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.rules import LOSS, TIE, WIN
from pipeline.games.scrabble.tournament.director import Tournament
from pipeline.games.scrabble.tournament.event import Event
from pipeline.games.scrabble.tournament.seats import stated_rounds
from pipeline.games.scrabble.tournament.statistics import records
from pipeline.summary.model import Row
from pipeline.wording import counted

# The word and the board of some of the best plays, by game, player and score.
Boards = Mapping[tuple[str, str, int], Row]
_MOST_SEATS = 100_000
_MOST_LEADERS = 5
# A division's name of up to this length, such as `A` or `12`, is a letter or a number.
_LONGEST_DIVISION_CODE = 2
_LETTERS = {WIN: "W", LOSS: "L", TIE: "T"}
# The `game_id` of a bye from the byes file.
_NO_GAME = -1


@dataclass
class Game:
    """One game, as one of its players saw it."""

    round: str
    opponents: list["Player"]
    # W, L or T. Empty if the game does not count yet.
    letter: str
    # This player's first. Empty if the game was not played.
    scores: str
    spread: int
    record_so_far: str
    spread_so_far: int


@dataclass(eq=False)
class Player:
    """One line of a division's standings, and the player's card of games."""

    name: str
    # The id that links to the card use.
    anchor: str
    rank: int
    # Wins, losses and any ties, as `_record` words them.
    record: str
    spread: int
    is_provisional: bool
    # The place after each round, or None before the first game.
    places: list[int | None] = field(default_factory=list)
    games: list[Game] = field(default_factory=list)

    @property
    def move(self) -> str:
        """Places gained or lost since the round before, such as `▲2`."""
        before = self.places[-2] if len(self.places) > 1 else None
        if before is None or before == self.rank:
            return ""
        if before > self.rank:
            return f"▲{before - self.rank}"
        return f"▼{self.rank - before}"


@dataclass
class Division:
    name: str
    players: list[Player]
    rounds: list[str] = field(default_factory=list)
    # Each round's games, each from the side of its winner.
    results: dict[str, list[tuple[Player, Game]]] = field(default_factory=dict)

    @property
    def is_provisional(self) -> bool:
        """Whether any player's result is in doubt, since one wrong result may move anyone."""
        return any(player.is_provisional for player in self.players)

    @property
    def leaders(self) -> list[Player]:
        """The players whose places are charted. It takes two rounds to draw a line."""
        return self.players[:_MOST_LEADERS] if len(self.players[0].places) > 1 else []


@dataclass
class Page:
    title: str
    subtitle: str
    season: Division | None
    divisions: list[Division]
    records: Sequence[Row]


def round_title(name: str) -> str:
    """`Round 3` for 3, and `Final` for itself."""
    return f"Round {name}" if name.isdecimal() else name


def _record(wins: int, losses: int, ties: int) -> str:
    record = f"{wins}\N{EN DASH}{losses}"
    return f"{record}\N{EN DASH}{ties}" if ties else record


def _event_name(seats: pd.DataFrame, tournament: Tournament) -> str:
    """The name that an event was given, or else a title made from its file's or folder's name."""
    first = to_records(seats.head(1))[0] if len(seats) else {}
    if given := tournament.name or first.get("event_name"):
        return given
    # A sheet without a `tournament` column has its path there.
    name = first.get("tournament") or ""
    file = first.get("file") or ""
    is_path = file.startswith(name) or name == "."
    if name and not is_path:
        return name
    path = PurePath(name or file)
    if not name and seats["file"].nunique() > 1:
        path = path.parent
    stem = path.name.split(".")[0]
    words = stem.replace("_", " ").replace("-", " ").strip()
    if words.islower():
        return words.title()
    return words or "Tournament"


def _with_rounds(seats: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """Sort the seats by round, and also return whether the input gave any rounds.

    Adds `label`, the round as the page shows it, and `step`, which numbers the labels from 0.
    Without rounds, each player's games are numbered instead.
    """
    numbers = seats["round_number"].fillna(pd.Series(stated_rounds(seats), seats.index))
    if "round" in seats:
        names = seats["round"].astype(str)
    else:
        names = pd.Series("", seats.index)
    labels = names.mask(numbers.notna(), numbers.astype(str))
    has_rounds = bool((labels != "").any())
    if not has_rounds:
        numbers = seats.groupby(["division", "player"]).cumcount() + 1
        labels = numbers.astype(str)
    seats = seats.assign(label=labels.replace("", "Other").astype(TEXT), order=numbers)
    seats = seats.sort_values(["order", "game_id"], kind="stable")
    return seats.assign(step=pd.factorize(seats["label"])[0]), has_rounds


def _byes_with_rounds(byes: pd.DataFrame, rounds: list[str]) -> pd.DataFrame:
    """Add `label`, `step`, `named` and `game_id` to the byes, so that they pass for seats.

    A bye in none of these rounds has an empty label, and comes before the first round.
    """
    steps = {label: step for step, label in enumerate(rounds)}
    labels = byes["round_number"].astype(str)
    labels = labels.where(labels.isin(rounds), "").astype(TEXT)
    byes = byes.assign(label=labels, named=True, game_id=_NO_GAME)
    byes["step"] = [steps.get(label, -1) for label in byes["label"]]
    return byes


def _doubted_players(event: Event) -> set[str]:
    """The players whom a doubt names, and those in a game that one is about."""
    players: set[str] = set()
    games: set[int] = set()
    for doubt in event.doubts:
        players.update([doubt.player, *doubt.players])
        games.update(doubt.games)
    return players | set(event.seats.loc[event.seats["game_id"].isin(games), "player"])


class _Builder:
    """Makes the divisions of one page, and gives each player on it an anchor of their own."""

    def __init__(self, event: Event) -> None:
        self._event = event
        self._anchors = (f"p{number}" for number in count(1))
        self._doubted = _doubted_players(event)

    def players(self, ranked: pd.DataFrame) -> list[Player]:
        """A player for each row of the standings, as yet without places and games."""
        return [
            Player(
                name=row["player"],
                anchor=next(self._anchors),
                rank=row["rank"],
                record=_record(row["wins"], row["losses"], row["ties"]),
                spread=row["spread"],
                is_provisional=row["player"] in self._doubted or not row["complete"],
            )
            for row in to_records(ranked)
        ]

    def divisions(self, seats: pd.DataFrame, *, is_season: bool) -> list[Division]:
        """The divisions of the one tournament that these seats are from."""
        event = self._event
        names = event.ranked["division"].unique()
        # Letters and numbers keep the standings' order, and longer names keep the sheet's.
        if any(len(name) > _LONGEST_DIVISION_CODE for name in names):
            names = seats["division"].unique()
        divisions = []
        for name in names:
            playing = seats[seats["division"] == name]
            if not playing["named"].any():
                continue
            heading = f"Division {name}" if 0 < len(name) <= _LONGEST_DIVISION_CODE else name
            if is_season:
                event_name = _event_name(seats, event.tournament)
                heading = f"{event_name}, {heading}" if heading else event_name
                # A bye from --byes belongs to no one tournament of a season.
                byes = event.byes.head(0)
                ranked = event.ranked_after(playing.index, byes.index)
            else:
                byes = event.byes[event.byes["division"] == name]
                ranked = event.ranked[event.ranked["division"] == name]
            divisions.append(self._division(heading, ranked, playing, byes))
        return divisions

    def _division(
        self, heading: str, ranked: pd.DataFrame, seats: pd.DataFrame, byes: pd.DataFrame
    ) -> Division:
        players = {player.name: player for player in self.players(ranked)}
        # A void game is left off the page. An incomplete one is shown as pending.
        seats, has_rounds = _with_rounds(seats[seats["counts"] | ~seats["complete"]])
        rounds = seats["label"].unique().tolist()
        byes = _byes_with_rounds(byes, rounds)
        if has_rounds:
            for ranks in self._ranks_after_each_round(seats, byes):
                for player in players.values():
                    player.places.append(ranks.get(player.name))

        results = defaultdict(list)
        in_order = sorted([*to_records(byes), *to_records(seats)], key=lambda seat: seat["step"])
        for player, game, is_winning_side in _games(players, in_order):
            player.games.append(game)
            if game.round and is_winning_side:
                results[game.round].append((player, game))
        if has_rounds:
            return Division(heading, list(players.values()), rounds, dict(results))
        all_games = list(chain.from_iterable(results.values()))
        return Division(heading, list(players.values()), rounds, {"Games": all_games})

    def _ranks_after_each_round(
        self, seats: pd.DataFrame, byes: pd.DataFrame
    ) -> Iterator[dict[str, int]]:
        """The ranks by player, after each `step` in which a game counts."""
        for step in sorted(seats.loc[seats["counts"], "step"].unique()):
            so_far = self._event.ranked_after(
                seats.index[seats["step"] <= step], byes.index[byes["step"] <= step]
            )
            yield dict(zip(so_far["player"], so_far["rank"], strict=True))


def _games(
    players: Mapping[str, Player], seats: list[dict[str, Any]]
) -> Iterator[tuple[Player, Game, bool]]:
    """Yield each person's seat as its player, its game, and whether it is the winning side.

    The seats are in the order of their rounds. Every game has exactly one winning side, under which
    the results list it: in a tie that is the first, and in a bye the only one.
    """
    seats = [seat for seat in seats if seat["named"]]
    sides_by_game = defaultdict(list)
    for seat in seats:
        sides_by_game[seat["game_id"]].append(seat)
    results_so_far: dict[str, Counter[int]] = defaultdict(Counter)
    spread_so_far: dict[str, int] = defaultdict(int)
    for seat in seats:
        name = seat["player"]
        sides = [seat] if seat["game_id"] == _NO_GAME else sides_by_game[seat["game_id"]]
        others = [side for side in sides if side is not seat]
        results = results_so_far[name]
        letter, scores, spread = "", "", 0
        if seat["counts"]:
            letter, spread = _LETTERS[seat["result"]], seat["spread"]
            results[seat["result"]] += 1
            spread_so_far[name] += spread
        if seat["played"]:
            scores = "\N{EN DASH}".join(str(side["total"]) for side in (seat, *others))
        game = Game(
            round=seat["label"],
            opponents=[players[side["player"]] for side in others if side["player"] in players],
            letter=letter,
            scores=scores,
            spread=spread,
            record_so_far=_record(results[WIN], results[LOSS], results[TIE]),
            spread_so_far=spread_so_far[name],
        )
        winning_side = max(sides, key=lambda side: (side["result"] == WIN, side["spread"]))
        yield players[name], game, seat is winning_side


def _records_with_boards(seats: pd.DataFrame, boards: Boards) -> list[Row]:
    """The event's records. The best play gets its word and board, if `boards` has them."""
    rows: list[Row] = []
    for record in records(seats):
        row = {**record, "round": round_title(record["round"] or "")}
        if row["record"] == "Best play":
            row |= boards.get((row["game"], row["player"], row["points"]), {})
        rows.append(row)
    return rows


def _subtitle(seats: pd.DataFrame) -> str:
    """How far one tournament has come: `After round 3`, `After Final` or `After 12 games`."""
    counting, has_rounds = _with_rounds(seats[seats["counts"]])
    if not has_rounds:
        return f"After {counted(counting['game_id'].nunique(), 'game')}"
    last = counting["label"].iloc[-1]
    return f"After round {last}" if last.isdecimal() else f"After {last}"


def build_page(event: Event, boards: Boards) -> Page:
    """Build the page of one tournament, or of a season if the event has several."""
    seats, tournament = event.seats, event.tournament
    if len(seats) > _MOST_SEATS:
        raise ScorepipeError(f"--page holds at most {_MOST_SEATS // 2:,} games.")
    builder = _Builder(event)
    seats_of_each = [group for _, group in seats.groupby("tournament", sort=False)]
    is_season = len(seats_of_each) > 1
    divisions = []
    for group in seats_of_each:
        divisions += builder.divisions(group, is_season=is_season)

    title = tournament.page.title if tournament.page else None
    best = _records_with_boards(seats, boards)
    if is_season:
        season = Division("Season", builder.players(event.ranked_together()))
        subtitle = f"After {len(seats_of_each)} tournaments"
        return Page(title or "Season", subtitle, season, divisions, best)
    return Page(title or _event_name(seats, tournament), _subtitle(seats), None, divisions, best)
