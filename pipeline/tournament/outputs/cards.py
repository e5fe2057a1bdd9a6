"""Each division's players, each with a card of their games, as pages and reports show them.

The frames here are an `Event`'s player-games, byes and standings.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import pandas as pd

from pipeline.columns.frames import TEXT, records_by, to_records
from pipeline.games.scrabble.rules import LOSS, TIE, WIN
from pipeline.tournament.doubts import Doubt
from pipeline.tournament.event import Event
from pipeline.tournament.player_games import is_forfeit, is_to_play, stated_rounds

_MOST_LEADERS = 5
# With more rounds than this there is no chart, and so only the last two are ranked.
_MOST_ROUNDS_CHARTED = 60
# A division's name of up to this length, such as `A` or `12`, is a letter or a number.
_LONGEST_DIVISION_CODE = 2
_LETTERS = {WIN: "W", LOSS: "L", TIE: "T"}
# The `game_id` of a bye that is no row of the sheet.
_NO_GAME = -1
_SECTION = ["event", "division"]
_SHOWN = [*_SECTION, "player", "result", "spread", "total", "counts", "played"]


@dataclass
class CardEntry:
    """One game, as one of its players saw it."""

    round: str
    opponents: list["Player"]
    # W, L or T. Empty if the game does not count yet.
    letter: str
    # This player's first. Empty if the game was not played.
    totals: list[int]
    spread: int
    record_so_far: str
    spread_so_far: int
    is_forfeit: bool
    # Without a letter, a game is either still to be played, or being checked.
    is_to_play: bool

    @property
    def scores(self) -> str:
        return "\N{EN DASH}".join(map(str, self.totals))

    @property
    def outcome(self) -> str:
        """What follows the letter: `454-338`, `+50` or `+50 forfeit`. Or why there is none."""
        if not self.letter:
            return "to play" if self.is_to_play else "pending"
        if self.is_forfeit and self.opponents:
            return f"{self.spread:+} forfeit"
        return self.scores or f"{self.spread:+}"

    @property
    def nobody(self) -> str:
        """What stands in place of an opponent, if the game has none."""
        return "Forfeit" if self.is_forfeit else "Bye"


@dataclass(eq=False)
class Player:
    """One line of a division's standings, and the player's card of games."""

    name: str
    # The id that links to the card use.
    anchor: str
    # None for one who has withdrawn, or has too few games.
    rank: int | None
    rating: int | None
    # Wins, losses and any ties, as `record_text` words them.
    record: str
    spread: int
    # Only where the players are ranked by it.
    win_percentage: float | None
    is_provisional: bool
    # The place after each round, or None while the player has none.
    places: list[int | None] = field(default_factory=list)
    games: list[CardEntry] = field(default_factory=list)

    @property
    def move(self) -> str:
        """Places gained or lost since the round before, such as `▲2`."""
        before = self.places[-2] if len(self.places) > 1 else None
        return move_text(before - self.rank) if before and self.rank else ""


@dataclass
class Division:
    # As the input has it, and as people read it.
    key: str
    name: str
    players: list[Player]
    # Whether any result is in doubt, since one wrong result may move anyone.
    is_provisional: bool
    # False if each player's games are only numbered.
    has_rounds: bool
    rounds: list[str] = field(default_factory=list)
    # Each round's games, each from the side of its winner.
    results: dict[str, list[tuple[Player, CardEntry]]] = field(default_factory=dict)

    @property
    def has_moves(self) -> bool:
        """Whether the players' places are known after two rounds or more."""
        return len(self.players[0].places) > 1

    @property
    def leaders(self) -> list[Player]:
        """The players whose places are charted."""
        if not self.has_moves or len(self.rounds) > _MOST_ROUNDS_CHARTED:
            return []
        return [player for player in self.players[:_MOST_LEADERS] if player.rank]

    @property
    def has_ratings(self) -> bool:
        return any(player.rating for player in self.players)

    @property
    def has_percentages(self) -> bool:
        return any(player.win_percentage is not None for player in self.players)


def record_text(wins: int, losses: int, ties: int) -> str:
    """Wins and losses, and ties if there are any, between dashes."""
    record = f"{wins}\N{EN DASH}{losses}"
    return f"{record}\N{EN DASH}{ties}" if ties else record


def move_text(places_gained: int | None) -> str:
    """`▲2` or `▼1`, or nothing for a player who has not moved."""
    if not places_gained:
        return ""
    return f"▲{places_gained}" if places_gained > 0 else f"▼{-places_gained}"


