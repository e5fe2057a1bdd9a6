"""What the columns that a job does not read may still say of the standings.

`games` are a sheet's decided rows with `game_id` and `event`, or a log's player-games in that form.
`unread` has those columns' cells for them.
"""

import re
from collections.abc import Iterator

import pandas as pd

from pipeline.columns.arrays import to_arrow
from pipeline.columns.frames import records_by, to_records
from pipeline.columns.text import VOID_WORDS, matches
from pipeline.columns.wordings import words_of
from pipeline.option_names import column_from, columns_from
from pipeline.tournament.checks.formats import STAGES, stage_of
from pipeline.tournament.director import Tournament
from pipeline.tournament.doubts import Doubt, DoubtKind, doubt_in, lines_of
from pipeline.tournament.headers import CLUB_WORDS, CONFIRMS, IDS, OF_OPPONENT, OVERRULES
from pipeline.tournament.reading.sheet_rows import SIDES, UNREAD
from pipeline.tournament.remarks import NOTHING
from pipeline.wording import listed

# The header under which a caller may offer each row's file, as if it were a column.
FILE = "\nfile"
# Each column is looked at for what it may say of the standings, which takes time.
_MOST_UNREAD = 100
# A few players may have a mistyped cell, or have moved.
_LEAST_SHARE_WITH_ONE_VALUE = 0.8
_NOTE_WORDS = (
    rf"{VOID_WORDS}|annulled|abandoned|penalty|penali[sz]ed|disputed|ignore"
    r"|(not|n.t) count|on time|swapped|reversed"
)
_BEARS_ON_RESULT = rf"(?i)(?<!\bno )\b({_NOTE_WORDS})\b"


