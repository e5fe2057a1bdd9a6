"""What people call each tournament or club night, in notices and on the page."""

from pathlib import PurePath

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.report.model import Row
from pipeline.tournament.director import Tournament

_MOST_DIGITS_OF_WEEK = 3


class EventNames:
    """The name of each event of some player-games, by its `event` number."""

    def __init__(self, player_games: pd.DataFrame, tournament: Tournament) -> None:
        places = player_games.filter(["event", "tournament", "night", "event_name", "file"])
        # An event's player-games mostly lie together, so this leaves few to deduplicate.
        first_player_games = places[places["event"].diff() != 0].drop_duplicates("event")
        self._first_player_games = {
            player_game["event"]: player_game for player_game in to_records(first_player_games)
        }
        with_nights = {
            own["tournament"] for own in self._first_player_games.values() if own.get("night")
        }
        self._is_one_club = len(with_nights) == 1
        self._player_games = player_games
        self._given = tournament.name

    def __len__(self) -> int:
        return len(self._first_player_games)

    def __getitem__(self, event: int) -> str:
        first = self._first_player_games.get(event, {})
        if not first.get("night"):
            return self.of_source(event)
        night = first["night"]
        if night.isdecimal() and len(night) <= _MOST_DIGITS_OF_WEEK:
            night = f"Night {night}"
        return night if self._is_one_club else f"{self.of_source(event)}, {night}"

    @property
    def noun(self) -> str:
        """What one event of the season is."""
        has_nights = any(
            player_game.get("night") for player_game in self._first_player_games.values()
        )
        return "night" if has_nights else "tournament"

    def of_source(self, event: int) -> str:
        """The name that the tournament was given, or else a title from its file or folder."""
        first: Row = self._first_player_games.get(event, {})
        if given := self._given or first.get("event_name"):
            return given
        # A sheet without a `tournament` column has its path there.
        name = first.get("tournament") or ""
        file = first.get("file") or ""
        is_path = file.startswith(name) or name == "."
        if name and not is_path:
            return name
        path = PurePath(name or file)
        if not name and file and self._player_games["file"].nunique() > 1:
            path = path.parent
        stem = path.name.split(".")[0]
        words = stem.replace("_", " ").replace("-", " ").strip()
        if words.islower():
            return words.title()
        if not words.replace(" ", "").isdecimal():
            return words or "Tournament"
        # A date keeps its hyphens.
        return stem

    def prefixed(self, event: int, notice: str) -> str:
        """The notice, which in a season starts with the event that it is about."""
        return f"{self[event]}: {notice}" if len(self) > 1 else notice
