"""The doubts that one row of a result sheet shows, with no look at the others.

Every frame here is of decided rows with `game_id` and `event`, as `sheet_rows.py` describes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.games.scrabble.tournament.doubts import Doubt, DoubtKind, doubt_in, lines_of
from pipeline.summary.model import Row

_TIES = ["tie", "tied", "draw", "drawn"]
_UNREADABLE_OPPONENT = re.compile(r"the opponent's line, (\d+), cannot be read")
# How a reader's doubt starts if it is about a whole division, and not about its row's game.
OF_CONFIG = "config.tsh"


def row_doubts(games: pd.DataFrame) -> Iterator[Doubt]:
    """All such doubts."""
    yield from _refused_rows(games)
    yield from _unplayed_games(games)
    yield from _unclear_files(games)
    yield from _losing_winners(games)
    yield from _unknown_winners(games)


def error_sentence(row: Row) -> str:
    """A row's error as a sentence that says where it is."""
    message = row["error_message"]
    if row["is_twin"]:
        return f"{message[0].upper()}{message[1:]}."
    return f"On {lines_of([row])}, {message}."


def _slip_of(row: Row) -> tuple[object, ...]:
    """A key that is the same for all the rows that one slip has had refused."""
    if row["is_twin"]:
        return row["file"], row["error_message"]
    if row["error_code"] == "malformed_row":
        return row["file"], row["line"]
    if found := _UNREADABLE_OPPONENT.fullmatch(row["error_message"]):
        return row["file"], int(found[1])
    return (row["game_id"],)


def _refused_rows(games: pd.DataFrame) -> Iterator[Doubt]:
    slips = defaultdict(list)
    for row in to_records(games[games["refused"] & games["error_message"].notna()]):
        slips[_slip_of(row)].append(row)
    for rows in slips.values():
        first = rows[0]
        if first["is_twin"]:
            advice = "It counts for nobody until you delete the wrong row, or give a ruling."
        elif len({row["game_id"] for row in rows}) > 1:
            advice = "This player's games count for nobody until the line is mended."
        else:
            advice = "The game counts for nobody until the row is mended."
        yield doubt_in(rows, DoubtKind.uncounted_game, f"{error_sentence(first)} {advice}")


def _unplayed_games(games: pd.DataFrame) -> Iterator[Doubt]:
    """Find games of 0 to 0 in a past round, and pairings without scores on a past club night."""
    is_pairing = ~games["player_is_bye"] & ~games["opponent_is_bye"] & ~games["is_seat"]
    is_unplayed = is_pairing & games["result"].isna() & ~games["refused"]
    advice = "Type its scores. If it was not played, accept this doubt."
    for row in to_records(games[is_unplayed & games["is_overdue"]]):
        seen = f"The game on {lines_of([row])} is 0 to 0, though later rounds have results."
        yield doubt_in([row], DoubtKind.uncounted_game, f"{seen} {advice}")
    if "night" in games:
        latest = games["event"].where(games["result"].notna()).max()
        is_left_over = is_unplayed & games["is_pending"] & (games["event"] < latest)
        for row in to_records(games[is_left_over]):
            seen = f"The game on {lines_of([row])} has no result, though later nights do."
            yield doubt_in([row], DoubtKind.uncounted_game, f"{seen} {advice}")


def _unclear_files(games: pd.DataFrame) -> Iterator[Doubt]:
    if "reader_doubt" not in games:
        return
    for row in to_records(games[games["reader_doubt"].notna()]):
        seen = row["reader_doubt"]
        if seen.startswith(OF_CONFIG):
            message = f"{seen}. If tsh's own standings are the same, accept this doubt."
            doubt = doubt_in([row], DoubtKind.unclear_file, message)
            yield doubt._replace(games=(), facts=(seen, row["division"]))
        else:
            message = f"{seen}. If that is right, accept this doubt. Otherwise give a ruling."
            yield doubt_in([row], DoubtKind.unclear_file, message)


def _losing_winners(games: pd.DataFrame) -> Iterator[Doubt]:
    advice = "The scores count. Correct them or the winner, or give a ruling."
    for row in to_records(games[games["error_code"].isin(["winner_mismatch"])]):
        doubt = doubt_in([row], DoubtKind.winner_mismatch, f"{error_sentence(row)} {advice}")
        yield doubt._replace(facts=(row["winner"],))


def _unknown_winners(games: pd.DataFrame) -> Iterator[Doubt]:
    """Find winners who are neither player. Where the scores are equal, `tie` or `draw` is fine."""
    winners = games["winner"]
    is_stranger = (winners != "") & (winners != games["player"]) & (winners != games["opponent"])
    suspects = games[is_stranger.astype(bool) & ~games["refused"] & ~games["is_seat"]]
    is_tie = suspects["player_score"] == suspects["opponent_score"]
    says_tie = suspects["winner"].str.lower().isin(_TIES)
    for row in to_records(suspects[~(is_tie & says_tie)]):
        message = (
            f'The winner "{row["winner"]}", on {lines_of([row])}, is neither {row["player"]} nor '
            f"{row['opponent']}. The scores count. Correct the name."
        )
        yield doubt_in([row], DoubtKind.unknown_winner, message)._replace(facts=(row["winner"],))