def split_off_unread(games: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows without their UNREAD columns, and those that hold anything, under their headers."""
    unread = games.filter(regex=f"^{UNREAD}")
    games = games.drop(columns=unread.columns)
    unread = unread.rename(columns=lambda name: name.removeprefix(UNREAD)).fillna("")
    return games, unread.loc[:, unread.ne("").any().astype(bool)].iloc[:, :_MOST_UNREAD]


def _distinct_with(cells: pd.Series, words: str) -> list[str]:
    """The distinct cells that hold these words. Arrow spares Python a column of a million ids."""
    distinct = to_arrow(cells).unique()
    return list(distinct.filter(matches(distinct, f"(?i){words}")).to_pylist())


def _is_of_clubs(header: str) -> bool:
    return bool(words_of(header) & CLUB_WORDS)


def is_of_ids(header: str) -> bool:
    """Whether a column holds the ids of one side's players."""
    return IDS.fits(header)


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
    if games["is_one_player"].any() and cells.groupby(games["game_id"]).nunique().max() > 1:
        return False
    sides = _sides(games, cells)
    players = sides.groupby(["event", "player"])["value"].agg(["size", "nunique", "first"])
    has_had_time = players["size"].median() >= 2
    keep_to_one = (players["nunique"] == 1).mean() >= _LEAST_SHARE_WITH_ONE_VALUE
    by_value = players[players["nunique"] == 1].groupby(["event", "first"]).size()
    # A pair who play each other twice at one table are no division.
    are_groups = by_value.median() > 2 and (by_value > 2).groupby("event").sum().max() > 1
    return bool(has_had_time and keep_to_one and are_groups)


def with_division_among(
    games: pd.DataFrame, unread: pd.DataFrame, tournament: Tournament
) -> tuple[pd.DataFrame, list[str]]:
    """Take any column that separates players who never meet for the `division`, and say so."""
    if not tournament.finds_divisions or (games["division"] != "").any():
        return games, []
    for header, cells in unread.items():
        if not _is_of_clubs(str(header)) and _separates(games, cells):
            source = "The file" if header == FILE else f'The column "{header}"'
            notice = (
                f"{source} is the division, since its players never meet. To rank "
                f"them all together, pass {column_from('division', '')}."
            )
            return games.assign(division=cells), [notice]
    return games, []


def stages_among(unread: pd.DataFrame) -> pd.Series | None:
    """The column that names the stages of a knockout, such as `Semifinal`, if there is one."""
    for _, cells in unread.items():
        if any(map(stage_of, _distinct_with(cells, "|".join(STAGES)))) and cells.nunique() > 1:
            return cells
    return None


def column_doubts(games: pd.DataFrame, unread: pd.DataFrame) -> Iterator[Doubt]:
    """The doubts that the unread columns raise."""
    yield from doubts_of_people(games, unread)
    for header, cells in unread.items():
        yield from _names_of_players(games, cells, str(header))
        yield from _notes(games, cells, str(header))


def doubts_of_people(games: pd.DataFrame, unread: pd.DataFrame) -> Iterator[Doubt]:
    """Those of them that are about who the players are, and where they play."""
    of_clubs = [header for header in unread if _is_of_clubs(header)]
    # With a column for each side, a club is only a player's own.
    if len(of_clubs) == 1 and (unread[of_clubs[0]] != games["division"]).any():
        yield from _clubs(games, unread[of_clubs[0]], f'The column "{of_clubs[0]}"')
    if "night" in games:
        yield from _clubs(games, games["division"], "The division")
    yield from _namesakes(games, unread[[header for header in unread if is_of_ids(header)]])


def _namesakes(games: pd.DataFrame, ids: pd.DataFrame) -> Iterator[Doubt]:
    """Find the names that have more than one id."""
    if ids.columns.empty:
        return
    sides = []
    for header, cells in ids.items():
        is_opponents = any(re.fullmatch(OF_OPPONENT, word) for word in words_of(str(header)))
        side = "opponent" if is_opponents else "player"
        sides.append(games.assign(player=games[side], id=cells)[~games[f"{side}_is_bye"]])
    people = pd.concat(sides).query("player != '' and id != ''").drop_duplicates(["player", "id"])
    for rows in records_by(people[people.duplicated("player", keep=False)], ["player"]):
        name = rows[0]["player"]
        message = (
            f'"{name}" has different ids on {lines_of(rows)}, and counts as one player. If they '
            "are two, give each a name of their own. Otherwise accept this doubt."
        )
        doubt = doubt_in(rows[::-1], DoubtKind.similar_names, message)
        yield doubt._replace(games=(), players=(name,), facts=(str(len(rows)),))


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
            "Give each a sheet of its own. If they share standings, accept this doubt."
        )
        yield _about_all(games, message, column)


def _names_of_players(games: pd.DataFrame, cells: pd.Series, header: str) -> Iterator[Doubt]:
    """Find a column that holds a side's names, where another was read in its place."""
    if games["is_one_player"].all():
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
                f"The wrong column may have been read as the {side}: no {other} appears in it, "
                f'but they do in "{header}". If that has the {side}s\' names, pass '
                f"{column_from(side, header)}. Otherwise accept this doubt."
            )
            yield _about_all(games, message, header)


def _notes(games: pd.DataFrame, cells: pd.Series, header: str) -> Iterator[Doubt]:
    """Find the games that count, of which a note says something such as `void`."""
    searches = {
        cell: re.search(_BEARS_ON_RESULT, cell) for cell in _distinct_with(cells, _NOTE_WORDS)
    }
    words = {cell: f'says "{found[0]}"' for cell, found in searches.items() if found}
    if OVERRULES.fits(header):
        words = {cell: "is filled in" for cell in cells.unique() if not re.fullmatch(NOTHING, cell)}
    elif CONFIRMS.fits(header):
        words = {cell: "says no" for cell in cells.unique() if cell and re.fullmatch(NOTHING, cell)}
    noted = games.assign(note=cells)[cells.isin(words) & games["result"].notna()]
    for row in to_records(noted):
        # The rest of the cell is the user's own, and stays out of reports.
        message = (
            f'"{header}" {words[row["note"]]} on {lines_of([row])}, and the scores count as they '
            "are. Correct or delete the row, or accept this doubt."
        )
        yield doubt_in([row], DoubtKind.unread_column, message)
