"""The doubts about single games that were added up from words or moves.

Unless a check says otherwise, its `player_games` are an event's decided ones.
"""

from collections.abc import Collection, Iterator

import pandas as pd

from pipeline.games.scrabble.option_names import RULINGS
from pipeline.games.scrabble.rules import WIN
from pipeline.option_names import column_from
from pipeline.tournament.checks.attendance import Attendance, PlayerGame, grouped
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
# The columns of player-games that name one line in doubt, each with its kind and message.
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


def log_doubts(
    player_games: pd.DataFrame, attendance: Attendance, people: Collection[str]
) -> list[Doubt]:
    """All such doubts."""
    alike = list(names_within_games(attendance.player_games, people))
    others = player_games[~player_games["game_id"].isin([doubt.games[0] for doubt in alike])]
    is_alone = ~player_games["spoilt"] & (player_games["players"] < 2)
    is_unfinished = ~player_games["spoilt"] & ~player_games["complete"] & ~is_alone
    add_player = "Add the other player's rows, or correct the game's number."
    alone = uncounted_games(player_games[is_alone], "has only one player", add_player)
    strays = _with_strays_left_out([*alike, *_crowded_games(others), *alone], player_games)
    fix, finish = "Fix the row, or give a ruling.", "Add its last moves, or give a ruling."
    return [
        *uncounted_games(
            player_games[player_games["spoilt"]], "has a refused row or a nameless one", fix
        ),
        *uncounted_games(player_games[is_unfinished], "is unfinished", finish),
        *strays,
        *_joined_games(others),
        *_odd_lines(player_games),
        *_impossible_bags(player_games),
        *_reversed_results(player_games),
    ]


def _mostly_have_two(player_games: pd.DataFrame) -> bool:
    players = player_games.drop_duplicates("game_id")["players"]
    return bool((players == 2).sum() >= (players > 2).sum())


def _crowded_games(player_games: pd.DataFrame) -> Iterator[Doubt]:
    """Find games of three or more, where most have two. The rarest players are named first."""
    if not _mostly_have_two(player_games):
        return
    for sides in grouped(
        player_games[(player_games["players"] > 2) & ~player_games["spoilt"]], ["game_id"], "rows"
    ):
        sides.sort(key=_size)
        extra = in_words([f"{own['player']} from {lines_of([own])}" for own in sides[:-2]])
        message = (
            f'The game "{sides[0]["game"]}" has {extra} beside {sides[-2]["player"]} and '
            f"{sides[-1]['player']}, where most games have two players. Correct the game or the "
            "name, or accept this doubt."
        )
        yield doubt_in(sides, DoubtKind.crowded_game, message)


def _size(player_game: PlayerGame) -> tuple[int, int]:
    return player_game.get("rows", 0), abs(player_game["total"])


def _with_strays_left_out(doubts: list[Doubt], player_games: pd.DataFrame) -> Iterator[Doubt]:
    """Guess that a game's one odd player is a misplaced row, and mark the games that may lack it.

    Those are the player's other games in that round, and on the lines around it.
    """
    in_doubt = player_games[player_games["game_id"].isin([doubt.games[0] for doubt in doubts])]
    sides_of = {own[0]["game_id"]: own for own in grouped(in_doubt, ["game_id"], "rows")}
    for place, doubt in enumerate(doubts):
        sides = sides_of[doubt.games[0]]
        if len(sides) not in (1, 3):
            yield doubt
            continue
        stray = min(sides, key=_size)
        doubt = doubt._replace(guess=Guess(doubt.games, {"named": False}, stray["player"]))
        if place < _MOST_STRAYS_TRACED:
            doubt = doubt._replace(marks=marks_of(player_games, _games_near(stray, player_games)))
        yield doubt


