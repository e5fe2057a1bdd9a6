"""What the players' page says: standings, results, cards and records, with nothing of our own."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePath
from typing import Any

import pandas as pd

from pipeline.columns.frames import TEXT, to_records
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.rules import LOSS, RESULTS, TIE, WIN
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


@dataclass
class Game:
    """One game, as one of its players saw it."""

    round: str
    opponents: list["Player"]
    # W, L or T; and nothing if the game does not count yet.
    letter: str
    scores: str
    spread: int
    record_so_far: str = ""
    spread_so_far: int = 0


@dataclass(eq=False)
class Player:
    name: str
    anchor: str
    rank: int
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
        gain = (before or self.rank) - self.rank
        return f"{'▲' if gain > 0 else '▼'}{abs(gain)}" if gain else ""


@dataclass
class Division:
    name: str
    players: list[Player]
    rounds: list[str] = field(default_factory=list)
    # Each round's games, each from the side of its winner.
    results: dict[str, list[tuple[Player, Game]]] = field(default_factory=dict)

    @property
    def is_provisional(self) -> bool:
        """One wrong result may move anyone."""
        return any(player.is_provisional for player in self.players)

    @property
    def leaders(self) -> list[Player]:
        """Those who are drawn round by round, if there are rounds to draw."""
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
    return "\N{EN DASH}".join(map(str, (wins, losses, ties)[: 3 if ties else 2]))


def _event_name(seats: pd.DataFrame, tournament: Tournament) -> str:
    """The name that an event was given, else that of its file or folder, without the path."""
    first = to_records(seats.head(1))[0] if len(seats) else {}
    name, file = first.get("tournament") or "", first.get("file") or ""
    if given := tournament.name or first.get("event_name"):
        return given
    if name and not (file.startswith(name) or name == "."):
        return name
    path = PurePath(name or file)
    if not name and seats["file"].nunique() > 1:
        path = path.parent
    words = path.name.split(".")[0].replace("_", " ").replace("-", " ").strip()
    return (words.title() if words.islower() else words) or "Tournament"


def _with_rounds(seats: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """The seats in order, each with its round's `label` and `step`; and if rounds are known."""
    numbers = seats["round_number"].fillna(pd.Series(stated_rounds(seats), seats.index))
    names = seats["round"].astype(str) if "round" in seats else pd.Series("", seats.index)
    labels = names.mask(numbers.notna(), numbers.astype(str))
    has_rounds = bool((labels != "").any())
    if not has_rounds:
        numbers = seats.groupby(["division", "player"]).cumcount() + 1
        labels = numbers.astype(str)
    seats = seats.assign(label=labels.replace("", "Other").astype(TEXT), order=numbers)
    seats = seats.sort_values(["order", "game_id"], kind="stable")
    return seats.assign(step=pd.factorize(seats["label"])[0]), has_rounds


class _Builder:
    def __init__(self, event: Event) -> None:
        self._event = event
        self._anchors = (f"p{number}" for number in count(1))
        games = {game for doubt in event.doubts for game in doubt.games}
        self._doubted = {name for doubt in event.doubts for name in (doubt.player, *doubt.players)}
        self._doubted |= set(event.seats.loc[event.seats["game_id"].isin(games), "player"])

    def players(self, ranked: pd.DataFrame) -> list[Player]:
        return [
            Player(
                row["player"],
                next(self._anchors),
                row["rank"],
                _record(row["wins"], row["losses"], row["ties"]),
                row["spread"],
                row["player"] in self._doubted or not row["complete"],
            )
            for row in to_records(ranked)
        ]

    def division(
        self, name: str, ranked: pd.DataFrame, seats: pd.DataFrame, byes: pd.DataFrame
    ) -> Division:
        players = {player.name: player for player in self.players(ranked)}
        seats, has_rounds = _with_rounds(seats[seats["counts"] | ~seats["complete"]])
        rounds = seats["label"].unique().tolist()
        steps = dict(zip(rounds, count()))
        labels = byes["round_number"].astype(str)
        byes = byes.assign(
            label=labels.where(labels.isin(rounds), "").astype(TEXT), named=True, game_id=-1
        )
        byes["step"] = [steps.get(label, -1) for label in byes["label"]]
        for step in sorted(seats.loc[seats["counts"], "step"].unique()) if has_rounds else ():
            so_far = self._event.ranked_after(
                seats.index[seats["step"] <= step], byes.index[byes["step"] <= step]
            )
            places = dict(zip(so_far["player"], so_far["rank"], strict=True))
            for player in players.values():
                player.places.append(places.get(player.name))
        division = Division(name, list(players.values()), rounds)
        _add_games(
            division, sorted([*to_records(byes), *to_records(seats)], key=lambda seat: seat["step"])
        )
        if not has_rounds:
            games = [game for own in division.results.values() for game in own]
            division.results = {"Games": games}
        return division