class Marks:
    """Whom an event's doubts, or only some of them, mark as provisional.

    Attributes:
        in_event: Each `event` and player whose record there could change.
        anywhere: Those players, and those whose doubt is of no one event.
        sections: Each `event` and division with a doubt that is about no player.
    """

    def __init__(self, event: Event, doubts: Sequence[Doubt] | None = None) -> None:
        player_games, doubts = event.player_games, event.doubts if doubts is None else doubts
        games = [game for doubt in doubts for game in doubt.games]
        in_games = player_games.loc[player_games["game_id"].isin(games), ["event", "player"]]
        self.in_event: set[tuple[int | None, str]] = set(
            in_games.itertuples(index=False, name=None)
        )
        self.sections: set[tuple[int | None, str]] = set()
        for doubt in doubts:
            its_event = doubt.event if event.is_season else 0
            self.in_event.update((its_event, player) for player in doubt.players)
            self.in_event.update(doubt.marks)
            if not doubt.games and not doubt.players and not doubt.marks:
                self.sections.add((its_event, doubt.division))
        self.anywhere = {player for _, player in self.in_event}


def shown_player_games(player_games: pd.DataFrame) -> pd.DataFrame:
    """The player-games that the page shows, in order of round. A void game is left off.

    Adds `is_forfeit`, `is_to_play`, `player_game` for the index, `has_rounds` for whether the input
    gave the section any, and `label` for the round. Without rounds, each player's games are
    numbered.
    """
    player_games = player_games.assign(
        is_forfeit=is_forfeit(player_games), is_to_play=is_to_play(player_games)
    )
    player_games = player_games[
        player_games["named"]
        & (player_games["counts"] | ~player_games["complete"] | player_games["is_to_play"])
    ]
    numbers = player_games["round_number"].fillna(
        pd.Series(stated_rounds(player_games), player_games.index)
    )
    names = (
        player_games["round"].astype(str)
        if "round" in player_games
        else pd.Series("", player_games.index, str)
    )
    labels = names.mask(numbers.notna(), numbers.astype(str))

    has_rounds = (
        (labels != "").groupby([player_games["event"], player_games["division"]]).transform("any")
    )
    game_numbers = player_games.groupby([*_SECTION, "player"]).cumcount() + 1
    numbers = numbers.where(has_rounds, game_numbers)
    labels = labels.where(has_rounds, game_numbers.astype(str)).replace("", "Other")
    shown = player_games[[*_SHOWN, "game_id", "is_forfeit", "is_to_play"]].assign(
        player_game=player_games.index,
        has_rounds=has_rounds,
        label=labels.astype(TEXT),
        order=numbers,
    )
    return shown.sort_values(["order", "game_id"], kind="stable")


def _by_section(rows: pd.DataFrame) -> dict[tuple[int, str], list[dict[str, Any]]]:
    sections = records_by(rows, _SECTION)
    return defaultdict(list, {(own[0]["event"], own[0]["division"]): own for own in sections})


def divisions_by_event(
    event: Event, marks: Marks, anchor_of: Callable[[str], str], *, charted: int | None = None
) -> dict[int, list[Division]]:
    """Build the divisions of each tournament or night, by its number.

    `anchor_of` gives a player's anchor. Only the `charted` event is ranked after each round, for
    its moves and its chart.
    """
    ranked = _by_section(event.ranked_by_event(event.player_games.index, event.byes.index))
    player_games = _by_section(shown_player_games(event.player_games))
    byes = _by_section(event.byes[[*_SHOWN, "round_number"]].assign(player_game=event.byes.index))

    ratings = event.entrants["rating"].dropna().to_dict()

    sections = list(ranked)
    # Letters and numbers keep the standings' order, and longer names keep the sheet's.
    if any(len(name) > _LONGEST_DIVISION_CODE for _, name in sections):
        names = event.player_games["division"].unique().tolist()
        sections.sort(key=lambda key: names.index(key[1]) if key[1] in names else len(names))
    divisions = defaultdict(list)
    for section in sections:
        number, name = section
        players = {
            row["player"]: Player(
                name=row["player"],
                anchor=anchor_of(row["player"]),
                rank=row["rank"],
                rating=ratings.get(row["player"]),
                record=record_text(row["wins"], row["losses"], row["ties"]),
                spread=row["spread"],
                win_percentage=row.get("win_percentage"),
                is_provisional=(number, row["player"]) in marks.in_event or not row["complete"],
            )
            for row in ranked[section]
        }
        is_provisional = any(player.is_provisional for player in players.values())
        division = Division(
            name,
            f"Division {name}" if 0 < len(name) <= _LONGEST_DIVISION_CODE else name,
            list(players.values()),
            is_provisional or section in marks.sections,
            has_rounds=any(player_game["has_rounds"] for player_game in player_games[section]),
            rounds=list(
                dict.fromkeys(player_game["label"] for player_game in player_games[section])
            ),
        )
        in_order = _in_order(player_games[section], byes[section], division.rounds)
        _add_games(division, players, in_order)
        if division.has_rounds and number == charted:
            _add_places(event, players, in_order)
        divisions[number].append(division)
    return divisions


