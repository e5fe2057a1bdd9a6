"""What the columns that a sheet's job does not read may still say of its standings.

`games` are decided rows with `game_id` and `event`, and `unread` has those columns' cells for them.
"""

import re
from collections.abc import Iterator

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.columns.text import VOID_WORDS
from pipeline.columns.wordings import words_of
from pipeline.games.scrabble.tournament.checks.formats import stage_of
from pipeline.games.scrabble.tournament.doubts import Doubt, DoubtKind, doubt_in, lines_of
from pipeline.games.scrabble.tournament.sheet_rows import SIDES
from pipeline.option_names import column_from, columns_from
from pipeline.wording import listed

# A few players may have a mistyped cell, or have moved.
_LEAST_SHARE_WITH_ONE_VALUE = 0.8
_CLUB_WORDS = {"club", "venue"}
_BEARS_ON_RESULT = rf"(?i)\b({VOID_WORDS}|annulled|abandoned|penalty|penali[sz]ed|disputed)\b"


def _is_of_clubs(header: str) -> bool:
    return bool(words_of(header) & _CLUB_WORDS)


def _sides(games: pd.DataFrame, cells: pd.Series) -> pd.DataFrame:
    """A row for each person in each game, with `event`, `player` and the game's `value`."""
    games = games.assign(value=cells)
    sides = (
        games.loc[~games[f"{side}_is_bye"], ["event", side, "value"]].rename(
            columns={side: "player"}
        )
        for side in SIDES
    )
    return pd.concat(sides).query("player != ''")


def _separates(games: pd.DataFrame, cells: pd.Series) -> bool:
    """Whether players keep to one value in this column, and never meet those of another."""
    if cells.nunique() < 2 or cells.nunique() > len(cells) / 2 or (cells == "").mean() > 0.1:
        return False
    sides = _sides(games, cells)
    players = sides.groupby(["event", "player"])["value"].agg(["size", "nunique", "first"])
    has_had_time = players["size"].median() >= 2
    keep_to_one = (players["nunique"] == 1).mean() >= _LEAST_SHARE_WITH_ONE_VALUE
    by_value = players.groupby(["event", "first"]).size()
    # A pair who play each other twice at one table are no division.
    are_groups = by_value.median() > 2 and by_value.groupby("event").size().max() > 1
    return bool(has_had_time and keep_to_one and are_groups)


def division_among(games: pd.DataFrame, unread: pd.DataFrame) -> str | None:
    """The header of the column that separates players who never meet, if there is one."""
    headers = (header for header in unread if not _is_of_clubs(header))
    return next((header for header in headers if _separates(games, unread[header])), None)


def stages_among(unread: pd.DataFrame) -> pd.Series | None:
    """The column that names the stages of a knockout, such as `Semifinal`, if there is one."""
    for _, cells in unread.items():
        names = cells.unique()
        if len(names) > 1 and any(map(stage_of, names)):
            return cells
    return None


def column_doubts(games: pd.DataFrame, unread: pd.DataFrame) -> Iterator[Doubt]:
    """The doubts that the unread columns raise."""
    for header, cells in unread.items():
        if _is_of_clubs(str(header)) and (cells != games["division"]).any():
            yield from _clubs(games, cells, f'The column "{header}"')
        yield from _names_of_players(games, cells, str(header))
        yield from _notes(games, cells, str(header))
    if "night" in games:
        yield from _clubs(games, games["division"], "The division")


def _about_all(games: pd.DataFrame, message: str, header: str) -> Doubt:
    (first,) = to_records(games.head(1))
    marks = _sides(games, games["game_id"])[["event", "player"]].drop_duplicates()
    return doubt_in([first], DoubtKind.unread_column, message)._replace(
        games=(), facts=(header,), marks=tuple(marks.itertuples(index=False, name=None))
    )


def _clubs(games: pd.DataFrame, clubs: pd.Series, column: str) -> Iterator[Doubt]:
    """Find clubs that meet apart. Where they share their rounds, a club is only a player's own."""
    names = clubs[clubs != ""].unique().tolist()
    if len(names) < 2:
        return
    meet_apart = clubs.groupby([games["date"], games["round"]]).nunique().mean() < 1.5
    meet_apart &= games["date"].nunique() > 1 or games["round"].nunique() > 1
    if meet_apart or (clubs.name != "division" and _separates(games, clubs)):
        message = (
            f"{column} has {listed(names, 4)}, which meet apart but are ranked together. "
            "Give each a sheet of its own. If they have one table, accept this doubt."
        )
        yield _about_all(games, message, column)


def _names_of_players(games: pd.DataFrame, cells: pd.Series, header: str) -> Iterator[Doubt]:
    """Find a column that holds a side's names, where another was read in its place."""
    if games["is_seat"].all():
        players = games["player"]
        by_game = players.groupby(games["game_id"])
        is_first = ~games["game_id"].duplicated()
        others = by_game.transform("last").where(is_first, by_game.transform("first"))
        if (cells.isin(players.unique()) & (cells != others)).any() and (cells != players).all():
            option = columns_from({"opponent": "HEADER", "opponent_score": "HEADER"})
            message = (
                f'Each row was read as one player of a game, but the column "{header}" names '
                f"another. If each row is a whole game, pass {option}. Otherwise accept this doubt."
            )
            yield _about_all(games, message, header)
        return
    for side, other in (SIDES, SIDES[::-1]):
        others = games.loc[~games[f"{other}_is_bye"], other].unique()
        if (
            not (cells.isin(others) & (cells != games[other])).any()
            or games[side].isin(others).any()
        ):
            continue
        pairs = len(pd.concat([games[side], cells], axis=1).drop_duplicates())
        if pairs == cells.nunique() == games[side].nunique():
            message = (
                f"The column \"{header}\" has the same names as the {other}'s, and the {side}'s "
                f"has none of them. If it is the {side}, pass {column_from(side, header)}. "
                "Otherwise accept this doubt."
            )
            yield _about_all(games, message, header)


def _notes(games: pd.DataFrame, cells: pd.Series, header: str) -> Iterator[Doubt]:
    """Find the games that count, of which a note says something such as `void`."""
    searches = {cell: re.search(_BEARS_ON_RESULT, cell) for cell in cells.unique()}
    words = {cell: found[0] for cell, found in searches.items() if found}
    noted = games.assign(note=cells)[cells.isin(words) & games["result"].notna()]
    for row in to_records(noted):
        # The rest of the cell is the user's own, and stays out of reports.
        message = (
            f'"{header}" says "{words[row["note"]]}" on {lines_of([row])}, and the scores count as '
            "they are. Correct or delete the row, or accept this doubt."
        )
        yield doubt_in([row], DoubtKind.unread_column, message)