def _add_games(division: Division, seats: list[dict[str, Any]]) -> None:
    """Fill the players' cards and the rounds' results, from seats in the order of their rounds."""
    players = {player.name: player for player in division.players}
    tables, tallies = defaultdict(list), defaultdict[str, list[int]](lambda: [0, 0, 0])
    for seat in seats:
        if seat["named"] and seat["game_id"] >= 0:
            tables[seat["game_id"]].append(seat)
    for seat in (seat for seat in seats if seat["named"]):
        player, table = players[seat["player"]], tables.get(seat["game_id"], [seat])
        others = [other for other in table if other is not seat]
        scores = "\N{EN DASH}".join(str(side["total"]) for side in (seat, *others))
        tally = tallies[player.name]
        tally[seat["result"]] += seat["counts"]
        game = Game(
            seat["label"],
            [players[other["player"]] for other in others if other["player"] in players],
            RESULTS[seat["result"]][0].upper() * seat["counts"],
            scores * seat["played"],
            seat["spread"] * seat["counts"],
            _record(tally[WIN], tally[LOSS], tally[TIE]),
        )
        game.spread_so_far = game.spread + sum(earlier.spread for earlier in player.games)
        player.games.append(game)
        if game.round and seat is max(
            table, key=lambda side: (side["result"] == WIN, side["spread"])
        ):
            division.results.setdefault(game.round, []).append((player, game))


def build_page(event: Event, boards: Boards) -> Page:
    """The page of one event, or of a season of them."""
    seats, tournament, builder = event.seats, event.tournament, _Builder(event)
    if len(seats) > _MOST_SEATS:
        raise ScorepipeError(f"--page holds at most {_MOST_SEATS // 2:,} games.")
    events = [own for _, own in seats.groupby("tournament", sort=False)]
    is_season = len(events) > 1
    divisions = []
    for own in events:
        # Letters and numbers have an order of their own. Names keep the sheet's.
        names = event.ranked["division"].unique()
        for name in names if max(map(len, names), default=0) < 3 else own["division"].unique():
            # A bye from --byes belongs to no one event of a season.
            byes = event.byes[(event.byes["division"] == name) & (not is_season)]
            if (playing := own[own["division"] == name])["named"].any():
                heading = f"Division {name}" if 0 < len(name) < 3 else name
                if is_season:
                    heading = ", ".join(filter(None, [_event_name(own, tournament), heading]))
                    ranked = event.ranked_after(playing.index, byes.index)
                else:
                    ranked = event.ranked[event.ranked["division"] == name]
                divisions.append(builder.division(heading, ranked, playing, byes))
    title = tournament.page and tournament.page.title
    best = [{**row, "round": round_title(row["round"] or "")} for row in records(seats)]
    for row in best:
        if row["record"] == "Best play":
            row |= boards.get((row["game"], row["player"], row["points"]), {})
    if is_season:
        season = Division("Season", builder.players(event.ranked_together()))
        return Page(title or "Season", f"After {len(events)} tournaments", season, divisions, best)
    played, has_rounds = _with_rounds(seats[seats["counts"]])
    subtitle = f"After {counted(played['game_id'].nunique(), 'game')}"
    if has_rounds:
        last = played["label"].iloc[-1]
        subtitle = f"After round {last}" if last.isdecimal() else f"After {last}"
    return Page(title or _event_name(seats, tournament), subtitle, None, divisions, best)