def _in_order(
    player_games: list[dict[str, Any]], byes: list[dict[str, Any]], rounds: list[str]
) -> list[dict[str, Any]]:
    """One section's player-games and byes by round, each with `step`, which numbers the rounds from
    0.

    A bye in none of the rounds has an empty label, and comes before the first.
    """
    steps = {label: step for step, label in enumerate(rounds)}
    for bye in byes:
        label = str(bye["round_number"])
        bye |= {"label": label if label in steps else "", "game_id": _NO_GAME}
        bye |= {"is_forfeit": bye["result"] == LOSS, "is_to_play": False}
    for player_game in chain(player_games, byes):
        player_game["step"] = steps.get(player_game["label"], -1)
    return sorted([*player_games, *byes], key=lambda player_game: player_game["step"])


def _add_games(
    division: Division, players: Mapping[str, Player], player_games: list[dict[str, Any]]
) -> None:
    for player, game, is_winning_side in _games(players, player_games):
        player.games.append(game)
        if game.round and is_winning_side:
            heading = game.round if division.has_rounds else "Games"
            division.results.setdefault(heading, []).append((player, game))


def _add_places(
    event: Event, players: Mapping[str, Player], player_games: list[dict[str, Any]]
) -> None:
    """Give the players their places after each round in which a game was played."""
    steps = sorted({player_game["step"] for player_game in player_games if player_game["played"]})
    if len(steps) > _MOST_ROUNDS_CHARTED:
        steps = steps[-2:]
    for step in steps:
        so_far = [player_game for player_game in player_games if player_game["step"] <= step]
        ranked = event.ranked_by_event(
            pd.Index(
                [
                    player_game["player_game"]
                    for player_game in so_far
                    if player_game["game_id"] != _NO_GAME
                ],
                "int64",
            ),
            pd.Index(
                [
                    player_game["player_game"]
                    for player_game in so_far
                    if player_game["game_id"] == _NO_GAME
                ],
                "int64",
            ),
        )
        ranks = {row["player"]: row["rank"] for row in to_records(ranked[["player", "rank"]])}
        for player in players.values():
            player.places.append(ranks.get(player.name))


def _games(
    players: Mapping[str, Player], player_games: list[dict[str, Any]]
) -> Iterator[tuple[Player, CardEntry, bool]]:
    """Yield each player-game as its player, its game, and whether it is the winning side.

    The player-games are in the order of their rounds. Every game has exactly one winning side,
    under which the results list it: in a tie that is the first, and in a bye the only one.
    """
    sides_by_game = defaultdict(list)
    for player_game in player_games:
        sides_by_game[player_game["game_id"]].append(player_game)
    results_so_far: dict[str, Counter[int]] = defaultdict(Counter)
    spread_so_far: dict[str, int] = defaultdict(int)
    for player_game in player_games:
        name = player_game["player"]
        sides = (
            [player_game]
            if player_game["game_id"] == _NO_GAME
            else sides_by_game[player_game["game_id"]]
        )
        others = [side for side in sides if side is not player_game]
        results = results_so_far[name]
        letter, spread = "", 0
        if player_game["counts"]:
            letter, spread = _LETTERS[player_game["result"]], player_game["spread"]
            results[player_game["result"]] += 1
            spread_so_far[name] += spread
        game = CardEntry(
            round=player_game["label"],
            opponents=[players[side["player"]] for side in others],
            letter=letter,
            totals=[side["total"] for side in (player_game, *others) if player_game["played"]],
            spread=spread,
            record_so_far=record_text(results[WIN], results[LOSS], results[TIE]),
            spread_so_far=spread_so_far[name],
            is_forfeit=player_game["is_forfeit"],
            is_to_play=player_game["is_to_play"],
        )
        winning_side = max(sides, key=lambda side: (side["result"] == WIN, side["spread"]))
        yield players[name], game, player_game is winning_side
