"""The doubts about single games that were added up from words or moves.

Unless a check says otherwise, its `seats` are an event's decided ones.
"""

from collections.abc import Collection, Iterator

import pandas as pd

from pipeline.games.scrabble.option_names import RULINGS
from pipeline.games.scrabble.rules import WIN
from pipeline.option_names import column_from
from pipeline.tournament.checks.attendance import Attendance, Seat, grouped
from pipeline.tournament.checks.games import uncounted_games
from pipeline.tournament.checks.spellings import names_within_games
from pipeline.tournament.doubts import (
    Doubt,
    DoubtKind,
    Guess,
    doubt_in,
    lines_of,
    marks_of,
)
from pipeline.wording import in_words

_MOST_PLAYERS, _MOST_WORDS_IN_TURN = 4, 3
# With more misplaced rows than this, their causes are not looked for one by one.
_MOST_STRAYS_TRACED = 200
# The columns of seats that name one line in doubt, each with its kind and message.
_ODD_LINES = {
    "repeated_line": (
        DoubtKind.repeated_play,
        "The play on {} is the same as the one above it, and both count. Delete it. If it was "
        "played twice, accept this doubt.",
    ),
    "pasted_line": (
        DoubtKind.repeated_play,
        "The plays up to {} come twice in their game, and count twice. If they were pasted twice, "
        "delete the copy. Otherwise accept this doubt.",
    ),
    "idle_line": (
        DoubtKind.unclear_remark,
        "The word on {} may mean a pass or an exchange, and was scored. If it does, delete the "
        "row. If it was played, accept this doubt.",
    ),
}


def log_doubts(seats: pd.DataFrame, attendance: Attendance, people: Collection[str]) -> list[Doubt]:
    """All such doubts."""
    alike = list(names_within_games(attendance.seats, people))
    others = seats[~seats["game_id"].isin([doubt.games[0] for doubt in alike])]
    is_alone = ~seats["spoilt"] & (seats["players"] < 2)
    is_unfinished = ~seats["spoilt"] & ~seats["complete"] & ~is_alone
    add_player = "Add the other player's rows, or correct the game's number."
    alone = uncounted_games(seats[is_alone], "has only one player", add_player)
    strays = _with_strays_left_out([*alike, *_crowded_games(others), *alone], seats)
    mend, finish = "Mend the row, or give a ruling.", "Add its last moves, or give a ruling."
    return [
        *uncounted_games(seats[seats["spoilt"]], "has a refused row or a nameless one", mend),
        *uncounted_games(seats[is_unfinished], "is unfinished", finish),
        *strays,
        *_joined_games(others),
        *_odd_lines(seats),
        *_impossible_bags(seats),
        *_reversed_results(seats),
    ]


def _mostly_have_two(seats: pd.DataFrame) -> bool:
    players = seats.drop_duplicates("game_id")["players"]
    return bool((players == 2).sum() >= (players > 2).sum())


def _crowded_games(seats: pd.DataFrame) -> Iterator[Doubt]:
    """Find games of three or more, where most have two. The rarest players are named first."""
    if not _mostly_have_two(seats):
        return
    for sides in grouped(seats[(seats["players"] > 2) & ~seats["spoilt"]], ["game_id"], "rows"):
        sides.sort(key=_size)
        extra = in_words([f"{own['player']} from {lines_of([own])}" for own in sides[:-2]])
        message = (
            f'The game "{sides[0]["game"]}" has {extra} beside {sides[-2]["player"]} and '
            f"{sides[-1]['player']}, where most games have two players. Correct the game or the "
            "name, or accept this doubt."
        )
        yield doubt_in(sides, DoubtKind.crowded_game, message)


def _size(seat: Seat) -> tuple[int, int]:
    return seat.get("rows", 0), abs(seat["total"])


def _with_strays_left_out(doubts: list[Doubt], seats: pd.DataFrame) -> Iterator[Doubt]:
    """Guess that a game's one odd player is a misplaced row, and mark the games that may lack it.

    Those are the player's other games in that round, and on the lines around it.
    """
    in_doubt = seats[seats["game_id"].isin([doubt.games[0] for doubt in doubts])]
    sides_of = {own[0]["game_id"]: own for own in grouped(in_doubt, ["game_id"], "rows")}
    for place, doubt in enumerate(doubts):
        sides = sides_of[doubt.games[0]]
        if len(sides) not in (1, 3):
            yield doubt
            continue
        stray = min(sides, key=_size)
        doubt = doubt._replace(guess=Guess(doubt.games, {"named": False}, stray["player"]))
        if place < _MOST_STRAYS_TRACED:
            doubt = doubt._replace(marks=marks_of(seats, _games_near(stray, seats)))
        yield doubt