def _games_near(stray: PlayerGame, player_games: pd.DataFrame) -> pd.Series:
    theirs = player_games[
        player_games["game_id"].isin(
            player_games.loc[player_games["player"] == stray["player"], "game_id"]
        )
    ]
    rounds = theirs["round_number"].fillna(-1)
    is_near = (theirs["event"] == stray["event"]) & (rounds == (stray["round_number"] or -1))
    if "last_line" in theirs:
        by_game = theirs.groupby("game_id")
        first, last = by_game["line"].transform("min"), by_game["last_line"].transform("max")
        is_near |= (first - 1 <= stray["line"]) & (stray["line"] <= last + 1)
    return theirs.loc[is_near, "game_id"]


def _joined_games(player_games: pd.DataFrame) -> Iterator[Doubt]:
    """Find a log whose games' numbers start again, by a column that was not read.

    Most of its games then have several players, and their rows lie apart.
    """
    if "last_line" not in player_games or _mostly_have_two(player_games):
        return
    games = player_games.groupby("game_id").agg(
        first=("line", "min"), last=("last_line", "max"), players=("players", "first")
    )
    is_interrupted = games["first"].shift(-1).between(games["first"], games["last"])
    crowded = games.index[games["players"] > 2]
    if is_interrupted[crowded].any() or games["players"].max() > _MOST_PLAYERS:
        message = (
            "Most games have three players or more. If the games' numbers start again in each "
            f"round, pass {column_from('round')}. If they are right, accept this doubt."
        )
        (sides,) = grouped(player_games[player_games["game_id"] == crowded[0]], ["game_id"])
        doubt = doubt_in(sides, DoubtKind.crowded_game, message)
        yield doubt._replace(games=(), marks=marks_of(player_games, crowded))


def games_cut_up(player_games: pd.DataFrame) -> Iterator[Doubt]:
    """Find a log whose dates or rounds may be those of its plays, so that they cut games up.

    `player_games` are not yet decided, and have `number`, the game's own. Wherever a number comes
    again on another date, it has the same players. So it does in another round, with a turn's few
    words.
    """
    places = player_games.columns.intersection(["tournament", "date", "division", "round", "table"])
    for column in places.intersection(["date", "round"]):
        keys = ["number", *places.drop(["date", column], errors="ignore")]
        again = player_games[player_games.groupby(keys)[column].transform("nunique") > 1]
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
        yield doubt._replace(marks=marks_of(player_games, again["game_id"]))


def _odd_lines(player_games: pd.DataFrame) -> Iterator[Doubt]:
    for column, (kind, message) in _ODD_LINES.items():
        if column not in player_games:
            continue
        for sides in grouped(player_games[player_games[column] > 0], ["game_id"], column):
            sides = [side | {"line": side[column]} for side in sides]
            yield doubt_in(sides, kind, message.format(lines_of(sides)))


def _impossible_bags(player_games: pd.DataFrame) -> Iterator[Doubt]:
    if "has_surplus" not in player_games:
        return
    for sides in grouped(
        player_games[player_games["has_surplus"] & player_games["counts"]], ["game_id"]
    ):
        message = (
            f'The game "{sides[0]["game"]}" has more of a tile than the set does, so a word may be '
            "mistyped. Lower case is a blank. Correct it, or accept this doubt."
        )
        yield doubt_in(sides, DoubtKind.impossible_bag, message)


def _reversed_results(player_games: pd.DataFrame) -> Iterator[Doubt]:
    for sides in grouped(
        player_games[player_games["result_changed"]], ["game_id"], "recorded", "result"
    ):
        written = in_words([f"{side['player']} {side['recorded']:,}" for side in sides])
        ours = " to ".join(f"{side['total']:,}" for side in sides)
        winners = [f"a win for {side['player']}" for side in sides if side["result"] == WIN]
        message = (
            f'The game "{sides[0]["game"]}" was recorded as {written}. Recomputed, it is {ours}, '
            f"which counts as {winners[0] if len(winners) == 1 else 'a tie'}. If that stands, "
            f"accept this doubt. Otherwise give a ruling: its game, winner and spread in {RULINGS}."
        )
        yield doubt_in(sides, DoubtKind.reversed_result, message)