def _games_near(stray: Seat, seats: pd.DataFrame) -> pd.Series:
    theirs = seats[seats["game_id"].isin(seats.loc[seats["player"] == stray["player"], "game_id"])]
    rounds = theirs["round_number"].fillna(-1)
    is_near = (theirs["event"] == stray["event"]) & (rounds == (stray["round_number"] or -1))
    if "last_line" in theirs:
        by_game = theirs.groupby("game_id")
        first, last = by_game["line"].transform("min"), by_game["last_line"].transform("max")
        is_near |= (first - 1 <= stray["line"]) & (stray["line"] <= last + 1)
    return theirs.loc[is_near, "game_id"]


def _joined_games(seats: pd.DataFrame) -> Iterator[Doubt]:
    """Find a log whose games' numbers start again, by a column that was not read.

    Most of its games then have several players, and their rows lie apart.
    """
    if "last_line" not in seats or _mostly_have_two(seats):
        return
    games = seats.groupby("game_id").agg(
        first=("line", "min"), last=("last_line", "max"), players=("players", "first")
    )
    is_interrupted = games["first"].shift(-1).between(games["first"], games["last"])
    crowded = games.index[games["players"] > 2]
    if is_interrupted[crowded].any() or games["players"].max() > _MOST_PLAYERS:
        message = (
            "Most games have three players or more. If the games' numbers start again in each "
            f"round, pass {column_from('round')}. If they are right, accept this doubt."
        )
        (sides,) = grouped(seats[seats["game_id"] == crowded[0]], ["game_id"])
        doubt = doubt_in(sides, DoubtKind.crowded_game, message)
        yield doubt._replace(games=(), marks=marks_of(seats, crowded))


def games_cut_up(seats: pd.DataFrame) -> Iterator[Doubt]:
    """Find a log whose dates or rounds may be those of its plays, so that they cut games up.

    `seats` are not yet decided, and have `number`, the game's own. Wherever a number comes again
    on another date, it has the same players. So it does in another round, with a turn's few words.
    """
    places = seats.columns.intersection(["tournament", "date", "division", "round", "table"])
    for column in places.intersection(["date", "round"]):
        keys = ["number", *places.drop(["date", column], errors="ignore")]
        again = seats[seats.groupby(keys)[column].transform("nunique") > 1]
        if again.empty or again.groupby(keys)["player"].nunique().max() > 2:
            continue
        if column == "round" and again["rows"].median() > _MOST_WORDS_IN_TURN:
            continue
        first = again.iloc[0]
        message = (
            f'The game "{first["number"]}" has the same players under several {column}s, and '
            f"counts once for each. If it is one game, pass {column_from(column, '')}. Otherwise "
            "accept this doubt."
        )
        kind = DoubtKind[f"wrong_{column}"]
        doubt = Doubt(kind, "", message, first["file"], int(first["line"]), "", None)
        yield doubt._replace(marks=marks_of(seats, again["game_id"]))


def _odd_lines(seats: pd.DataFrame) -> Iterator[Doubt]:
    for column, (kind, message) in _ODD_LINES.items():
        if column not in seats:
            continue
        for sides in grouped(seats[seats[column] > 0], ["game_id"], column):
            sides = [side | {"line": side[column]} for side in sides]
            yield doubt_in(sides, kind, message.format(lines_of(sides)))


def _impossible_bags(seats: pd.DataFrame) -> Iterator[Doubt]:
    if "has_surplus" not in seats:
        return
    for sides in grouped(seats[seats["has_surplus"] & seats["counts"]], ["game_id"]):
        message = (
            f'The game "{sides[0]["game"]}" has more of a tile than the set does, so a word may be '
            "mistyped. Lower case is a blank. Correct it, or accept this doubt."
        )
        yield doubt_in(sides, DoubtKind.impossible_bag, message)


def _reversed_results(seats: pd.DataFrame) -> Iterator[Doubt]:
    for sides in grouped(seats[seats["result_changed"]], ["game_id"], "recorded", "result"):
        written = in_words([f"{side['player']} {side['recorded']:,}" for side in sides])
        ours = " to ".join(f"{side['total']:,}" for side in sides)
        winners = [f"a win for {side['player']}" for side in sides if side["result"] == WIN]
        message = (
            f'The game "{sides[0]["game"]}" was recorded as {written}. Recomputed, it is {ours}, '
            f"which counts as {winners[0] if len(winners) == 1 else 'a tie'}. If that stands, "
            f"accept this doubt. Otherwise give a ruling: its game, winner and spread in {RULINGS}."
        )
        yield doubt_in(sides, DoubtKind.reversed_result, message)
